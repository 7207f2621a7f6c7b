//! One instruction, and its operands.

use std::fmt::{self, Display};
use std::ops::Range;

use super::syntax;

/// What may stand between an opcode and its first type.
#[rustfmt::skip]
const MODIFIERS: [&str; 20] = [
    "atomic", "volatile", "inbounds", "nusw", "nsw", "nuw", "exact", "samesign", "weak", "inalloca",
    "eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle",
];
/// The operators of constant expressions, which stand before their brackets.
const CASTS: [&str; 4] = ["getelementptr", "bitcast", "inttoptr", "addrspacecast"];

#[derive(Clone)]
pub struct Instruction {
    pub result: Option<String>,
    /// From the opcode to the last operand.
    pub text: String,
    /// All that is attached to it, each with a comma in front.
    pub metadata: String,
}

/// A value with its type.
#[derive(Clone, Copy)]
pub struct Operand<'a> {
    pub of: &'a str,
    pub value: &'a str,
}

pub struct Call<'a> {
    /// A name with its sigil, unless the callee is an expression.
    pub callee: &'a str,
    pub arguments: Vec<&'a str>,
    /// Where they stand in the text.
    pub range: Range<usize>,
    pub is_variadic: bool,
}

impl Instruction {
    pub fn parse(line: &str) -> Self {
        let name = syntax::words(line).next().filter(|it| line[it.len()..].starts_with(" = "));
        let text = &line[name.map_or(0, |name| name.len() + " = ".len())..];
        let end = syntax::outermost(text, b',').find(|&at| text[at..].starts_with(", !"));
        let (text, metadata) = text.split_at(end.unwrap_or(text.len()));
        Self { result: name.map(String::from), text: text.into(), metadata: metadata.into() }
    }

    pub fn opcode(&self) -> &str {
        syntax::words(&self.text).find(|word| !word.ends_with("tail")).unwrap_or_default()
    }

    /// What follows the opcode and its modifiers, between commas.
    pub fn operands(&self) -> Vec<&str> {
        let mut rest = self.text.split_once(' ').map_or("", |(_, rest)| rest);
        while let Some((_, after)) = rest.split_once(' ').filter(|it| MODIFIERS.contains(&it.0)) {
            rest = after;
        }
        syntax::split(rest, b',')
    }

