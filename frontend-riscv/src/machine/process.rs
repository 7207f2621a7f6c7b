//! What only a whole program has: checks that can fail, and the counters of its runtime.

use std::ops::Range;

use binary::isa::Register;
use btor2::Op;
use btor2::word::Word;

use super::{Access, Cpu, Provenance, Stop, Value};
use crate::environment::{Counter, Fault, FaultSite, Process, RunFilter};

impl<'a> Cpu<'a> {
    /// Panics unless the question is about a whole program, as it is wherever there are intrinsics.
    pub fn process(&self) -> &'a Process {
        self.query.process().expect("only a whole program has a runtime")
    }

    /// Ends the runs in which `condition` holds, unless they outlive a check that is off.
    pub fn fail_if(&mut self, condition: Word, fault: Fault) {
        let Some(Process { scenario, .. }) = self.query.process() else { return };
        if condition == Word::FALSE || self.is_entering {
            return;
        } else if !scenario.checks.contains(&fault.check) {
            if !fault.check.is_survivable() {
                self.only_if(condition, Self::finish);
            }
            return;
        }
        let passed_over = match &scenario.filter {
            RunFilter::Failure(known) => {
                self.words.any(known.iter().map(|site| self.is_at(site, fault)))
            }
            RunFilter::Escape(site) => self.is_at(site, fault),
            RunFilter::Success => Word::TRUE,
        };
        self.stop_if(self.words.and(condition, passed_over), Stop::Unassumed);
        self.stop_if(self.words.unless(condition, passed_over), Stop::Failed(fault));
    }

    pub fn is_at(&self, site: &FaultSite, fault: Fault) -> Word {
        let caller = self.machine.register(Register::RA).word;
        let is_caller = site.caller.map_or(Word::TRUE, |address| self.words.is(caller, address));
        self.words.and((site.check == fault.check && site.pc == self.pc).into(), is_caller)
    }

    pub fn finish(&mut self) {
        let seeks_failure = matches!(self.process().scenario.filter, RunFilter::Failure(_));
        self.stop_if(Word::TRUE, if seeks_failure { Stop::Ended(Vec::new()) } else { Stop::Goal });
    }

    pub fn give(&mut self, register: Register, word: Word) {
        self.machine.set_register(register, Value::plain(word));
    }

    /// Reads with no check.
    pub fn peek(&mut self, address: Word, size: u32) -> Word {
        self.machine.read(Access { address, size, is_foreign: Word::FALSE }).word
    }

    /// Writes with no check. Nothing in a whole program is the caller's, so memory keeps the one
    /// provenance that it starts with.
    pub fn poke(&mut self, address: Word, word: Word) {
        let access = Access { address, size: word.width() / 8, is_foreign: Word::FALSE };
        let word = match self.active {
            Word::FALSE => return,
            Word::TRUE => word,
            active => self.words.ite(active, word, self.machine.read(access).word),
        };
        self.machine.write(access, Value::new(word, Provenance::CALLER));
    }

    pub fn counter(&mut self, counter: Counter) -> Word {
        self.peek(self.word(self.process().map.counter(counter)), self.query.word_size())
    }

    /// Adds `amount` to a counter, and gives what it was before.
    pub fn advance(&mut self, counter: Counter, amount: Word) -> Word {
        let before = self.counter(counter);
        self.poke(self.word(self.process().map.counter(counter)), self.words.add(before, amount));
        before
    }

    /// The address of the row with this `index` in a table at `start`.
    pub fn row(&self, start: u64, index: Word, row_size: u64) -> Word {
        let index = self.words.zero_extend(index, self.query.xlen);
        self.words.offset(self.words.binary(Op::Mul, index, self.word(row_size)), start)
    }

    /// So many bytes that no input decides.
    pub fn havoc(&mut self, size: u32) -> Word {
        // The first word is the length of standard input.
        let used = self.advance(Counter::HavocUsed, self.word(size.into()));
        let start = self.in_stream(&self.process().map.havoc, used);
        self.peek(self.words.offset(start, self.query.word_size().into()), size)
    }

    /// An input stream starts over at its end, which spares a loop that draws a bound on its rounds.
    pub fn in_stream(&self, stream: &Range<u64>, position: Word) -> Word {
        self.row(
            stream.start,
            self.words.slice(position, 0, (stream.end - stream.start).ilog2()),
            1,
        )
    }
}
