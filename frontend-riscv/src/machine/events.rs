//! The accesses to devices and `volatile` objects, which two functions have to make alike.
//!
//! Each such event adds a few words to a sequence. Two sequences are equal if they agree at one
//! position, whatever that is. So a run keeps no log: it counts down from a position that is free,
//! and samples the word that it meets at zero.

use binary::isa::Register;
use btor2::word::Word;

use super::{Cpu, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Event {
    /// As both sides have it.
    pub address: Word,
    pub size: u32,
    /// Absent for a read.
    pub written: Option<Word>,
}

impl Cpu<'_> {
    pub fn record_if(&mut self, condition: Word, address: Value, size: u32, written: Option<Word>) {
        let (words, xlen) = (self.words, self.query.xlen);
        let happens = words.and(self.active, condition);
        if happens == Word::FALSE || !self.query.compares_events() {
            return;
        }
        let address = words.ite(address.is_foreign(words), address.word, self.shared(address.word));
        // It is not zero, as the sample is past the end of a sequence.
        let kind = self.word(u64::from(2 * size) + u64::from(written.is_some()));
        let mut parts = vec![kind, address];
        if let Some(value) = written {
            let wide = words.zero_extend(value, value.width().max(xlen));
            parts.extend((0..wide.width() / xlen).map(|at| words.slice(wide, at * xlen, xlen)));
        }
        let [left, sample] =
            [Register::COUNTDOWN, Register::SAMPLE].map(|it| self.machine.register(it).word);
        let rest = words.offset(left, (parts.len() as u64).wrapping_neg());
        let sampled = (0..)
            .zip(parts)
            .fold(sample, |other, (at, part)| words.ite(words.is(left, at), part, other));
        for (register, new, old) in
            [(Register::COUNTDOWN, rest, left), (Register::SAMPLE, sampled, sample)]
        {
            self.machine.set_register(register, Value::plain(words.ite(happens, new, old)));
        }
        if happens == Word::TRUE {
            self.machine.note_event(Event { address, size, written });
        }
    }
}
