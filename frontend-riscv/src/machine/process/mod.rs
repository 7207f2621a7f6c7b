//! What a step does in a whole program: the built-in checks, and the services of the library.

mod guard;
mod heap;
mod indexing;
mod input;
mod jumps;
mod system;

use btor2::Op;

use super::{Access, Cpu, Flow, Origin, Stop, Value};
use crate::isa::{Alu, Register, Width};
use crate::process::{Check, Entry, Fault, FaultSite, Process, Quest, Service};
use crate::words::Word;
pub use input::{Draw, Source};

/// `unimp` in its two lengths, and the word of all ones.
const ILLEGAL_INSTRUCTIONS: [u32; 3] = [0, 0xc000_1073, u32::MAX];

impl<'a> Cpu<'a> {
    /// Panics unless the question is about a whole program, as it is wherever there are services.
    fn process(&self) -> &'a Process<'a> {
        self.setting.process().expect("only a whole program has a runtime")
    }

    pub(super) fn serve(&mut self, service: Service) {
        let a0 = self.argument(0);
        match service {
            Service::Fail(check, cause) => self.fail_if(Word::TRUE, Fault::new(check, cause)),
            Service::Discard => self.stop_if(Word::TRUE, Stop::Unassumed),
            Service::CheckStatus => self.check_status(a0),
            Service::Finish => self.finish(),
            Service::Probe { size, is_write } => self.guard(a0, size, is_write),
            Service::Draw => self.draw_object(),
            Service::Nondet { bits, is_signed } => self.draw_result(bits, is_signed),
            Service::NondetFloat(format) => self.draw_float(format),
            Service::Chance => {
                let any = self.words.slice(self.chance(4), 0, 31);
                self.give(Register::A0, self.words.zero_extend(any, a0.width()));
            }
            Service::Allocate(kind) => {
                let block = self.allocate(a0, kind);
                self.give(Register::A0, block);
            }
            Service::Measure => {
                let size = self.measure(a0);
                self.give(Register::T1, size);
            }
            Service::Release => self.release(a0),
            Service::Mark => self.mark_frame(),
            Service::Recall => self.recall_frame(),
            Service::Unpoison => self.unpoison(),
        }
    }

    /// Ends the runs in which `condition` holds, unless they outlive a check that is off.
    fn fail_if(&mut self, condition: Word, fault: Fault) {
        let Some(Process { scenario, .. }) = self.setting.process() else { return };
        if condition == Word::FALSE || self.is_entering {
            return;
        } else if !scenario.checks.contains(&fault.check) {
            if !fault.check.is_survivable() {
                self.only_if(condition, Self::finish);
            }
            return;
        }
        let passed_over = match &scenario.quest {
            Quest::Failure(known) => {
                self.words.any(known.iter().map(|site| self.is_at(site, fault)))
            }
            Quest::Escape(site) => self.is_at(site, fault),
            Quest::Success => Word::TRUE,
        };
        self.stop_if(self.words.and(condition, passed_over), Stop::Unassumed);
        self.stop_if(self.words.unless(condition, passed_over), Stop::Failed(fault));
    }

    fn is_at(&self, site: &FaultSite, fault: Fault) -> Word {
        let caller = self.machine.register(Register::RA).word;
        let is_caller = site.caller.map_or(Word::TRUE, |address| self.words.is(caller, address));
        self.words.and((site.check == fault.check && site.pc == self.pc).into(), is_caller)
    }

    fn finish(&mut self) {
        let seeks_failure = matches!(self.process().scenario.quest, Quest::Failure(_));
        self.stop_if(Word::TRUE, if seeks_failure { Stop::Ended(Vec::new()) } else { Stop::Goal });
    }

    /// Only its low byte reaches the parent.
    fn check_status(&mut self, status: Word) {
        let status = self.words.slice(status, 0, 8);
        let fault = Fault::new(Check::ExitCode, "the program exits with the status").with(status);
        self.fail_if(self.words.not(self.words.is(status, 0)), fault);
    }

    /// RISC-V gives every division a result, but C does not.
    pub(super) fn check_division(&mut self, alu: Alu, width: Width, a: Word, b: Word) {
        let (words, is_signed) = (self.words, matches!(alu, Alu::Div | Alu::Rem));
        if self.setting.process().is_none() || !is_signed && !matches!(alu, Alu::Divu | Alu::Remu) {
            return;
        }
        let bits = if width == Width::Word { 32 } else { a.width() };
        let [a, b] = [a, b].map(|word| words.slice(word, 0, bits));
        self.fail_if(words.is(b, 0), Fault::new(Check::DivisionByZero, "the divisor is zero"));
        if is_signed {
            let overflows = words.and(words.is(a, 1 << (bits - 1)), words.is(b, u64::MAX));
            self.fail_if(overflows, Fault::new(Check::DivisionOverflow, "the quotient overflows"));
        }
    }

    pub(super) fn check_encoding(&mut self, bits: u32) {
        self.check_legality(ILLEGAL_INSTRUCTIONS.contains(&bits).into());
    }

    pub(super) fn check_legality(&mut self, is_illegal: Word) {
        self.fail_if(
            is_illegal,
            Fault::new(Check::IllegalInstruction, "the instruction is illegal"),
        );
    }

    /// In trap mode, gcc's sanitizer leaves only an `ebreak`.
    pub(super) fn trap(&mut self) -> Flow {
        let function = self.side.program.debug.function_at(self.pc);
        let fault = match function.is_some_and(|function| function.traps_on_undefined_behaviour()) {
            true => Fault::new(Check::UndefinedBehaviour, "a sanitizer traps"),
            false => Fault::new(Check::Abort, "the program traps"),
        };
        self.fail_if(Word::TRUE, fault);
        self.finish();
        Flow::Nowhere
    }

    fn argument(&self, position: u64) -> Word {
        self.machine.register(Register::argument(position)).word
    }

    fn give(&mut self, register: Register, word: Word) {
        self.machine.set_register(register, Value::plain(word));
    }

    /// Reads with no check.
    fn peek(&mut self, address: Word, size: u32) -> Word {
        self.machine.read(Access { address, size, is_foreign: Word::FALSE }).word
    }

    /// Writes with no check. Nothing in a whole program is the caller's, so memory keeps the one
    /// origin that it starts with.
    fn poke(&mut self, address: Word, word: Word) {
        let access = Access { address, size: word.width() / 8, is_foreign: Word::FALSE };
        let word = match self.active {
            Word::FALSE => return,
            Word::TRUE => word,
            active => self.words.ite(active, word, self.machine.read(access).word),
        };
        self.machine.write(access, Value::new(word, Origin::CALLER));
    }

    fn booked(&mut self, entry: Entry) -> Word {
        self.peek(self.word(self.process().map.entry(entry)), self.setting.word_size())
    }

    /// Adds `amount` to an entry, and gives what it was before.
    fn book(&mut self, entry: Entry, amount: Word) -> Word {
        let before = self.booked(entry);
        self.poke(self.word(self.process().map.entry(entry)), self.words.add(before, amount));
        before
    }

    /// The address of the row with this `index` in a table at `start`.
    fn row(&self, start: u64, index: Word, row_size: u64) -> Word {
        let index = self.words.zero_extend(index, self.setting.xlen);
        self.words.offset(self.words.binary(Op::Mul, index, self.word(row_size)), start)
    }
}
