//! A struct that a call of C gives lives until the end of its expression (C11 6.2.4).
//!
//! Most versions of clang do not mark that. The expression is taken to end with the last instruction
//! that depends on the struct.

use rustc_hash::FxHashSet;

use super::results::is_temporary;
use super::{Instrumenter, Stage};
use crate::toolchain::llvm::{Flow, Function, Instruction, Position, syntax};

impl Instrumenter<'_> {
    pub(super) fn mark_temporaries(&self, function: &mut Function) {
        let allocas = function.instructions().filter(|it| it.opcode() == "alloca");
        let temporaries =
            Vec::from_iter(allocas.filter(|it| it.result.as_deref().is_some_and(is_temporary)));
        if self.stage != Stage::Source || !self.is_c || temporaries.is_empty() {
            return;
        }
        let flow = Flow::new(function);
        let spans = Vec::from_iter(temporaries.into_iter().filter_map(|alloca| {
            let name = alloca.result.as_deref()?;
            let pointer = format!("{} {name}", self.types.pointer_to(alloca.operands()[0]));
            Some((span(function, &flow, name)?, pointer))
        }));
        function.rewrite(|instruction, out| {
            let position = out.position;
            for (_, pointer) in spans.iter().filter(|((first, _), _)| *first == position) {
                out.effect(format!("call void @llvm.lifetime.start({pointer})"));
            }
            out.keep(instruction);
            for (_, pointer) in spans.iter().filter(|((_, last), _)| *last == position) {
                out.effect(format!("call void @llvm.lifetime.end({pointer})"));
            }
        });
    }
}

/// The first and the last instruction that depend on a temporary, if a pointer into it may be kept.
fn span(function: &Function, flow: &Flow, name: &str) -> Option<(Position, Position)> {
    let (mut values, mut users) =
        (FxHashSet::from_iter([name]), Vec::<(Position, &Instruction)>::new());
    for (position, instruction) in function.positioned() {
        if syntax::words(&instruction.text).any(|it| values.contains(it)) {
            values.extend(instruction.result.as_deref());
            users.push((position, instruction));
        }
    }
    let (&(first, _), &((block, at), last)) = users.first().zip(users.last())?;
    let decays = users.iter().any(|(_, it)| it.is_named("%arraydecay") || it.is_named("%arrayidx"));
    let is_known =
        users.iter().any(|(_, it)| it.is_debug_record() || it.intrinsic("lifetime.").is_some());
    // The expression goes on after a branch, and after it has filled a literal.
    let goes_on = at + 1 == function.blocks[block].instructions.len()
        || last.opcode() == "phi"
        || last.written().is_some_and(|it| flow.base(it).starts_with("%.compoundliteral"));
    (decays && !is_known && !goes_on).then_some((first, (block, at)))
}
