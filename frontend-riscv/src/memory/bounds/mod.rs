//! The memory model of a whole program: an access has to lie in a live object.
//!
//! Globals and heap blocks are valid by their address. The stack is valid from `sp` up, except
//! where code that was compiled with AddressSanitizer (Serebryany et al., USENIX ATC 2012) has
//! poisoned the red zones between its objects.

mod frames;
mod heap;
mod indexing;

use std::ops::Range;

use binary::isa::Register;
use binary::ranges::extent;
use btor2::word::{Interval, Word};

use super::MemoryModel;
use crate::environment::{Check, Fault, SHADOW_OFFSET};
use crate::machine::{Cpu, Unmodelled, Value};
pub use frames::{mark_frame, recall_frame, unpoison};
pub use heap::{allocate, measure, release};
use heap::{block_access, block_around};
pub use indexing::{Use, check_index};

/// How many bytes of the stack one byte of the shadow describes.
const GRANULE: u64 = 8;
/// How far the marks around a stack object are looked for.
const MAX_OBJECT_GRANULES: u64 = 1024;
/// The marks before the first object of a frame and after its last. Between frames lies no object.
const LEFT_RED_ZONE: u64 = 0xf1;
const RIGHT_RED_ZONE: u64 = 0xf3;

pub struct ObjectBounds;

impl MemoryModel for ObjectBounds {
    fn load(&self, cpu: &mut Cpu, Value { word: address, .. }: Value, size: u32) -> Value {
        let words = cpu.words;
        let is_word_wise = cpu.process().runtime.word_wise.contains(cpu.pc);
        if is_word_wise && size == cpu.query.word_size() {
            let is_aligned = words.is(words.slice(address, 0, size.ilog2()), 0);
            check_access(cpu, address, 1, false);
            cpu.only_if(words.not(is_aligned), |cpu| check_access(cpu, address, size, false));
        } else {
            check_access(cpu, address, size, false);
        }
        confine(cpu, address, size);
        Value::plain(cpu.peek(address, size))
    }

    fn store(&self, cpu: &mut Cpu, address: Value, Value { word, .. }: Value) {
        check_access(cpu, address.word, word.width() / 8, true);
        confine(cpu, address.word, word.width() / 8);
        cpu.poke(address.word, word);
    }

    fn move_stack(&self, cpu: &mut Cpu, sp: Value) -> Value {
        frames::move_stack(cpu, sp)
    }

    fn check_jump(&self, cpu: &mut Cpu, target: Value) {
        frames::check_target(cpu, target.word);
    }

    fn check_sum(&self, cpu: &mut Cpu, sum: Register, operands: [Register; 2], next: u64) {
        indexing::check_sum(cpu, sum, operands, next);
    }
}

/// Fails the checks that an access would, and does not make it.
pub fn check_access(cpu: &mut Cpu, address: Word, size: u32, is_write: bool) {
    let (words, process) = (cpu.words, cpu.process());
    let fault = |check| Fault::access(check, is_write, address);
    let is_null = cpu.touches(address, 1, &process.null_page);
    cpu.fail_if(is_null, fault(Check::NullPointer));
    let is_elsewhere = cpu.touches(address, size, &process.runtime.elsewhere);
    cpu.give_up_if(is_elsewhere, Unmodelled::Elsewhere);
    if is_write {
        let is_protected = cpu.touches(address, size, &cpu.query.protected);
        let starts_inside = cpu.touches(address, 1, &cpu.query.protected);
        cpu.fail_if(starts_inside, fault(Check::WriteToConstant));
        cpu.fail_if(is_protected, fault(Check::OutOfBounds));
    }
    let (is_in_block, is_live) = block_access(cpu, address, size);
    cpu.fail_if(words.unless(is_in_block, is_live), fault(Check::UseAfterFree));
    let valid = [
        is_in_block,
        cpu.lies_in(address, size, &process.statics),
        is_live_stack(cpu, address, size),
        is_handed_out(cpu, address, size),
        is_runtimes_own(cpu, address, size, is_write),
    ];
    cpu.fail_if(words.not(words.any(valid)), fault(Check::OutOfBounds));
}

fn is_live_stack(cpu: &mut Cpu, address: Word, size: u32) -> Word {
    let (words, runtime) = (cpu.words, &cpu.process().runtime);
    let is_stack = cpu.lies_in(address, size, &cpu.query.layout.stack);
    if is_stack == Word::FALSE {
        return is_stack;
    }
    let is_dead = words.less(address, cpu.machine.register(Register::SP).word);
    let is_live = words.unless(is_stack, is_dead);
    // Instrumented code writes its own records into the red zones, and has its accesses probed.
    if runtime.instrumented.is_empty() || runtime.instrumented.contains(&cpu.pc) {
        return is_live;
    }
    let ends = [0, size - 1].map(|at| is_poisoned(cpu, words.offset(address, at.into())));
    words.unless(is_live, words.any(ends))
}

