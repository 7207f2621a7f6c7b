//! A `volatile` `bool`, or such an `enum` of C++, changes only to values of its type.
//!
//! UBSan has compared the value with that range already, so only its handler needs a word.

use super::{Instrumenter, Stage};
use crate::environment::Annotation;
use crate::toolchain::llvm::{Flow, Function, Instruction, Operand, syntax};

const HANDLER: &str = "@__ubsan_handle_load_invalid_value";

impl Instrumenter<'_> {
    pub(super) fn excuse_volatile_values(&self, function: &mut Function) {
        if self.stage != Stage::Source {
            return;
        }
        let flow = Flow::new(function);
        function.rewrite(|instruction, out| {
            if let Some(address) = volatile_source(&instruction, &flow) {
                let marked = self.annotate(out, Annotation::Volatile, address, None);
                self.annotate(out, Annotation::OutOfRange, address.like(&marked), None);
            }
            out.keep(instruction);
        });
    }
}

/// If `report` calls the handler for what a `volatile` load has given, the address of that.
fn volatile_source<'a>(report: &Instruction, flow: &'a Flow) -> Option<Operand<'a>> {
    let call = report.call().filter(|it| it.callee.starts_with(HANDLER))?;
    let mut step = flow.definition(Operand::parse(call.arguments.last()?).value)?;
    // The value is widened, and may be cut out of a bit-field.
    while ["zext", "sext", "trunc", "and", "shl", "lshr", "ashr"].contains(&step.opcode()) {
        step = flow.definition(step.operand(0)?.value)?;
    }
    step.address().filter(|_| syntax::has_word(&step.text, "volatile"))
}
