//! Code in memory that the program writes.
//!
//! The instruction at an address is fixed for a question, as control-flow graphs rest on it. Each
//! fetch from such memory checks that it is still there. If it is not, the question is asked again
//! with the new one, which has to be the only one that runs.

use binary::isa::length;
use binary::ranges::{RangeSet, extent};
use btor2::word::Word;

use crate::environment::Counter;
use crate::machine::{Cpu, Need, Stop, Unmodelled};

/// A program that needs more runs wherever its input sends it.
const MAX_REWRITES: u32 = 32;

impl Cpu<'_> {
    pub(super) fn check_fetch(&mut self) {
        let (words, pc, image) = (self.words, self.pc, &self.side.program.image);
        let Some(process) = self.query.process().filter(|it| it.runtime.rewritable.contains(pc))
        else {
            return;
        };
        if image.patches.contains_key(&pc) {
            return;
        }
        let (differs, size) = image.instruction_bits(pc).map_or((Word::TRUE, 2), |bits| {
            let now = self.peek(self.word(pc), length(bits) as u32);
            (words.not(words.is(now, bits.into())), length(bits))
        });
        let is_rewritten = extent(pc, size).any(|at| image.rewritten.contains_key(&at));
        if is_rewritten {
            let is_unfenced = words.not(words.is(self.counter(Counter::UnfencedCode), 0));
            self.give_up_if(words.or(differs, is_unfenced), Unmodelled::ChangedCode);
        } else if process.scenario.rewrites == MAX_REWRITES {
            self.give_up_if(differs, Unmodelled::ChangedCode);
        }
        self.stop_if(differs, Stop::Needs(Need::Code));
    }

    /// Until a `fence.i`, a fetch may give the old bytes or the new ones.
    pub(super) fn note_written_code(&mut self, address: Word, size: u32) {
        let rewritten = &self.side.program.image.rewritten;
        if !rewritten.is_empty() {
            let (first, last) = self.machine.bounds(address).unsigned();
            let near = rewritten.range(first..=last.saturating_add(size.into()));
            let is_code = self.touches(
                address,
                size,
                &RangeSet::from_iter(near.map(|(&at, _)| extent(at, 1))),
            );
            self.only_if(is_code, |cpu| cpu.set_counter(Counter::UnfencedCode, cpu.word(1)));
        }
    }

    pub(super) fn fence_instructions(&mut self) {
        if !self.side.program.image.rewritten.is_empty() {
            self.set_counter(Counter::UnfencedCode, self.word(0));
        }
    }
}
