//! Arrays of variable length, and what `alloca` gives.
//!
//! Each scope that can hold some has a guard in the frame: a word for the machine, and a link to the
//! guard of the scope around it.

use super::variables::is_fixed;
use super::{Instrumenter, Purpose};
use crate::environment::Annotation;
use crate::toolchain::llvm::{Function, Instruction, Operand, Writer};

/// Holds the guard of the innermost open scope.
const INNERMOST: &str = "%rotor.innermost";

impl Instrumenter<'_> {
    pub(super) fn declare_arrays(&self, function: &mut Function) {
        let is_array = |at, it: &Instruction| it.opcode() == "alloca" && !is_fixed(at, it);
        if !function.positioned().any(|(at, it)| is_array(at, it)) {
            return;
        }
        let is_process = self.purpose == Purpose::Process;
        let scopes =
            1 + function.instructions().filter(|it| it.intrinsic("stacksave").is_some()).count();
        let (pointer, mut opened) = (self.types.pointer, 0..);
        function.rewrite(|instruction, out| {
            if is_process && out.position == (0, 0) {
                out.define(Some(INNERMOST.into()), format!("alloca {pointer}"));
                (0..scopes).for_each(|index| self.allocate_guard(out, index));
                self.open_scope(out, opened.next().unwrap_or(0));
            }
            if is_array(out.position, &instruction) {
                return self.declare_array(out, instruction);
            } else if !is_process {
                return out.keep(instruction);
            } else if instruction.intrinsic("stacksave").is_some() {
                let guard = self.open_scope(out, opened.next().unwrap_or(0));
                return out
                    .define(instruction.result, format!("bitcast {pointer} {guard} to {pointer}"));
            } else if let Some(arguments) = instruction.intrinsic("stackrestore") {
                return self.close_scope(out, arguments[0].value);
            } else if instruction.opcode() == "ret" {
                // The outermost comes last, as it gives back all the room.
                for index in (0..scopes).rev() {
                    let annotation =
                        if index == 0 { Annotation::CloseScope } else { Annotation::End };
                    self.annotate(
                        out,
                        annotation,
                        Operand { of: pointer, value: &guard(index) },
                        None,
                    );
                }
            }
            out.keep(instruction);
        });
    }

    fn allocate_guard(&self, out: &mut Writer, index: usize) {
        let words = format!("[2 x {}]", self.types.word);
        let room = out.value(format!("alloca {words}"));
        let cast =
            format!("bitcast {} {room} to {}", self.types.pointer_to(&words), self.types.pointer);
        out.define(Some(guard(index)), cast);
    }

    fn innermost(&self) -> String {
        format!("{} {INNERMOST}", self.types.pointer_to(self.types.pointer))
    }

    fn link(&self, out: &mut Writer, guard: &str) -> String {
        let (pointer, slot) = (self.types.pointer, self.types.pointer_to(self.types.pointer));
        let words = out.value(format!("bitcast {pointer} {guard} to {slot}"));
        format!("{slot} {}", out.value(format!("getelementptr {pointer}, {slot} {words}, i32 1")))
    }

    fn open_scope(&self, out: &mut Writer, index: usize) -> String {
        let (pointer, guard) = (self.types.pointer, guard(index));
        if index > 0 {
            let (outer, link) = (
                out.value(format!("load {pointer}, {}", self.innermost())),
                self.link(out, &guard),
            );
            out.effect(format!("store {pointer} {outer}, {link}"));
        }
        out.effect(format!("store {pointer} {guard}, {}", self.innermost()));
        self.annotate(out, Annotation::OpenScope, Operand { of: pointer, value: &guard }, None);
        guard
    }

    fn close_scope(&self, out: &mut Writer, guard: &str) {
        let (pointer, link) = (self.types.pointer, self.link(out, guard));
        self.annotate(out, Annotation::CloseScope, Operand { of: pointer, value: guard }, None);
        let outer = out.value(format!("load {pointer}, {link}"));
        out.effect(format!("store {pointer} {outer}, {}", self.innermost()));
    }

    fn declare_array(&self, out: &mut Writer, alloca: Instruction) {
        let (word, element) = (self.types.word, alloca.operands()[0]);
        let count = match alloca.operand(1).filter(|it| it.of != "align") {
            Some(count) if count.of == word => count.value.into(),
            Some(count) if word == "i64" => out.value(format!("zext {count} to {word}")),
            Some(count) => out.value(format!("trunc {count} to {word}")),
            None => "1".into(),
        };
        // A size that wraps around would be too small to overflow the stack.
        let element_size = self.types.layout(element).size;
        let most = (1 << 30) / element_size.max(1) + 1;
        let fits = out.value(format!("icmp ult {word} {count}, {most}"));
        let count = out.value(format!("select i1 {fits}, {word} {count}, {word} {most}"));
        let size = out.value(format!("mul {word} {count}, {element_size}"));
        let (pointer, of) = (self.types.pointer, &self.types.pointer_to(element));
        let (annotation, from, value) = match self.purpose {
            Purpose::Process => {
                let guard = out.value(format!("load {pointer}, {}", self.innermost()));
                (Annotation::ExtendScope, pointer, guard)
            }
            _ => (Annotation::Declare, &of[..], out.value(alloca.text.clone())),
        };
        let a = Operand { of: from, value: &value };
        out.define(
            alloca.result.clone(),
            self.annotation(annotation, of, a, Some(self.word(&size))),
        );
        if let (Annotation::Declare, Some(value)) = (annotation, &alloca.result) {
            self.annotate(out, Annotation::Renew, Operand { of, value }, None);
        }
    }
}

fn guard(index: usize) -> String {
    format!("%rotor.guard{index}")
}
