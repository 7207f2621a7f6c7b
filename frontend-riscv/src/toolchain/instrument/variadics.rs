//! `va_arg` has to ask for the type that was passed (C11 7.16.1.1).
//!
//! Each argument carries its [`Class`] unseen, from the call to the load that `va_arg` becomes.

use super::calls::Signatures;
use super::{Instrumenter, Stage};
use crate::environment::{Annotation, Class};
use crate::toolchain::llvm::{Flow, Function, Instruction, Module, Operand, Types, Writer, syntax};

/// clang's name for the address of the next argument.
const CURSOR: &str = "%argp.cur";

pub fn has_va_arg(module: &Module) -> bool {
    module.instructions().any(|it| it.is_named(CURSOR))
}

impl Instrumenter<'_> {
    pub(super) fn judge_variadics(&self, function: &mut Function, own: &Signatures) {
        if self.stage != Stage::Source || !self.whole.has_va_arg {
            return;
        }
        let flow = Flow::new(function);
        function.rewrite(|instruction, out| {
            let changed = match instruction.opcode() {
                "load" => self.taking(out, &instruction, &flow),
                _ => self.passing(out, &instruction, own),
            };
            out.keep(changed.unwrap_or(instruction));
        });
    }

    fn class(&self, of: &str) -> Option<Class> {
        Some(match of {
            _ if of == self.types.word || Types::is_pointer(of) => Class::Word,
            "i32" | "i64" => Class::OtherInteger,
            "double" => Class::Double,
            "i8" | "i16" | "float" => Class::Unpromoted,
            _ => return None,
        })
    }

    fn classify(&self, out: &mut Writer, how: Annotation, value: Operand, class: Class) -> String {
        self.annotate(out, how, value, Some(self.word(&(class as u8).to_string())))
    }

    /// A `load` from a `va_list`, with its check.
    fn taking(&self, out: &mut Writer, load: &Instruction, flow: &Flow) -> Option<Instruction> {
        let (of, address) = (load.operands()[0], load.address()?);
        let cast = flow.definition(address.value).filter(|it| it.opcode() == "bitcast");
        let cursor = cast.and_then(|it| it.operand(0)).unwrap_or(address);
        let class = self.class(of).filter(|_| cursor.value.starts_with(CURSOR))?;
        if class == Class::Word || of == "i32" {
            let value = out.value(load.text.clone());
            let taken = self.classify(out, Annotation::Take, Operand { of, value: &value }, class);
            return Some(Instruction {
                text: format!("bitcast {of} {taken} to {of}"),
                ..load.clone()
            });
        }
        let (word, pointer) = (self.types.word, self.types.pointer_to(self.types.word));
        let slot = out.value(format!("bitcast {cursor} to {pointer}"));
        let first = out.value(format!("load {word}, {pointer} {slot}"));
        self.classify(out, Annotation::Take, self.word(&first), class);
        None
    }

    /// A variadic call that may be one of the program's own functions, with its classes.
    fn passing(
        &self,
        out: &mut Writer,
        old: &Instruction,
        own: &Signatures,
    ) -> Option<Instruction> {
        let call = old.call().filter(|it| {
            let is_defined =
                own.contains_key(it.callee) || self.whole.signatures.contains_key(it.callee);
            it.is_variadic && (is_defined || it.callee.starts_with('%'))
        })?;
        let parameters =
            syntax::groups(&old.text).map(|it| &old.text[it]).find(|it| it.ends_with("..."))?;
        let (named, others) =
            call.arguments.split_at_checked(syntax::split(parameters, b',').len() - 1)?;
        let mut arguments = Vec::from_iter(named.iter().map(|it| it.to_string()));
        arguments
            .extend(others.iter().map(|it| self.classified(out, it).unwrap_or(it.to_string())));
        Some(old.with(&old.text[call.range], &arguments.join(", ")))
    }

    /// A pointer needs no class, as it has an object.
    fn classified(&self, out: &mut Writer, argument: &str) -> Option<String> {
        let Operand { of, value } = Operand::parse(argument);
        let argument = Operand { of, value: value.trim_start_matches("signext ") };
        let class =
            self.class(of).filter(|&it| it != Class::Unpromoted && !Types::is_pointer(of))?;
        if of == "i32" {
            let passed = self.classify(out, Annotation::Pass, argument, class);
            return Some(format!("i32 signext {passed}"));
        }
        // A `double` goes where an integer of its size does.
        let bits = out.value(format!("bitcast {argument} to i64"));
        if self.types.word == "i64" {
            return Some(format!(
                "i64 {}",
                self.classify(out, Annotation::Pass, self.word(&bits), class)
            ));
        }
        let low = out.value(format!("trunc i64 {bits} to i32"));
        let low = self.classify(out, Annotation::Pass, self.word(&low), class);
        let low = out.value(format!("zext i32 {low} to i64"));
        let high = out.value(format!("and i64 {bits}, {}", -1_i64 << 32));
        Some(format!("i64 {}", out.value(format!("or i64 {high}, {low}"))))
    }
}
