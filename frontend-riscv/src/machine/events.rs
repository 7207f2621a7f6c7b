//! What two functions have to do alike, and in one order: calls of other files' functions, and
//! accesses to devices and `volatile` objects.
//!
//! Each such event adds a few words to a sequence. Two sequences are equal if they agree at one
//! position, whatever that is. So a run keeps no log: it counts down from a position that is free,
//! and samples the word that it meets at zero.

use binary::isa::Register;
use btor2::word::Word;

use super::{Cpu, Stop, Value};

#[derive(Clone)]
pub struct Event {
    pub kind: EventKind,
    /// The first says how many follow. It is not zero, as the sample is past the end of a sequence.
    pub parts: Vec<Part>,
}

#[derive(Clone)]
pub enum EventKind {
    Access {
        /// As both sides have it.
        address: Word,
        size: u32,
        /// Absent for a read.
        written: Option<Word>,
    },
    Call {
        /// Absent if it is called through a pointer.
        callee: Option<String>,
        arguments: Vec<Word>,
    },
}

#[derive(Clone, Copy)]
pub struct Part {
    pub word: Word,
    /// Whether the other side may have anything here: the source has not set it, or it depends on
    /// where the compiler has put something.
    pub is_open: Word,
}

impl Event {
    pub fn is_call(&self) -> bool {
        matches!(self.kind, EventKind::Call { .. })
    }
}

impl From<Word> for Part {
    fn from(word: Word) -> Self {
        Self { word, is_open: Word::FALSE }
    }
}

/// Where the events of two runs on numbers first differ: the index of the event, and the position
/// in the sequence.
pub fn first_unlike(logs: [&[(Event, u64)]; 2]) -> Option<(usize, usize)> {
    let [mut first, mut second] = logs.map(|log| {
        log.iter()
            .enumerate()
            .flat_map(|(index, (event, _))| event.parts.iter().map(move |it| (index, it)))
    });
    for position in 0.. {
        match (first.next(), second.next()) {
            (None, None) => break,
            (Some((_, a)), Some((_, b)))
                if a.word == b.word || [a.is_open, b.is_open].contains(&Word::TRUE) => {}
            (Some((index, _)), _) | (_, Some((index, _))) => return Some((index, position)),
        }
    }
    None
}

impl Cpu<'_> {
    pub fn record_if(&mut self, condition: Word, address: Value, size: u32, written: Option<Word>) {
        let (words, xlen) = (self.words, self.query.xlen);
        if words.and(self.active, condition) == Word::FALSE || !self.query.compares_events() {
            return;
        }
        let address = words.ite(address.is_foreign(words), address.word, self.shared(address.word));
        let mut parts =
            vec![self.word(u64::from(2 * size) + u64::from(written.is_some())), address];
        parts.extend(written.into_iter().flat_map(|it| self.in_words(it)));
        let parts = parts.into_iter().map(|it| words.zero_extend(it, xlen).into()).collect();
        let event = Event { kind: EventKind::Access { address, size, written }, parts };
        self.only_if(condition, |cpu| cpu.record(event));
    }

    /// `value` in words that are as wide as a register.
    pub fn in_words(&self, value: Word) -> Vec<Word> {
        let xlen = self.query.xlen;
        let wide = self.words.zero_extend(value, value.width().max(xlen));
        (0..wide.width() / xlen).map(|at| self.words.slice(wide, at * xlen, xlen)).collect()
    }

    pub fn record(&mut self, event: Event) {
        let words = self.words;
        let [left, sample] =
            [Register::COUNTDOWN, Register::SAMPLE].map(|it| self.machine.register(it).word);
        let parts = || (0..).map(|at| words.is(left, at)).zip(&event.parts);
        self.stop_if(
            words.any(parts().map(|(is_sampled, it)| words.and(is_sampled, it.is_open))),
            Stop::Unassumed,
        );
        let rest = words.offset(left, (event.parts.len() as u64).wrapping_neg());
        let sampled =
            parts().fold(sample, |other, (is_sampled, it)| words.ite(is_sampled, it.word, other));
        for (register, new, old) in
            [(Register::COUNTDOWN, rest, left), (Register::SAMPLE, sampled, sample)]
        {
            self.machine.set_register(register, Value::plain(words.ite(self.active, new, old)));
        }
        if self.active == Word::TRUE {
            self.machine.note_event(event);
        }
    }
}
