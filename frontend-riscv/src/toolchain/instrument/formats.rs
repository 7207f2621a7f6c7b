//! Each argument of `printf` has to be passed as its directive says (C11 7.21.6.1).
//!
//! Only the kind and the width count, so `%lu` may print a `size_t`. The machine sees for itself
//! that an argument is missing.

use rustc_hash::FxHashMap;

use self::Dialect::{Print, Scan};
use super::calls::Signatures;
use super::{Instrumenter, Stage};
use crate::environment::Violation;
use crate::toolchain::llvm::{Flow, Function, Instruction, Module, Operand, Types, syntax};

/// Whose rules a format follows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Print,
    Scan,
}

/// The functions with a format, and its position.
#[rustfmt::skip]
const VARIADIC: [(&str, (usize, Dialect)); 9] = [
    ("@printf", (0, Print)), ("@fprintf", (1, Print)), ("@dprintf", (1, Print)),
    ("@sprintf", (1, Print)), ("@asprintf", (1, Print)), ("@snprintf", (2, Print)),
    ("@scanf", (0, Scan)), ("@fscanf", (1, Scan)), ("@sscanf", (1, Scan)),
];

/// The same for the program's own functions, by their names.
pub type Printers = FxHashMap<String, (usize, Dialect)>;

/// The functions of `module` that hand their last parameter to `vprintf`, `vscanf` or the like.
pub fn printers(module: &Module) -> Printers {
    let position = |function: &Function| {
        let parameters = function.parameters();
        let [.., last, "..."] = parameters[..] else { return None };
        let (flow, slot) = (Flow::new(function), format!("{}.addr", Operand::parse(last).value));
        let hands_on = |instruction: &Instruction| {
            let call = instruction.call()?;
            let stem = call.callee.strip_prefix("@v")?;
            let &(_, (position, dialect)) = VARIADIC.iter().find(|(name, _)| &name[1..] == stem)?;
            let format = Operand::parse(call.arguments.get(position)?);
            (flow.definition(format.value)?.address()?.value == slot).then_some(dialect)
        };
        // One that is stored again may have been moved past a prefix.
        let stores = flow.uses(&slot).iter().filter(|(it, _)| it.opcode() == "store").count();
        let dialect = function.instructions().find_map(hands_on).filter(|_| stores == 1)?;
        Some((function.name().to_owned(), (parameters.len() - 2, dialect)))
    };
    module.functions.iter().filter_map(position).collect()
}

/// The literals that have a `%`, as the IR spells them, by their names.
pub fn formats(module: &Module) -> FxHashMap<String, String> {
    let literal = |line: &String| {
        let (head, text) = line.strip_prefix('@').and(line.split_once(" x i8] c\""))?;
        let text = text.split(['"']).next()?.split("\\00").next()?;
        (syntax::has_word(head, "constant") && text.contains('%'))
            .then(|| Some((syntax::words(line).next()?.to_owned(), text.to_owned())))?
    };
    module.lines.iter().filter_map(literal).collect()
}

impl Instrumenter<'_> {
    pub(super) fn judge_formats(
        &self,
        function: &mut Function,
        formats: &FxHashMap<String, String>,
        own: &Signatures,
    ) {
        if self.stage != Stage::Source {
            return;
        }
        let flow = Flow::new(function);
        function.rewrite(|instruction, out| {
            if self.is_mistyped(&instruction, formats, own, &flow) == Some(true) {
                self.require(out, "false", Violation::Format);
            }
            out.keep(instruction);
        });
    }

    fn is_mistyped(
        &self,
        instruction: &Instruction,
        formats: &FxHashMap<String, String>,
        own: &Signatures,
        flow: &Flow,
    ) -> Option<bool> {
        let call = instruction.call().filter(|it| it.is_variadic)?;
        let is_defined =
            own.contains_key(call.callee) || self.whole.signatures.contains_key(call.callee);
        let (position, dialect) = match is_defined {
            true => *self.whole.printers.get(call.callee)?,
            false => VARIADIC.iter().find(|(name, _)| *name == call.callee)?.1,
        };
        let (format, arguments) = call.arguments.get(position..)?.split_first()?;
        // With typed pointers, the address of the first byte has indices.
        let mut words =
            syntax::words(Operand::parse(format).value).skip_while(|it| !it.starts_with('@'));
        let text = formats
            .get(words.next()?)
            .filter(|_| words.all(|it| it == "0" || it.starts_with('i')))?;
        if dialect == Scan {
            return Some(!self.fits_scan(text, arguments, flow));
        }
        let fits = |(expected, argument): (&str, &&str)| match (expected, Operand::parse(argument))
        {
            // The `NULL` of C++ is a number.
            ("ptr", it) => Types::is_pointer(it.of) || it.of == self.types.word && it.value == "0",
            // On RV32 it is passed by its address.
            ("fp128", it) => {
                it.of == expected || self.types.word == "i32" && Types::is_pointer(it.of)
            }
            (_, it) => it.of == expected,
        };
        Some(!expected_types(text, self.types.word).into_iter().zip(arguments).all(fits))
    }
}

/// The type of each argument, up to the first directive that C does not have.
fn expected_types(mut format: &str, word: &'static str) -> Vec<&'static str> {
    let mut types = Vec::new();
    while let Some((_, directive)) = format.split_once('%') {
        let sized =
            directive.trim_start_matches(|it: char| it.is_ascii_digit() || "-+ #.*'".contains(it));
        let rest = sized.trim_start_matches(['h', 'l', 'j', 'z', 't', 'L']);
        let of = match (rest.chars().next(), &sized[..sized.len() - rest.len()]) {
            (Some('%'), _) => None,
            (Some('c'), _) | (Some('d' | 'i' | 'o' | 'u' | 'x' | 'X'), "" | "h" | "hh") => {
                Some("i32")
            }
            (Some('d' | 'i' | 'o' | 'u' | 'x' | 'X'), "l" | "z" | "t") => Some(word),
            (Some('d' | 'i' | 'o' | 'u' | 'x' | 'X'), _) => Some("i64"),
            (Some('a' | 'e' | 'f' | 'g' | 'A' | 'E' | 'F' | 'G'), "L") => Some("fp128"),
            (Some('a' | 'e' | 'f' | 'g' | 'A' | 'E' | 'F' | 'G'), _) => Some("double"),
            (Some('s' | 'p' | 'n'), _) => Some("ptr"),
            _ => break,
        };
        let stars = directive[..directive.len() - rest.len()].matches('*');
        types.extend(stars.map(|_| "i32").chain(of));
        format = &rest[1..];
    }
    types
}
