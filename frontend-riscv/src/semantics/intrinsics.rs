//! The intrinsics of the library, and the built-in checks that are not about memory.

use binary::elf::SymbolKind;
use binary::isa::{Alu, Register, Width};
use btor2::word::Word;

use super::Flow;
use crate::environment::{Check, Counter, Family, Fault, Intrinsic, RunFilter};
use crate::machine::{Choice, Cpu, Kind, Object, Stop, Stream, Unmodelled, Value};
use crate::memory::objects::{arguments, frames, heap, leaks, locks};
use crate::memory::unset;

/// `unimp` in its two lengths, and the word of all ones.
pub(super) const ILLEGAL_INSTRUCTIONS: [u32; 3] = [0, 0xc000_1073, u32::MAX];
/// The two shifts of `zero` that make an `ebreak` between them a call of the debugger.
const SEMIHOSTING: [u32; 2] = [0x01f0_1013, 0x4070_5013];
/// The longest output of one directive that rotor does not compute. `%f` gives up to 317 bytes.
const INVENTED_BITS: u32 = 10;
/// The bytes between the sequences of two seeds.
const SEQUENCE_ROOM: u64 = 1 << 18;
const MAX_ERRNO: u64 = 4095;

impl Cpu<'_> {
    pub(super) fn run_intrinsic(&mut self, intrinsic: Intrinsic) {
        let (words, a0) = (self.words, self.get(Register::A0));
        match intrinsic {
            Intrinsic::Fail(check, cause) => self.fail_if(Word::TRUE, Fault::new(check, cause)),
            Intrinsic::Report(check, cause) => {
                let is_on = self.process().scenario.checks.contains(&check);
                self.fail_if(is_on.into(), Fault::new(check, cause));
            }
            Intrinsic::Discard if matches!(self.process().scenario.filter, RunFilter::Ending) => {}
            Intrinsic::Discard => self.stop_if(Word::TRUE, Stop::Unassumed),
            Intrinsic::CheckStatus => self.check_status(a0),
            Intrinsic::Finish => self.exit(),
            Intrinsic::Probe => self.check_output(a0),
            Intrinsic::Print => self.check_printed(self.get(Register::T0)),
            Intrinsic::Draw => self.draw_object(),
            Intrinsic::Nondet { bits, is_signed } => self.draw_result(bits, is_signed),
            Intrinsic::NondetFloat(format) => self.draw_float(format),
            Intrinsic::Choose(function) => {
                let any = self.choose(Stream::Environment, 4);
                self.give_natural(function, any);
            }
            Intrinsic::Random => {
                let used = self.advance(Counter::SequenceUsed, self.word(4));
                let position = words.add(self.counter(Counter::Sequence), used);
                let any = self.chosen(Stream::Random, position, 4);
                self.give_natural("rand", any);
            }
            Intrinsic::Seed => self.seed(a0.word),
            Intrinsic::Variable => {
                let text = arguments::variable(self, a0.word, self.get(Register::T1).word);
                self.set(Register::A0, text);
            }
            Intrinsic::Allocate(allocation) => {
                unset::check_use(self, a0, "a size depends on a value that was never set");
                let replaced = self.get(Register::T2).shadow.object(words);
                let (alignment, replaced) =
                    (self.get(Register::T3).word, replaced.map_or(self.word(0), |it| it.lock));
                let block = heap::allocate(self, a0.word, alignment, allocation, replaced);
                self.set(Register::A0, block);
            }
            Intrinsic::Measure => {
                let size = heap::live_block(self, a0, Family::Malloc).size;
                self.give(Register::T1, size);
            }
            Intrinsic::ExpectSize => heap::expect_size(self, a0, self.argument(1)),
            Intrinsic::SameObject => {
                let is_same = self.is_same_object(a0, self.get(Register::A1));
                self.give(Register::A0, words.zero_extend(is_same, self.query.xlen));
            }
            Intrinsic::Describe => self.describe(a0),
            Intrinsic::Falter => self.falter(),
            Intrinsic::Release(family) => heap::release(self, a0, family),
            Intrinsic::Mark => frames::mark(self),
            Intrinsic::Recall => frames::recall(self),
            Intrinsic::Unwind => frames::unwind(self),
            Intrinsic::Errno => {
                let has_failed = words.less(self.word(!MAX_ERRNO), a0.word);
                self.set_errno_if(has_failed, words.subtract(self.word(0), a0.word));
                self.give(Register::A0, words.ite(has_failed, self.word(u64::MAX), a0.word));
            }
            Intrinsic::ErrnoAddress => self.give(Register::A0, self.errno_address()),
            Intrinsic::Digits => {
                let length = self.integer_length();
                self.give(Register::argument(3), length);
            }
            Intrinsic::Invent => {
                let any = words.slice(self.choose(Stream::Invented, 2), 0, INVENTED_BITS);
                self.note_if(Word::TRUE, Choice::Invented, any);
                self.give(Register::argument(3), self.row(1, any, 1));
            }
            Intrinsic::UnmodelledFormat => self.give_up_if(Word::TRUE, Unmodelled::Format),
            Intrinsic::UnmodelledEnvironment => {
                self.give_up_if(Word::TRUE, Unmodelled::CommandLine)
            }
        }
    }

    fn describe(&mut self, pointer: Value) {
        let (words, xlen) = (self.words, self.query.xlen);
        let object = pointer.shadow.object(words).unwrap_or(Object::none(xlen));
        let (is_real, is_null) = (object.is(words, Kind::REAL), words.is(pointer.word, 0));
        self.give_up_if(words.not(words.or(is_real, is_null)), Unmodelled::LostPointer);
        let whole = Object { member: object.start, member_size: object.size, ..object };
        let whole = Object::ite(words, is_null, Object::none(xlen), whole);
        let is_live = words.unless(words.equal(locks::read(self, whole.lock), whole.key), is_null);
        let is_constant = words.or(
            whole.is(words, Kind::CONSTANT),
            self.touches(whole.start, 1, &self.query.protected),
        );
        let flags =
            words.join([is_live, words.unless(is_live, is_constant), whole.is(words, Kind::HEAP)]);
        self.set(Register::T0, Value::plain(whole.start).pointing_to(words, whole));
        self.give(Register::T1, whole.size);
        self.give(Register::T2, words.zero_extend(flags, xlen));
    }

    fn give_natural(&mut self, function: &'static str, any: Word) {
        let natural = self.words.zero_extend(self.words.slice(any, 0, 31), self.query.xlen);
        self.note_if((!function.is_empty()).into(), Choice::Result(function), natural);
        self.give(Register::A0, natural);
    }

    /// The same seed again repeats its sequence. A program starts as if with the seed 1.
    fn seed(&mut self, seed: Word) {
        let (words, seed) = (self.words, self.words.offset(seed, u64::MAX));
        let is_same = words.equal(self.counter(Counter::Seed), seed);
        self.advance(Counter::Sequence, words.ite(is_same, self.word(0), self.word(SEQUENCE_ROOM)));
        self.set_counter(Counter::Seed, seed);
        self.set_counter(Counter::SequenceUsed, self.word(0));
    }

    /// A stream that the program has opened lies on the heap, and only such a one may fail.
    fn falter(&mut self) {
        let (words, stream) = (self.words, self.get(Register::T0).shadow.object(self.words));
        let is_opened = stream.map_or(Word::FALSE, |it| it.is(words, Kind::HEAP));
        let mut error = self.word(0);
        if is_opened != Word::FALSE {
            let any = self.only_if(is_opened, |cpu| cpu.error("output", Word::FALSE));
            error = words.ite(is_opened, any, error);
            self.set_errno_if(words.not(words.is(error, 0)), error);
        }
        self.give(Register::T0, error);
    }

    /// Checks a byte that leaves the program.
    pub(super) fn check_output(&mut self, pointer: Value) {
        let byte = self.load(pointer, 1);
        unset::check_use(self, byte, "a byte is written out that was never set");
    }

    pub(super) fn exit(&mut self) {
        leaks::check(self);
        self.finish();
    }

    /// Only its low byte reaches the parent.
    pub(super) fn check_status(&mut self, status: Value) {
        let status = status.map(|word| self.words.slice(word, 0, 8));
        unset::check_use(self, status, "the exit status was never set");
        self.fail_unless_zero(status.word);
    }

    /// In HTIF, the interface of Spike and QEMU, an odd word in `tohost` has an exit status above it.
    pub(super) fn tell_host(&mut self, address: Word, value: Word) {
        let Some(tohost) = self.query.process().and_then(|it| it.runtime.board.as_ref()?.tohost)
        else {
            return;
        };
        let words = self.words;
        let is_told = words.unless(words.is(address, tohost), words.is(value, 0));
        if is_told != Word::FALSE {
            self.only_if(is_told, |cpu| {
                cpu.give_up_if(words.not(words.bit(value, 0)), Unmodelled::SystemCall);
                cpu.fail_unless_zero(words.slice(value, 1, value.width() - 1));
                cpu.exit();
            });
        }
    }

    fn fail_unless_zero(&mut self, status: Word) {
        let fault = Fault::new(Check::ExitCode, "the program exits with the status").with(status);
        self.fail_if(self.words.not(self.words.is(status, 0)), fault);
    }

    /// RISC-V gives every division a result, but C does not.
    pub(super) fn check_division(&mut self, alu: Alu, width: Width, a: Word, b: Word) {
        let (words, is_signed) = (self.words, matches!(alu, Alu::Div | Alu::Rem));
        if self.query.process().is_none() || !is_signed && !matches!(alu, Alu::Divu | Alu::Remu) {
            return;
        }
        // Outside of an image's functions, the code is assembly.
        let symbols = &self.side.program.image.symbols;
        let is_in_function = symbols.at(self.pc).is_some_and(|it| it.kind == SymbolKind::Function);
        if self.process().runtime.board.is_some() && symbols.iter().len() > 0 && !is_in_function {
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
        let image = &self.side.program.image;
        let around = [-4, 4].map(|offset| image.instruction_bits(image.beside(self.pc, offset)));
        self.give_up_if((around == SEMIHOSTING.map(Some)).into(), Unmodelled::SystemCall);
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
