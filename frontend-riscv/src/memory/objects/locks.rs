//! The table of locks, by which a pointer shows that its object still lives.
//!
//! Each place on the stack has a count, which is odd while an object lives there. So a later object
//! at the same address has another key, and yet no address depends on the path that a run has taken.

use binary::abi::STACK_ALIGNMENT;
use btor2::word::Word;

use crate::environment::MAX_STACK_SIZE;
use crate::machine::Cpu;

/// The lock of the object at an `address` on the stack.
pub fn of_local(cpu: &Cpu, address: Word) -> Word {
    cpu.row(cpu.process().map.local_locks(), place(cpu, address, 0), cpu.query.word_size().into())
}

/// The lock of a frame that calls `setjmp` with this `sp`.
pub fn of_mark(cpu: &Cpu, sp: Word) -> Word {
    let place = place(cpu, sp, STACK_ALIGNMENT.ilog2());
    cpu.row(cpu.process().map.mark_locks(), place, cpu.query.word_size().into())
}

fn place(cpu: &Cpu, address: Word, low: u32) -> Word {
    let stack = &cpu.query.layout.stack;
    let offset = cpu.words.offset(address, stack.start.wrapping_neg());
    // An image may have more stacks than its first.
    let room = if cpu.process().runtime.board.is_some() {
        MAX_STACK_SIZE
    } else {
        stack.end - stack.start
    };
    cpu.words.slice(offset, low, room.next_power_of_two().ilog2() - low)
}

pub fn address(cpu: &Cpu, lock: Word) -> Word {
    cpu.in_stream(&cpu.process().map.locks, lock)
}

pub fn read(cpu: &mut Cpu, lock: Word) -> Word {
    if lock.is_zero() { lock } else { cpu.peek(address(cpu, lock), cpu.query.word_size()) }
}

/// Starts a lifetime unless one is under way, and gives its key.
pub fn open(cpu: &mut Cpu, lock: Word) -> Word {
    let count = read(cpu, lock);
    if cpu.words.known_bits(count).ones & 1 == 1 {
        return count;
    }
    let key = cpu.words.or(count, count.like(1));
    cpu.poke(address(cpu, lock), key);
    key
}

pub fn close(cpu: &mut Cpu, lock: Word) {
    let (words, count) = (cpu.words, read(cpu, lock));
    let known = words.known_bits(count);
    if (known.ones | known.open) & 1 == 1 {
        cpu.poke(address(cpu, lock), words.unless(words.offset(count, 1), count.like(1)));
    }
}
