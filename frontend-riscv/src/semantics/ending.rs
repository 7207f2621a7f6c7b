//! The end of a call, and what of it a comparison looks at.

use binary::isa::Register;
use btor2::word::Word;

use crate::machine::{Access, Cpu, Provenance, Stop, Unmodelled, Value};
use crate::memory::frames;
use crate::query::{Compared, Property};

impl Cpu<'_> {
    /// Ends the runs in which `condition` holds, by a return or else by a trap.
    pub(super) fn end_if(&mut self, condition: Word, returns: bool) {
        if condition == Word::FALSE {
            return;
        }
        self.only_if(condition, |cpu| {
            let mut seen = Vec::new();
            match &cpu.query.property {
                Property::AtReturn(condition) if returns => {
                    let is_goal = cpu.evaluate(condition).word;
                    cpu.stop_if(is_goal, Stop::Goal);
                }
                Property::Difference(compared) => seen = cpu.observe(compared, returns),
                _ => {}
            }
            cpu.stop_if(Word::TRUE, Stop::Ended(seen));
        });
    }

    /// The callee need not return from the call that is sampled, so nothing after it can excuse a
    /// difference in it. Only the sample is seen.
    pub(super) fn end_in_call(&mut self, is_sampled: Word) {
        let Property::Difference(compared) = &self.query.property else { return };
        if is_sampled != Word::FALSE && compared.memory {
            self.only_if(is_sampled, |cpu| {
                let mut seen = cpu.observe(compared, false);
                seen.last_mut().into_iter().for_each(|byte| *byte = byte.like(0));
                cpu.stop_if(Word::TRUE, Stop::Ended(seen));
            });
        }
    }

    /// Ends runs in a way that no other ending is like, so that the other side has to do the same.
    pub fn end_astray_if(&mut self, condition: Word) {
        let Property::Difference(compared) = &self.query.property else { return };
        if condition != Word::FALSE {
            self.only_if(condition, |cpu| {
                let seen = cpu.observe(compared, false);
                let ones = seen.into_iter().map(|it| it.like(u64::MAX));
                cpu.stop_if(Word::TRUE, Stop::Ended(ones.collect()));
            });
        }
    }

    /// Whether the run returns, each part of the result, the sample of its events, and last the byte
    /// at the probe.
    fn observe(&mut self, compared: &Compared, returns: bool) -> Vec<Word> {
        let mut seen = vec![returns.into()];
        if returns && compared.memory {
            self.check_unseen_floats();
        }
        for &(register, bits) in &compared.registers {
            seen.push(self.observe_register(compared, register, bits, returns));
        }
        for &(distance, bits) in &compared.result_bytes {
            seen.push(self.observe_result_byte(distance, if returns { bits } else { 0 }));
        }
        if compared.memory {
            seen.extend([self.get(Register::SAMPLE).word, self.observe_memory()]);
        }
        seen
    }

    fn observe_register(
        &mut self,
        compared: &Compared,
        register: Register,
        bits: u64,
        returns: bool,
    ) -> Word {
        let (words, query) = (self.words, self.query);
        let depth = self.depth();
        let value = self
            .get(register)
            .map(|it| words.offset(it, if register == Register::SP { depth } else { 0 }));
        if register.is_in_float_unit() {
            return words.and(value.word, value.word.like(if returns { bits } else { 0 }));
        }
        let value = if returns { value } else { Value::plain(self.word(0)) };
        frames::show(self, (register != Register::SP).into(), value);
        let word = if compared.may_be_address { self.shared_pointer(value) } else { value.word };
        let has_moved = words.differ(word, value.word);
        let is_unmatched = words.and(has_moved, self.touches(word, 1, &query.constant));
        self.give_up_if(is_unmatched, Unmodelled::AddressInComparison);
        if compared.is_premise {
            let is_off_limits = words.or(
                self.touches(word, 1, &query.barred),
                self.touches(value.word, 1, &self.side.unclear),
            );
            let own =
                if compared.may_be_address { Provenance::ANY_IMAGE } else { Provenance::IMAGE };
            let is_own = own.is_in(words, value.provenance);
            self.give_up_if(words.and(is_own, is_off_limits), Unmodelled::AddressInComparison);
        }
        let is_inexact = Provenance::INEXACT_IMAGE.is_in(words, value.provenance);
        if compared.may_be_address && !self.side.translation.is_identity() {
            let is_unsure =
                words.unless(is_inexact, Provenance::IMAGE.is_in(words, value.provenance));
            let is_unmatched = words.and(is_unsure, self.is_mapped(value.word));
            self.give_up_if(is_unmatched, Unmodelled::AddressInComparison);
        }
        words.and(word, word.like(bits))
    }

    /// These `bits` of the byte at `distance` from `sp` at entry.
    fn observe_result_byte(&mut self, distance: u64, bits: u8) -> Word {
        let words = self.words;
        let address = self.word(self.query.layout.stack_pointer + distance);
        let byte = self.load(Value::new(address, Provenance::STACK), 1);
        frames::show(self, Word::TRUE, byte);
        let is_address = Provenance::IMAGE.is_in(words, byte.provenance);
        let is_unmatched = words.unless(is_address, self.side.translation.is_identity().into());
        self.give_up_if(is_unmatched, Unmodelled::AddressInComparison);
        words.and(byte.word, Word::new(8, bits.into()))
    }

    /// The byte at the probe, or zero where the caller cannot see it.
    fn observe_memory(&mut self) -> Word {
        let (words, address) = (self.words, self.entry.probe);
        let is_hidden =
            words.or(self.touches_stack(address, 1), self.touches(address, 1, &self.query.hidden));
        let byte = self.machine.read(Access { address, size: 1, is_foreign: Word::TRUE }).word;
        words.ite(is_hidden, byte.like(0), byte)
    }
}