/// A mark of 0 leaves a granule valid, 1 to 7 that many bytes of it, and a negative one none.
fn is_poisoned(cpu: &mut Cpu, address: Word) -> Word {
    let words = cpu.words;
    let mark = cpu.peek(shadow(cpu, address), 1);
    let position = words.zero_extend(words.slice(address, 0, GRANULE.ilog2()), 8);
    words.not(words.or(words.is(mark, 0), words.signed_less(position, mark)))
}

/// The address of the mark for an `address` on the stack.
pub fn shadow(cpu: &Cpu, address: Word) -> Word {
    let stack = &cpu.query.layout.stack;
    let (offset, low) = (cpu.words.offset(address, stack.start.wrapping_neg()), GRANULE.ilog2());
    let granule = cpu.words.slice(offset, low, (stack.end - stack.start).ilog2() + 1 - low);
    cpu.row(SHADOW_OFFSET + stack.start / GRANULE, granule, 1)
}

/// Whether `brk` has given the program these bytes.
fn is_handed_out(cpu: &mut Cpu, address: Word, size: u32) -> Word {
    let (words, data) = (cpu.words, &cpu.process().map.data);
    match cpu.lies_in(address, size, data) {
        Word::FALSE => Word::FALSE,
        is_data => {
            let end = words.offset(address, u64::from(size).wrapping_sub(data.start));
            words.unless(
                is_data,
                words.less(cpu.counter(crate::environment::Counter::DataSize), end),
            )
        }
    }
}

/// The library reads the input, and compiled code keeps the shadow.
fn is_runtimes_own(cpu: &Cpu, address: Word, size: u32, is_write: bool) -> Word {
    let (process, stack) = (cpu.process(), &cpu.query.layout.stack);
    let own = if process.runtime.library.contains(&cpu.pc) {
        (!is_write).then_some(process.map.input.start..process.map.havoc.start)
    } else {
        let shadow =
            extent(SHADOW_OFFSET + stack.start / GRANULE, (stack.end - stack.start) / GRANULE);
        (!process.runtime.instrumented.is_empty()).then_some(shadow)
    };
    own.map_or(Word::FALSE, |own| cpu.lies_in(address, size, &own))
}

/// Tells the machine which object an address that is not known is likely to stay in.
fn confine(cpu: &mut Cpu, address: Word, size: u32) {
    if address.known().is_some() || cpu.active != Word::TRUE || cpu.is_entering {
        return;
    }
    let (base, length) = (cpu.words.constant_part(address), u64::from(size));
    let mut near = [base, base.wrapping_add(length), base.wrapping_sub(length)].into_iter();
    let object = block_around(cpu, base).or_else(|| near.find_map(|at| marked_object(cpu, at)));
    match object.filter(|object| object.end - object.start >= length) {
        Some(Range { start, end }) => {
            cpu.machine.confine_to(address, Interval::between(address.width(), start, end - length))
        }
        None => cpu.machine.confine(Value::plain(address), size),
    }
}

/// The object on the stack that holds `address`, if it has marks on both sides.
pub fn marked_object(cpu: &mut Cpu, address: u64) -> Option<Range<u64>> {
    let stack = &cpu.query.layout.stack;
    if cpu.process().runtime.instrumented.is_empty() {
        return None;
    }
    let mut mark =
        |at: u64| stack.contains(&at).then(|| cpu.peek(shadow(cpu, cpu.word(at)), 1).known())?;
    let granule = address - address % GRANULE;
    let mut edge = |first: u64, stride: u64| {
        let granules = (0..MAX_OBJECT_GRANULES).map(|n| first.wrapping_add(n.wrapping_mul(stride)));
        granules.map_while(|at| Some((at, mark(at)?))).find(|&(_, mark)| mark != 0)
    };
    let (last, bytes) = edge(granule, GRANULE)?;
    let end = last + if bytes < GRANULE { bytes } else { 0 };
    let (before, opening) = edge(granule.wrapping_sub(GRANULE), GRANULE.wrapping_neg())?;
    (address < end && opening != RIGHT_RED_ZONE && bytes != LEFT_RED_ZONE)
        .then_some(before + GRANULE..end)
}
