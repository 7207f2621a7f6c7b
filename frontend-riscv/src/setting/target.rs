//! Tells when a proof may only mean that the compiler has left no code for the target.

use rustc_hash::FxHashSet;

use super::{Goal, Setting};
use crate::elf::Image;
use crate::isa::{Instruction, Register};
use crate::question::{Aim, Question};
use crate::ranges::RangeSet;
use crate::symbolic::successors;

impl Setting<'_> {
    /// The target, if it is a line or a function that is inlined somewhere.
    pub(super) fn source_target<'q>(&self, question: &Question<'q>) -> Option<&'q str> {
        let Aim::Reach(target) = question.aim else { return None };
        question.program.may_be_optimised_out(target).then_some(target)
    }

    pub(super) fn target_warning(&self, question: &Question) -> Option<String> {
        let (target, side) = (self.source_target(question)?, &self.sides[0]);
        let Goal::At(addresses) = &self.goal else { return None };
        (!may_lead_to(&side.program.image, side.entry, addresses)).then(|| {
            format!(
                "neither {} nor what it calls has code for {target}; the compiler may have optimised it out",
                side.name()
            )
        })
    }
}

/// Whether jumps and calls can lead from `entry` to `targets`, whatever their conditions.
fn may_lead_to(image: &Image, entry: u64, targets: &RangeSet) -> bool {
    let instruction = |address| image.instruction(address).map(|decoded| decoded.instruction);
    let (mut seen, mut pending) = (FxHashSet::default(), vec![entry]);
    while let Some(address) = pending.pop() {
        if targets.contains(address) {
            return true;
        } else if !seen.insert(address) {
            continue;
        }
        pending.extend(successors(image, address));
        let before = image.beside(address, -4);
        match (instruction(before), instruction(address)) {
            (_, Some(Instruction::Jal { offset, .. })) => {
                pending.push(image.beside(address, offset))
            }
            (
                Some(Instruction::Auipc { rd, offset: upper }),
                Some(Instruction::Jalr { base, offset, .. }),
            ) if rd == base => {
                pending.push(image.beside(before, upper + offset));
            }
            (_, Some(Instruction::Jalr { rd: Register::ZERO, base: Register::RA, .. })) => {}
            (_, Some(Instruction::Jalr { .. })) => return true,
            _ => {}
        }
    }
    false
}
