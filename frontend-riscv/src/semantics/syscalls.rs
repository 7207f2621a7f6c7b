//! The system calls of Linux that are modelled.

use binary::isa::Register;
use btor2::word::Word;

use crate::environment::Counter;
use crate::machine::{Cpu, Source, Unmodelled, Value};
use crate::memory::bounds::{self, Use};

const OPENAT: u64 = 56;
const CLOSE: u64 = 57;
const READ: u64 = 63;
const WRITE: u64 = 64;
const EXIT: u64 = 93;
const EXIT_GROUP: u64 = 94;
const BRK: u64 = 214;
const MODELLED: [u64; 7] = [OPENAT, CLOSE, READ, WRITE, EXIT, EXIT_GROUP, BRK];

/// The descriptor after those of the standard streams.
const FIRST_FILE: u64 = 3;
/// The most bytes that one call moves, as it is one step. It is the size of glibc's buffers.
const MAX_TRANSFER: u64 = 8192;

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
        let [a0, a1, a2] = [0, 1, 2].map(|position| self.argument(position));
        match number {
            OPENAT => self.words.offset(self.advance(Counter::Files, self.word(1)), FIRST_FILE),
            CLOSE => self.word(0),
            READ => self.read_file(a0, a1, a2),
            WRITE => {
                self.for_bytes(a2, a2, |cpu, at| {
                    bounds::check_index(
                        cpu,
                        a1,
                        cpu.word(at),
                        Use { offset: 0, size: 1, is_write: false },
                    );
                    bounds::check_access(cpu, cpu.words.offset(a1, at), 1, false);
                });
                a2
            }
            BRK => self.move_break(a0),
            _ => {
                self.check_status(a0);
                self.finish();
                a0
            }
        }
    }

    /// Standard input gives as much as it has left, and another file any amount.
    fn read_file(&mut self, descriptor: Word, buffer: Word, room: Word) -> Word {
        let (words, process, size) = (self.words, self.process(), self.query.word_size());
        let is_stdin = words.is(words.slice(descriptor, 0, 32), 0);
        let length = match process.scenario.stdin {
            Some(length) => self.word(length),
            None => self.peek(self.word(process.map.havoc.start), size),
        };
        let any = self.only_if(words.not(is_stdin), |cpu| cpu.havoc(size));
        let left =
            words.ite(is_stdin, words.subtract(length, self.counter(Counter::StdinUsed)), any);
        let count = words.ite(words.less(left, room), left, room);
        self.advance(Counter::StdinUsed, words.ite(is_stdin, count, count.like(0)));
        let start = self.draw(Source::File(descriptor), count);
        let greatest = |word| self.machine.bounds(word).unsigned().1;
        let most = if greatest(left) < greatest(room) { left } else { room };
        self.for_bytes(count, most, |cpu, at| {
            let byte = cpu.peek(words.offset(start, at), 1);
            bounds::check_index(
                cpu,
                buffer,
                cpu.word(at),
                Use { offset: 0, size: 1, is_write: true },
            );
            cpu.store(Value::plain(words.offset(buffer, at)), Value::plain(byte));
        });
        count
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
        let size = words.ite(words.less(wished, self.word(data.end - data.start)), wished, old);
        self.advance(Counter::DataSize, words.subtract(size, old));
        words.offset(size, data.start)
    }
}
