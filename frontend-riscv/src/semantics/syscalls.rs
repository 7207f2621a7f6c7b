//! The system calls of Linux that are modelled. Each may fail, and may move fewer bytes than asked.

use binary::isa::Register;
use btor2::word::Word;

use crate::environment::Counter;
use crate::machine::{Choice, Cpu, Source, Stream, Unmodelled, Value};

const OPENAT: u64 = 56;
const CLOSE: u64 = 57;
const LSEEK: u64 = 62;
const READ: u64 = 63;
const WRITE: u64 = 64;
const EXIT: u64 = 93;
const EXIT_GROUP: u64 = 94;
const BRK: u64 = 214;
const MODELLED: [u64; 8] = [OPENAT, CLOSE, LSEEK, READ, WRITE, EXIT, EXIT_GROUP, BRK];

/// The descriptor after those of the standard streams.
const FIRST_FILE: u64 = 3;
/// The most bytes that one call moves, as it is one step. It is the size of glibc's buffers.
const MAX_TRANSFER: u64 = 8192;
/// Enough for the number of every error.
const ERROR_BITS: u32 = 8;
const EBADF: u64 = 9;

impl Cpu<'_> {
    pub(super) fn system_call(&mut self) {
        let (words, number) = (self.words, self.argument(7));
        let is_modelled = words.any(MODELLED.map(|known| words.is(number, known)));
        self.give_up_if(words.not(is_modelled), Unmodelled::SystemCall);
        let mut result = self.argument(0);
        for known in MODELLED {
            let is_called = words.is(number, known);
            if is_called != Word::FALSE {
                result =
                    words.ite(is_called, self.only_if(is_called, |cpu| cpu.call(known)), result);
            }
        }
        self.give(Register::A0, result);
    }

    fn call(&mut self, number: u64) -> Word {
        let (words, buffer) = (self.words, self.get(Register::A1));
        let [a0, a2] = [0, 2].map(|position| self.argument(position));
        match number {
            OPENAT => self.fallible("open", Word::FALSE, |cpu| {
                words.offset(cpu.advance(Counter::Files, cpu.word(1)), FIRST_FILE)
            }),
            CLOSE => self.fallible("close", words.bit(a0, 31), |cpu| cpu.word(0)),
            // A file has any bytes wherever it is read, but standard input would grow longer.
            LSEEK => self.fallible("lseek", words.bit(a0, 31), |cpu| {
                cpu.give_up_if(words.is(words.slice(a0, 0, 32), 0), Unmodelled::SystemCall);
                let any = cpu.choose(Stream::Environment, 4);
                words.zero_extend(words.slice(any, 0, 31), cpu.query.xlen)
            }),
            READ => self.read_file(a0, buffer, a2),
            WRITE => {
                self.for_bytes(a2, a2, |cpu, at| {
                    cpu.check_output(buffer.map(|it| words.offset(it, at)))
                });
                self.fallible("write", words.bit(a0, 31), |cpu| cpu.some_of("write", a2))
            }
            BRK => self.move_break(a0),
            _ => {
                self.check_status(self.get(Register::A0));
                self.exit();
                a0
            }
        }
    }

    /// What `work` gives, or else minus the number of an error. A descriptor that `is_bad` gives one.
    fn fallible(
        &mut self,
        name: &'static str,
        is_bad: Word,
        work: impl FnOnce(&mut Self) -> Word,
    ) -> Word {
        let (words, error) = (self.words, self.error(name, is_bad));
        let succeeds = words.is(error, 0);
        let result = self.only_if(succeeds, work);
        words.ite(succeeds, result, words.subtract(self.word(0), error))
    }

    /// The number of an error, or 0.
    pub(super) fn error(&mut self, name: &'static str, is_bad: Word) -> Word {
        let words = self.words;
        let any = match self.process().scenario.is_tame {
            true => Word::new(ERROR_BITS, 0),
            false => self.choose(Stream::Environment, ERROR_BITS / 8),
        };
        let error = words.zero_extend(words.ite(is_bad, any.like(EBADF), any), self.query.xlen);
        self.note_if(words.not(words.is(error, 0)), Choice::Error(name), error);
        error
    }

    /// How many of the `wanted` bytes a call moves: at least one, if any.
    fn some_of(&mut self, name: &'static str, wanted: Word) -> Word {
        let (words, has_choice) = (self.words, self.words.less(self.word(1), wanted));
        if self.process().scenario.is_tame || has_choice == Word::FALSE {
            return wanted;
        }
        let any = self.only_if(has_choice, |cpu| cpu.choose(Stream::Environment, 2));
        let any = words.zero_extend(any, self.query.xlen);
        let is_short = words.unless(words.less(any, wanted), words.is(any, 0));
        self.note_if(is_short, Choice::Short(name), any);
        words.ite(is_short, any, wanted)
    }

    /// Standard input has a length, and another file gives any amount. If the question says how
    /// long standard input is, reading it gives all that is left and does not fail.
    fn read_file(&mut self, descriptor: Word, buffer: Value, room: Word) -> Word {
        let (words, process, size) = (self.words, self.process(), self.query.word_size());
        let is_stdin = words.is(words.slice(descriptor, 0, 32), 0);
        let length = match process.scenario.stdin {
            Some(length) => self.word(length),
            // No run makes so many choices.
            None => self.chosen(Stream::Environment, self.word(u64::MAX), size),
        };
        let any = self.only_if(words.not(is_stdin), |cpu| cpu.choose(Stream::Environment, size));
        let left =
            words.ite(is_stdin, words.subtract(length, self.counter(Counter::StdinUsed)), any);
        let (mut count, mut error) = (words.ite(words.less(left, room), left, room), self.word(0));
        let is_sure = words.and(is_stdin, process.scenario.stdin.is_some().into());
        if is_sure != Word::TRUE {
            self.only_if(words.not(is_sure), |cpu| {
                error = words.ite(is_sure, error, cpu.error("read", words.bit(descriptor, 31)));
                let moved = cpu.only_if(words.is(error, 0), |cpu| cpu.some_of("read", count));
                count =
                    words.ite(is_sure, count, words.ite(words.is(error, 0), moved, cpu.word(0)));
            });
        }
        self.advance(Counter::StdinUsed, words.ite(is_stdin, count, count.like(0)));
        let start = self.draw(Source::File(descriptor), count);
        let greatest = |word| self.machine.bounds(word).unsigned().1;
        let most = if greatest(left) < greatest(room) { left } else { room };
        self.for_bytes(count, most, |cpu, at| {
            let byte = cpu.peek(words.offset(start, at), 1);
            cpu.store(buffer.map(|it| words.offset(it, at)), Value::plain(byte));
        });
        words.ite(words.is(error, 0), count, words.subtract(self.word(0), error))
    }

    /// Does `work` for each offset below `count`, which is no more than `most`.
    fn for_bytes(&mut self, count: Word, most: Word, work: impl Fn(&mut Self, u64)) {
        for at in 0..MAX_TRANSFER {
            // An overrun ends the runs with a greater count, which can tighten its bounds.
            let is_past = |word| self.machine.bounds(word).unsigned().1 <= at;
            if is_past(count) || is_past(most) || self.machine.has_stopped() {
                return;
            }
            self.only_if(self.words.less(self.word(at), count), |cpu| work(cpu, at));
        }
        self.give_up_if(self.words.less(self.word(MAX_TRANSFER), count), Unmodelled::LongTransfer);
    }

    /// As in Linux, a wish that cannot be met leaves the break where it is.
    fn move_break(&mut self, wish: Word) -> Word {
        let (words, data) = (self.words, &self.process().map.data);
        let (old, wished) =
            (self.counter(Counter::DataSize), words.offset(wish, data.start.wrapping_neg()));
        let mut is_met = words.less(wished, self.word(data.end - data.start));
        if self.process().scenario.malloc_may_fail {
            is_met = words.and(is_met, words.bit(self.choose(Stream::Environment, 1), 0));
        }
        let size = words.ite(is_met, wished, old);
        self.advance(Counter::DataSize, words.subtract(size, old));
        words.offset(size, data.start)
    }
}
