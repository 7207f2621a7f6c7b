//! The intrinsics of the library, and the built-in checks that are not about memory.

use binary::isa::{Alu, Register, Width};
use btor2::word::Word;

use super::Flow;
use crate::environment::{Check, Fault, Intrinsic};
use crate::machine::{Cpu, Stop};
use crate::memory::bounds;

/// `unimp` in its two lengths, and the word of all ones.
const ILLEGAL_INSTRUCTIONS: [u32; 3] = [0, 0xc000_1073, u32::MAX];

impl Cpu<'_> {
    pub(super) fn run_intrinsic(&mut self, intrinsic: Intrinsic) {
        let a0 = self.argument(0);
        match intrinsic {
            Intrinsic::Fail(check, cause) => self.fail_if(Word::TRUE, Fault::new(check, cause)),
            Intrinsic::Discard => self.stop_if(Word::TRUE, Stop::Unassumed),
            Intrinsic::CheckStatus => self.check_status(a0),
            Intrinsic::Finish => self.finish(),
            Intrinsic::Probe { size, is_write } => bounds::check_access(self, a0, size, is_write),
            Intrinsic::Draw => self.draw_object(),
            Intrinsic::Nondet { bits, is_signed } => self.draw_result(bits, is_signed),
            Intrinsic::NondetFloat(format) => self.draw_float(format),
            Intrinsic::Havoc => {
                let any = self.words.slice(self.havoc(4), 0, 31);
                self.give(Register::A0, self.words.zero_extend(any, a0.width()));
            }
            Intrinsic::Allocate(kind) => {
                let block = bounds::allocate(self, a0, kind);
                self.give(Register::A0, block);
            }
            Intrinsic::Measure => {
                let size = bounds::measure(self, a0);
                self.give(Register::T1, size);
            }
            Intrinsic::Release => bounds::release(self, a0),
            Intrinsic::Mark => bounds::mark_frame(self),
            Intrinsic::Recall => bounds::recall_frame(self),
            Intrinsic::Unpoison => bounds::unpoison(self),
        }
    }

    /// Only its low byte reaches the parent.
    pub(super) fn check_status(&mut self, status: Word) {
        let status = self.words.slice(status, 0, 8);
        let fault = Fault::new(Check::ExitCode, "the program exits with the status").with(status);
        self.fail_if(self.words.not(self.words.is(status, 0)), fault);
    }

    /// RISC-V gives every division a result, but C does not.
    pub(super) fn check_division(&mut self, alu: Alu, width: Width, a: Word, b: Word) {
        let (words, is_signed) = (self.words, matches!(alu, Alu::Div | Alu::Rem));
        if self.query.process().is_none() || !is_signed && !matches!(alu, Alu::Divu | Alu::Remu) {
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

    pub(super) fn argument(&self, position: u64) -> Word {
        self.machine.register(Register::argument(position)).word
    }
}
