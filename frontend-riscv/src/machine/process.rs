//! What only a whole program has: checks that can fail, and the counters of its runtime.

use binary::isa::Register;
use btor2::Op;
use btor2::word::Word;

use super::{Access, Cpu, Provenance, Stop, Unmodelled, Value};
use crate::environment::{Counter, Fault, FaultSite, Process, RunFilter, Unchecked};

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
            return match fault.check.without() {
                Unchecked::GoesOn => {}
                Unchecked::Ends => self.only_if(condition, Self::finish),
                Unchecked::IsOpen => self.give_up_if(condition, Unmodelled::Unchecked(fault.check)),
            };
        }
        let passed_over = match &scenario.filter {
            RunFilter::Failure(known) => {
                self.words.any(known.iter().map(|site| self.is_at(site, fault)))
            }
            RunFilter::Escape(site) => self.is_at(site, fault),
            RunFilter::Success | RunFilter::Ending => Word::TRUE,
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

    /// Writes with no check.
    pub fn poke(&mut self, address: Word, word: Word) {
        self.poke_value(address, Value::plain(word));
    }

    /// Nothing in a whole program is the caller's. Memory keeps that flag, which it starts with, so
    /// that a number changes no provenance there.
    pub fn poke_value(&mut self, address: Word, value: Value) {
        let provenance = self.words.or(value.provenance, Provenance::CALLER.word());
        self.write_if_active(address, Value { provenance, ..value });
    }

    pub fn write_if_active(&mut self, address: Word, value: Value) {
        let access = Access { address, size: value.word.width() / 8, is_foreign: Word::FALSE };
        let value = match self.active {
            Word::FALSE => return,
            Word::TRUE => value,
            active => Value::ite(self.words, active, value, self.machine.read(access)),
        };
        self.machine.write(access, value);
    }

    pub fn counter(&mut self, counter: Counter) -> Word {
        self.peek(self.word(self.process().map.counter(counter)), self.query.word_size())
    }

    pub fn set_counter(&mut self, counter: Counter, value: Word) {
        self.poke(self.word(self.process().map.counter(counter)), value);
    }

    /// Adds `amount` to a counter, and gives what it was before.
    pub fn advance(&mut self, counter: Counter, amount: Word) -> Word {
        let before = self.counter(counter);
        self.set_counter(counter, self.words.add(before, amount));
        before
    }

    /// The address of the row with this `index` in a table at `start`.
    pub fn row(&self, start: u64, index: Word, row_size: u64) -> Word {
        let index = self.words.zero_extend(index, self.query.xlen);
        self.words.offset(self.words.binary(Op::Mul, index, self.word(row_size)), start)
    }

    /// An image that has it among its thread-local variables has placed those itself.
    pub fn errno_address(&self) -> Word {
        let Process { errno, thread_area, runtime, .. } = self.process();
        if runtime.board.is_none() || !thread_area.contains(errno) {
            return self.word(*errno);
        }
        self.words.offset(
            self.machine.register(Register::TP).word,
            errno - self.query.layout.thread_pointer,
        )
    }

    /// Sets `errno` where `condition` holds.
    pub fn set_errno_if(&mut self, condition: Word, number: Word) {
        if condition != Word::FALSE {
            let errno = self.errno_address();
            self.only_if(condition, |cpu| cpu.poke(errno, cpu.words.slice(number, 0, 32)));
        }
    }
}