    pub fn operand(&self, position: usize) -> Option<Operand<'_>> {
        self.operands().get(position).copied().map(Operand::parse)
    }

    /// The address of a load or a store.
    pub fn address(&self) -> Option<Operand<'_>> {
        matches!(self.opcode(), "load" | "store").then(|| self.operand(1)).flatten()
    }

    pub fn call(&self) -> Option<Call<'_>> {
        if !matches!(self.opcode(), "call" | "invoke") {
            return None;
        }
        let range = syntax::groups(&self.text).last()?;
        let before = syntax::split(&self.text[..range.start - 1], b' ');
        Some(Call {
            callee: before.last()?,
            arguments: syntax::split(&self.text[range.clone()], b','),
            is_variadic: before.iter().any(|word| word.ends_with("...)")),
            range,
        })
    }

    /// The types of the result and of the parameters of a call, the last of which may be `...`.
    pub fn call_type(&self) -> Option<(&str, Vec<&str>)> {
        let call = self.call()?;
        let before = self.text[..call.range.start - 1].strip_suffix(call.callee)?.trim_end();
        let of =
            syntax::trailing_type(before.trim_end_matches("bitcast").trim_end_matches("inttoptr"));
        // Only a variadic call spells out its type.
        Some(match syntax::groups(of).last().filter(|_| of.ends_with(')')) {
            Some(listed) => (of[..listed.start - 1].trim_end(), syntax::split(&of[listed], b',')),
            None => (of, call.arguments),
        })
    }

    /// The number of the node of metadata that says by which type an access is made.
    pub fn type_tag(&self) -> Option<u64> {
        let tag = syntax::words(&self.metadata).skip_while(|word| *word != "!tbaa").nth(1)?;
        tag[1..].parse().ok()
    }

    /// The arguments, if it calls an intrinsic whose name starts so after `llvm.`.
    pub fn intrinsic(&self, stem: &str) -> Option<Vec<Operand<'_>>> {
        let call = self.text.contains("@llvm.").then(|| self.call()).flatten()?;
        let is_meant = call.callee.strip_prefix("@llvm.")?.starts_with(stem);
        is_meant.then(|| call.arguments.into_iter().map(Operand::parse).collect())
    }

    /// Whether the name of its result starts so. clang names a value by the expression that gives it.
    pub fn is_named(&self, stem: &str) -> bool {
        self.result.as_ref().is_some_and(|it| it.starts_with(stem))
    }

    /// Whether it multiplies or steps by the length of a variable array, and not as a `%mul` does.
    pub fn scales_by_length(&self) -> bool {
        self.text.starts_with("mul ") && !self.is_named("%mul") || self.is_named("%vla.inc")
    }

    /// The value that it only casts, or adds an offset to.
    pub fn derived_from(&self) -> Option<&str> {
        match self.opcode() {
            "bitcast" | "trunc" => self.operand(0),
            "getelementptr" => self.operand(1),
            _ => self.intrinsic("ptr.annotation").map(|arguments| arguments[0]),
        }
        .map(|operand| operand.value)
    }

    /// The address of a store, of a copy, or of the result of a call.
    pub fn written(&self) -> Option<&str> {
        let Some(call) = self.call() else {
            return self.address().filter(|_| self.opcode() == "store").map(|it| it.value);
        };
        let is_target =
            |it: &&&str| call.callee.starts_with("@llvm.mem") || syntax::has_word(it, "sret");
        call.arguments.first().filter(is_target).map(|it| Operand::parse(it).value)
    }

    /// The array or struct that it takes an address for, and that address. With typed pointers a cast
    /// shows it too, as in `&user.name` or in `container_of`.
    pub fn viewed(&self) -> Option<(&str, Operand<'_>)> {
        match (self.opcode(), &self.operands()[..]) {
            ("getelementptr", &[of, base, _, _, ..]) => Some((of, Operand::parse(base))),
            ("bitcast", &[cast]) => {
                Some((cast.rsplit_once(" to ")?.1.strip_suffix('*')?, Operand::parse(cast)))
            }
            _ => None,
        }
    }

    /// Whether it only tells a debugger of a variable.
    pub fn is_debug_record(&self) -> bool {
        self.text.starts_with("#dbg_") || self.intrinsic("dbg.").is_some()
    }

    /// The node of metadata that says where it is in the source.
    pub fn location(&self) -> Option<&str> {
        syntax::words(&self.metadata).skip_while(|word| *word != "!dbg").nth(1)
    }

    /// The same instruction with `new` for `part`, which has to be a slice of its text.
    pub fn with(&self, part: &str, new: &str) -> Self {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        let text = [&self.text[..start], new, &self.text[start + part.len()..]].concat();
        Self { text, ..self.clone() }
    }
}

impl<'a> Operand<'a> {
    /// Leaves out the attributes before the value, and what a cast or an atomic access has after it.
    pub fn parse(text: &'a str) -> Self {
        let (of, rest) = syntax::leading_type(text);
        let starts = [0].into_iter().chain(syntax::outermost(rest, b' ').map(|at| at + 1));
        let mut tails = starts.map(|start| &rest[start..]);
        let is_cast = |tail: &str| CASTS.iter().any(|cast| tail.starts_with(cast));
        let value = match tails.find(|tail| tail.starts_with(['%', '@']) || is_cast(tail)) {
            Some(tail) if is_cast(tail) => {
                syntax::groups(tail).last().map_or(tail, |inside| &tail[..=inside.end])
            }
            Some(tail) => syntax::words(tail).next().unwrap_or(tail),
            None => {
                rest.split_once(" to ").filter(|_| !rest.ends_with(')')).map_or(rest, |it| it.0)
            }
        };
        Self { of, value: value.trim_start_matches("noundef ") }
    }

    pub fn like<'b>(self, value: &'b str) -> Operand<'b>
    where
        'a: 'b,
    {
        Operand { of: self.of, value }
    }
}

impl Display for Operand<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", self.of, self.value)
    }
}

impl Display for Instruction {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.result.iter().try_for_each(|result| write!(out, "{result} = "))?;
        write!(out, "{}{}", self.text, self.metadata)
    }
}
