//! Keeps each access of the source, whether or not anything depends on it, and keeps each pointer
//! apart from others that have the same address.

use super::variables::Variables;
use super::{Instrumenter, Purpose, hidden};
use crate::environment::{Annotation, Violation};
use crate::toolchain::llvm::{Function, Instruction, Operand, Types, Writer, syntax};

impl Instrumenter<'_> {
    pub(super) fn keep_accesses(&self, function: &mut Function, variables: &Variables) {
        function.rewrite(|instruction, out| {
            let kept = match instruction.address() {
                Some(address)
                    if variables
                        .get(address.value)
                        .is_some_and(|it| it.is_scalar && !it.may_be_unset) =>
                {
                    None
                }
                Some(address) => self.kept_access(out, &instruction, address),
                None if self.purpose == Purpose::Process => self.kept_call(out, &instruction),
                None => {
                    self.judge_assignment(out, &instruction);
                    self.kept_volatile_copy(out, &instruction)
                }
            };
            out.keep(kept.unwrap_or(instruction));
        });
    }

    fn kept_access(
        &self,
        out: &mut Writer,
        access: &Instruction,
        address: Operand,
    ) -> Option<Instruction> {
        if !syntax::has_word(&access.text, "volatile") {
            let of = access.operands()[0];
            return Some(access.with(&of[..0], "volatile "));
        }
        Some(access.with(address.value, &self.annotate(out, Annotation::Volatile, address, None)))
    }

    /// The IR does not say which side of such an assignment of structs is `volatile`.
    fn kept_volatile_copy(&self, out: &mut Writer, copy: &Instruction) -> Option<Instruction> {
        let &[to, from, _, Operand { value: "true", .. }] = &copy.intrinsic("memcpy")?[..] else {
            return None;
        };
        let [first, second] =
            [to, from].map(|it| self.annotate(out, Annotation::Volatile, it, None));
        let marked = copy.with(from.value, &second);
        Some(marked.with(marked.intrinsic("memcpy")?[0].value, &first))
    }

    /// The two sides of an assignment of structs are the same or lie apart.
    fn judge_assignment(&self, out: &mut Writer, instruction: &Instruction) {
        let (word, Some(arguments)) = (self.types.word, instruction.intrinsic("memcpy")) else {
            return;
        };
        let [a, b] = [0, 1].map(|at| out.value(format!("ptrtoint {} to {word}", arguments[at])));
        let [up, down] = [(&a, &b), (&b, &a)].map(|(x, y)| {
            let distance = out.value(format!("sub {word} {x}, {y}"));
            out.value(format!("icmp uge {word} {distance}, {}", arguments[2].value))
        });
        let (is_apart, is_same) = (
            out.value(format!("and i1 {up}, {down}")),
            out.value(format!("icmp eq {word} {a}, {b}")),
        );
        let holds = out.value(format!("or i1 {is_apart}, {is_same}"));
        self.require(out, &holds, Violation::Domain);
    }

    fn kept_call(&self, out: &mut Writer, instruction: &Instruction) -> Option<Instruction> {
        if let Some(arguments) = instruction.intrinsic("mem") {
            return Some(instruction.with(arguments.last()?.value, "true"));
        }
        // What a callee reads past its arguments is any value, and not what a register happens to hold.
        let call = instruction.call().filter(|it| it.is_variadic && !it.arguments.is_empty())?;
        let junk = self.annotate(out, Annotation::Junk, self.word("0"), None);
        Some(
            instruction
                .with(&instruction.text[call.range.end..][..0], &format!(", {}", self.word(&junk))),
        )
    }

    /// An optimiser takes one pointer for another once they compare equal, and computes with their
    /// addresses. Either would give an access the wrong object.
    pub(super) fn hide_addresses(&self, function: &mut Function) {
        function.rewrite(|mut instruction, out| {
            let pointer = instruction.operand(0).filter(|it| Types::is_pointer(it.of));
            match (instruction.opcode(), pointer, &instruction.operands()[..]) {
                ("ptrtoint", Some(pointer), _) => {
                    instruction = instruction.with(pointer.value, &hidden(out, pointer))
                }
                ("icmp", Some(first), &[_, second]) if second != "null" => {
                    let [a, b] = [first, first.like(second)].map(|it| hidden(out, it));
                    let (start, _) = instruction.text.split_once(first.of).unwrap_or_default();
                    instruction.text = format!("{start}{} {a}, {b}", first.of);
                }
                _ => {}
            }
            out.keep(instruction);
        });
    }
}
