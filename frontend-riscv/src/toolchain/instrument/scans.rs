//! Each argument of `scanf` has to point to what its directive stores (C11 7.21.6.2).

use super::Instrumenter;
use crate::toolchain::llvm::{Flow, Operand, Types, syntax};

impl Instrumenter<'_> {
    /// Whether the `arguments` may be right for `format`.
    pub(super) fn fits_scan(&self, format: &str, arguments: &[&str], flow: &Flow) -> bool {
        stored_types(format, self.types.word).into_iter().zip(arguments).all(|(stored, text)| {
            let argument = Operand::parse(text);
            let is_scalar = |of: &&str| !of.starts_with(['[', '{', '<', '%']) || of.ends_with('*');
            let target = self.target(argument, flow).filter(is_scalar);
            Types::is_pointer(argument.of)
                && target.is_none_or(|it| self.types.structure(it) == stored)
        })
    }

    /// The type that `pointer` points to, if the IR shows it.
    fn target<'a>(&'a self, pointer: Operand<'a>, flow: &'a Flow) -> Option<&'a str> {
        // `void *` has the type of a pointer to bytes.
        if let Some(of) = pointer.of.strip_suffix('*').filter(|it| *it != "i8") {
            return Some(of);
        }
        let Some(definition) = flow.definition(pointer.value) else {
            return match syntax::constant_operands(pointer.value, "getelementptr") {
                Some(operands) => Some(Types::array(operands.first()?)?.1),
                None => self.globals.get(pointer.value).map(String::as_str),
            };
        };
        if definition.opcode() == "alloca" {
            return definition.operands().first().copied();
        }
        let is_part =
            definition.is_named("%arrayidx") || definition.intrinsic("ptr.annotation").is_some();
        pointer.of.strip_suffix('*').filter(|_| is_part)
    }
}

/// The type that each directive stores, up to the first that C does not have.
fn stored_types(mut format: &str, word: &'static str) -> Vec<&'static str> {
    let mut types = Vec::new();
    while let Some((_, directive)) = format.split_once('%') {
        let sized = directive.trim_start_matches(|it: char| it.is_ascii_digit() || it == '*');
        let rest = sized.trim_start_matches(['h', 'l', 'j', 'z', 't', 'L']);
        let is_in = |letters: &str| rest.starts_with(|it| letters.contains(it));
        let of = match &sized[..sized.len() - rest.len()] {
            "" if is_in("%") => None,
            "" if is_in("cs[") => Some("i8"),
            "l" if is_in("cs[") => Some("i32"),
            "" if is_in("p") => Some("ptr"),
            "" if is_in("aefgAEFG") => Some("float"),
            "l" if is_in("aefgAEFG") => Some("double"),
            "L" if is_in("aefgAEFG") => Some("fp128"),
            _ if !is_in("diouxXn") => break,
            "hh" => Some("i8"),
            "h" => Some("i16"),
            "" => Some("i32"),
            "l" | "z" | "t" => Some(word),
            _ => Some("i64"),
        };
        types.extend(of.filter(|_| !directive.starts_with('*')));
        format = &rest[1..];
        if is_in("[") {
            // The first member of a set may be `]`.
            let members = format.strip_prefix('^').unwrap_or(format);
            let others = members.get(1..).and_then(|it| it.split_once(']'));
            format = others.map_or("", |(_, after)| after);
        }
    }
    types
}
