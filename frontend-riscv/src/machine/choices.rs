//! What the environment decides: a device's value, a failing call, a variable that was never set.
//!
//! Choices are read from parts of memory that are free, at a position that only grows. So a run is
//! still its first memory, and two sides of a comparison meet the same choices in the same order.

use std::ops::Range;

use binary::isa::{Csr, Register};
use binary::ranges::extent;
use btor2::word::Word;

use super::{Cpu, Value};
use crate::query::Layout;

#[derive(Clone, Copy)]
pub enum Stream {
    Environment,
    /// The first values of local variables.
    Unset,
    /// What a real library would compute, and rotor does not.
    Invented,
    /// The sequences of `rand`.
    Random,
}

/// A choice that a report shows.
#[derive(Clone, Copy)]
pub enum Choice {
    /// What a read of this address gives.
    Volatile(Word),
    /// What a read of this control register gives.
    Control(Csr),
    /// The cause of an interrupt that comes before the instruction at this address.
    Interrupt(u64),
    /// The access at this address, which only may be `volatile`, is taken to be.
    Doubted(u64),
    /// The result of this function.
    Result(&'static str),
    /// The register with the result of the function without code at this address.
    Given(u64),
    /// The number of the error with which this call fails.
    Error(&'static str),
    /// How many bytes this call moves, if it could have moved more.
    Short(&'static str),
    ArgumentCount,
    /// The start of an entry of `argv` or `envp`.
    Entry {
        vector: &'static str,
        index: Word,
        size: Word,
    },
    /// The start of what `getenv` gives for the name at this address.
    Variable {
        name: Word,
        size: Word,
    },
    Invented,
}

impl Stream {
    pub fn area(self, layout: &Layout) -> Range<u64> {
        let size = (layout.choices.end - layout.choices.start) / 4;
        extent(layout.choices.start + self as u64 * size, size)
    }
}

impl Cpu<'_> {
    /// The next `size` bytes of a `stream`.
    pub fn choose(&mut self, stream: Stream, size: u32) -> Word {
        let used = self.machine.register(Register::CHOICES).word;
        let now = self.words.ite(self.active, self.words.offset(used, size.into()), used);
        self.machine.set_register(Register::CHOICES, Value::plain(now));
        self.chosen(stream, used, size)
    }

    /// The `size` bytes at a `position` of a `stream`.
    pub fn chosen(&mut self, stream: Stream, position: Word, size: u32) -> Word {
        let Range { start, end } = stream.area(&self.query.layout);
        let address = self.in_stream(&(start..start.midpoint(end)), position);
        self.machine.first_contents(address, size)
    }

    /// A stream starts over at its end, which spares a loop that draws a bound on its rounds. No
    /// unrolling gets that far, and no invariant speaks of what a stream holds.
    pub fn in_stream(&self, stream: &Range<u64>, position: Word) -> Word {
        let position = self.words.slice(position, 0, (stream.end - stream.start).ilog2());
        self.row(stream.start, position, 1)
    }

    pub fn note_if(&mut self, condition: Word, choice: Choice, value: Word) {
        if condition == Word::TRUE && self.active == Word::TRUE {
            self.machine.note_choice(choice, value);
        }
    }
}
