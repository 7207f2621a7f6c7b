//! All input comes from one tape, a part of memory that is free. So a run is its tape, and
//! objects, arguments and standard input can be saved and varied alike.

use std::ops::Range;

use crate::abi::{Parameter, Piece, Slot};
use crate::dwarf::Shape;
use crate::float::{Format, boxed};
use crate::isa::Register;
use crate::machine::{Cpu, Stop};
use crate::process::{Allocation, Entry, Variation};
use crate::words::Word;

/// Wide enough to count the bits of any input that is varied.
const COUNT_BITS: u32 = 32;

/// Some bytes of the tape.
#[derive(Clone, Copy)]
pub struct Draw {
    pub source: Source,
    pub start: Word,
    pub size: Word,
}

/// What the program takes them for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// An object, by its address and that of its name.
    Object {
        address: Word,
        name: Word,
    },
    Nondet {
        bits: u32,
        is_signed: bool,
    },
    NondetFloat(Format),
    /// What `read` gives for this descriptor.
    File(Word),
    /// The parameter at this position, or without DWARF the register.
    Argument(usize),
    /// What that parameter points to.
    Pointee(usize),
}

impl Cpu<'_> {
    /// The address of the next `size` bytes of the tape.
    pub(super) fn draw(&mut self, source: Source, size: Word) -> Word {
        let used = self.book(Entry::InputUsed, size);
        let start = self.on_tape(&self.process().map.input, used);
        self.machine.note(Draw { source, start, size });
        start
    }

    /// So many bytes that no input decides.
    pub(super) fn chance(&mut self, size: u32) -> Word {
        // The first word is the length of standard input.
        let used = self.book(Entry::ChanceUsed, self.word(size.into()));
        let start = self.on_tape(&self.process().map.chance, used);
        self.peek(self.words.offset(start, self.setting.word_size().into()), size)
    }

    /// A tape starts over at its end, which spares a loop that draws a bound on its rounds.
    fn on_tape(&self, tape: &Range<u64>, position: Word) -> Word {
        self.row(tape.start, self.words.slice(position, 0, (tape.end - tape.start).ilog2()), 1)
    }

    pub(super) fn draw_object(&mut self) {
        let source = Source::Object { address: self.argument(0), name: self.argument(2) };
        let start = self.draw(source, self.argument(1));
        self.give(Register::T0, start);
    }

    pub(super) fn draw_result(&mut self, bits: u32, is_signed: bool) {
        let number = self.draw_number(Source::Nondet { bits, is_signed }, bits);
        self.give_result(number, is_signed);
    }

    pub(super) fn draw_float(&mut self, format: Format) {
        let number = self.draw_number(Source::NondetFloat(format), format.bits());
        match u64::from(format.bits() / 8) <= self.side.program.image.float_argument_size {
            true => self.give(Register::FA0, boxed(self.words, number)),
            false => self.give_result(number, true),
        }
    }

    fn draw_number(&mut self, source: Source, bits: u32) -> Word {
        let start = self.draw(source, self.word(bits.div_ceil(8).into()));
        self.words.slice(self.peek(start, bits.div_ceil(8)), 0, bits)
    }

    fn give_result(&mut self, number: Word, is_signed: bool) {
        let xlen = self.setting.xlen;
        self.give(Register::A0, self.widened(number, is_signed));
        if number.width() > xlen {
            self.give(Register::argument(1), self.words.slice(number, xlen, xlen));
        }
    }

    /// An integer as the ABI has it in a register.
    fn widened(&self, number: Word, is_signed: bool) -> Word {
        let int = self.words.extend(number, number.width().max(32), is_signed);
        self.words.sign_extend(int, self.setting.xlen)
    }

    /// Sets up the input and the arguments.
    pub(in crate::machine) fn start_process(&mut self) {
        let process = self.process();
        self.vary(&process.scenario.variation);
        match &self.side.signature {
            _ if process.runtime.is_whole => self.pass_command_line(),
            Some(signature) => (signature.parameters.iter().enumerate())
                .for_each(|(position, parameter)| self.pass(position, parameter)),
            None => (0..8).for_each(|position| {
                let start = self
                    .draw(Source::Argument(position), self.word(self.setting.word_size().into()));
                let word = self.peek(start, self.setting.word_size());
                self.give(Register::argument(position as u64), word);
            }),
        }
    }

    /// As Linux leaves it at `sp`: the count, the name alone, no environment and no auxiliary data.
    fn pass_command_line(&mut self) {
        let (sp, size) = (self.setting.layout.stack_pointer, u64::from(self.setting.word_size()));
        let at = |index: u64| sp + index * size;
        for (index, word) in (0..).zip([1, at(6), 0, 0, 0, 0, b'a'.into()]) {
            self.poke(self.word(at(index)), self.word(word));
        }
        // The entry of a file finds in `a0` a function to call at exit.
        let count = self.process().runtime.function.is_some().into();
        for (position, word) in (0..).zip([count, at(1), at(3)]) {
            self.give(Register::argument(position), self.word(word));
        }
    }

    fn pass(&mut self, position: usize, Parameter { of, pieces, is_by_reference, .. }: &Parameter) {
        let source = Source::Argument(position);
        let Some(&Piece { slot: first, .. }) = pieces.first() else { return };
        if *is_by_reference {
            return self.pass_object(first, source, of.size);
        } else if let Some(size) = self.process().pointee_size(of) {
            return self.pass_object(first, Source::Pointee(position), size);
        }
        let start = self.draw(source, self.word(of.size));
        for piece in pieces {
            let part = self.peek(self.words.offset(start, piece.bytes.start), piece.bits() / 8);
            let part = if of.shape == Shape::Boolean { self.words.bit(part, 0) } else { part };
            match piece.slot {
                Slot::Register(register) if register.is_float() => {
                    self.give(register, boxed(self.words, part))
                }
                slot => self.fill(slot, self.widened(part, of.is_signed())),
            }
        }
    }

    fn pass_object(&mut self, slot: Slot, source: Source, size: u64) {
        let block = self.allocate(self.word(size), Allocation::Sure);
        let start = self.draw(source, self.word(size));
        for offset in 0..size {
            let byte = self.peek(self.words.offset(start, offset), 1);
            self.poke(self.words.offset(block, offset), byte);
        }
        self.fill(slot, block);
    }

    fn fill(&mut self, slot: Slot, word: Word) {
        let (sp, size) = (self.setting.layout.stack_pointer, u64::from(self.setting.word_size()));
        match slot {
            Slot::Register(register) => self.give(register, word),
            Slot::Stack(index) => self.poke(self.word(sp + index * size), word),
        }
    }

    fn vary(&mut self, Variation { bytes, most_bytes, most_bits }: &Variation) {
        let (words, none) = (self.words, Word::new(COUNT_BITS, 0));
        let (mut changed, mut flipped) = (none, none);
        let count = |sum, bit| words.add(sum, words.zero_extend(bit, COUNT_BITS));
        for (address, &(byte, may_change)) in (self.process().map.input.start..).zip(bytes) {
            let (address, byte) = (self.word(address), Word::new(8, byte.into()));
            if !may_change {
                self.poke(address, byte);
                continue;
            }
            let flips = words.xor(self.peek(address, 1), byte);
            changed = count(changed, words.not(words.is(flips, 0)));
            flipped = (0..8).map(|at| words.bit(flips, at)).fold(flipped, count);
        }
        for (most, sum) in [(most_bytes, changed), (most_bits, flipped)] {
            let is_more = most.map_or(Word::FALSE, |most| words.less(sum.like(most), sum));
            self.stop_if(is_more, Stop::Unassumed);
        }
    }
}
