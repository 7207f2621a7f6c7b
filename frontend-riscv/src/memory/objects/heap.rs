//! The allocator. Each block has a slot of its own, and a row in the table of locks.

use binary::isa::Register;
use btor2::word::Word;

use super::locks;
use crate::environment::{Allocation, Check, Counter, Family, Fault, ROW_WORDS};
use crate::machine::{Choice, Cpu, Kind, Object, Stop, Stream, Unmodelled, Value};
use crate::memory::tags::ALIGNMENT;

/// The states of a block. The key of each is `LIVE`.
const LIVE: u64 = 1;
const FREED: u64 = 2;
pub const FAILED: u64 = 3;
const ENOMEM: u64 = 12;
/// Each block that is placed freely is kept apart from all earlier ones.
const MAX_PLACED: u64 = 64;

/// The words of a row.
#[derive(Clone, Copy)]
pub enum Field {
    State,
    Size,
    Family,
    /// Where the bytes are kept, and the address that the program sees.
    Storage,
    Start,
    /// Where the call that has allocated it returns to.
    Caller,
}

/// The lock of the block with this `number`.
pub fn lock(cpu: &Cpu, number: Word) -> Word {
    let row_size = ROW_WORDS * u64::from(cpu.query.word_size());
    cpu.row(row_size, number, row_size)
}

pub fn field(cpu: &mut Cpu, lock: Word, field: Field) -> Word {
    cpu.peek(field_address(cpu, lock, field), cpu.query.word_size())
}

fn field_address(cpu: &Cpu, lock: Word, field: Field) -> Word {
    cpu.words.offset(locks::address(cpu, lock), field as u64 * u64::from(cpu.query.word_size()))
}

pub fn is_live(cpu: &mut Cpu, lock: Word) -> Word {
    cpu.words.is(field(cpu, lock, Field::State), LIVE)
}

pub fn block(cpu: &mut Cpu, lock: Word) -> Object {
    let [start, size] = [Field::Start, Field::Size].map(|it| field(cpu, lock, it));
    Object { lock, key: cpu.word(LIVE), ..Object::new(Kind::HEAP, start, size) }
}

/// A new block. It may have the address of the one that it `replaces`.
pub fn allocate(
    cpu: &mut Cpu,
    size: Word,
    alignment: Word,
    Allocation { family, is_zeroed }: Allocation,
    replaces: Word,
) -> Value {
    let (words, process) = (cpu.words, cpu.process());
    let (map, number) = (&process.map, cpu.advance(Counter::Blocks, cpu.word(1)));
    cpu.give_up_if(words.not(words.less(number, cpu.word(map.blocks))), Unmodelled::HeapExhausted);
    // What is too large for a slot on RV64 is too large for most machines.
    let mut fails = words.less(cpu.word(map.capacity()), size);
    if cpu.query.xlen < 64 || family != Family::Malloc {
        cpu.give_up_if(std::mem::replace(&mut fails, Word::FALSE), Unmodelled::LargeBlock);
    }
    if process.scenario.malloc_may_fail && family == Family::Malloc {
        fails = words.or(fails, words.bit(cpu.choose(Stream::Environment, 1), 0));
    }
    let fails = cpu.settled(fails);
    cpu.set_errno_if(fails, cpu.word(ENOMEM));
    cpu.note_if(fails, Choice::Error("malloc"), cpu.word(ENOMEM));

    let number = words.slice(number, 0, map.blocks.ilog2());
    let first_slot = if is_zeroed { map.blocks } else { 0 };
    let first = map.heap.start + first_slot * map.slot_size + map.capacity();
    let (storage, lock) = (cpu.row(first, number, map.slot_size), lock(cpu, number));
    let start = match process.scenario.places_freely {
        true => cpu.only_if(words.not(fails), |cpu| any_address(cpu, size, alignment, replaces)),
        false => storage,
    };
    let row = [
        (Field::State, words.ite(fails, cpu.word(FAILED), cpu.word(LIVE))),
        (Field::Size, size),
        (Field::Family, cpu.word(family as u64)),
        (Field::Storage, storage),
        (Field::Start, start),
        (Field::Caller, cpu.machine.register(Register::RA).word),
    ];
    row.into_iter().for_each(|(field, word)| cpu.poke(field_address(cpu, lock, field), word));
    let object = Object { lock, key: cpu.word(LIVE), ..Object::new(Kind::HEAP, start, size) };
    Value::plain(words.ite(fails, start.like(0), start)).pointing_to(words, object)
}

pub fn release(cpu: &mut Cpu, pointer: Value, family: Family) {
    let lock = live_block(cpu, pointer, family).lock;
    cpu.poke(field_address(cpu, lock, Field::State), cpu.word(FREED));
}

/// `delete` says what size its type has, which differs for a base without a virtual destructor.
pub fn expect_size(cpu: &mut Cpu, pointer: Value, size: Word) {
    let (words, block) = (cpu.words, live_block(cpu, pointer, Family::New));
    let is_new = words.is(field(cpu, block.lock, Field::Family), Family::New as u64);
    let fault = Fault::new(Check::InvalidFree, "`delete` has another type than `new` had:");
    cpu.fail_if(
        words.and(is_new, words.differ(block.size, size)),
        fault.with(pointer.word).of(block.start, block.size),
    );
}

/// The block that starts at `pointer`, which a function of this `family` has to be able to free.
pub fn live_block(cpu: &mut Cpu, pointer: Value, family: Family) -> Object {
    let words = cpu.words;
    let mut block = pointer.shadow.object(words).unwrap_or(Object::none(cpu.query.xlen));
    let has_object = cpu.settled(block.is(words, Kind::REAL));
    if has_object != Word::TRUE {
        let (is_found, found) = holding(cpu, pointer.word, 0);
        block = Object::ite(words, words.unless(is_found, has_object), found, block);
    }
    let fault = |cause| {
        Fault::new(Check::InvalidFree, cause).with(pointer.word).of(block.start, block.size)
    };
    let is_start = words.and(block.is(words, Kind::HEAP), words.equal(pointer.word, block.start));
    cpu.fail_if(words.not(is_start), fault("a free of"));
    let is_live = is_live(cpu, block.lock);
    cpu.fail_if(words.not(is_live), fault("a second free of"));
    let own = field(cpu, block.lock, Field::Family);
    let matches = words.any([family, Family::Caller].map(|it| words.is(own, it as u64)));
    cpu.fail_if(
        words.not(matches),
        fault("`free`, `delete` or `delete[]` does not match how it was allocated:"),
    );
    block
}

/// Whether the `size` bytes at `address` lie in a block, and that block.
pub fn holding(cpu: &mut Cpu, address: Word, size: u32) -> (Word, Object) {
    let (words, process) = (cpu.words, cpu.process());
    let (map, none) = (&process.map, Object::none(cpu.query.xlen));
    let is_free = process.scenario.places_freely;
    let is_heap = cpu.touches(address, 1, if is_free { &map.placed } else { &map.heap });
    if is_heap == Word::FALSE {
        return (is_heap, none);
    }
    let holds = |cpu: &Cpu, block: Object| match size {
        0 => words.equal(address, block.start),
        _ => words.not(super::is_outside(cpu, block, address, size)),
    };
    if !is_free {
        let offset = words.offset(address, map.heap.start.wrapping_neg());
        let number = cpu.settled(words.slice(offset, map.slot_size.ilog2(), map.blocks.ilog2()));
        let block = block(cpu, lock(cpu, number));
        return (words.and(is_heap, holds(cpu, block)), block);
    }
    // Of the blocks that have had an address, only the last can be live.
    let mut found = none;
    for lock in placed_blocks(cpu) {
        let block = block(cpu, lock);
        let has_failed = words.is(field(cpu, lock, Field::State), FAILED);
        found = Object::ite(words, words.unless(holds(cpu, block), has_failed), block, found);
    }
    (found.exists(words), found)
}

/// Where the byte at `address` of an `object` is kept.
pub fn storage(cpu: &mut Cpu, object: Object, address: Word) -> Word {
    let (words, is_heap) = (cpu.words, object.is(cpu.words, Kind::HEAP));
    if !cpu.process().scenario.places_freely || is_heap == Word::FALSE {
        return address;
    }
    let offset = words.subtract(address, object.start);
    words.ite(is_heap, words.add(field(cpu, object.lock, Field::Storage), offset), address)
}

/// Any address for a new block.
fn any_address(cpu: &mut Cpu, size: Word, alignment: Word, replaces: Word) -> Word {
    let (words, area) = (cpu.words, &cpu.process().map.placed);
    let bits = ((area.end - area.start) / 2).ilog2() - ALIGNMENT.ilog2();
    let place = words.slice(cpu.choose(Stream::Environment, cpu.query.word_size()), 0, bits);
    let start = cpu.row(area.start, place, ALIGNMENT);
    let is_aligned = words.is(words.and(start, words.offset(alignment, u64::MAX)), 0);
    cpu.stop_if(
        words.unless(words.less(cpu.word(ALIGNMENT), alignment), is_aligned),
        Stop::Unassumed,
    );
    for lock in placed_blocks(cpu) {
        let other = block(cpu, lock);
        let precedes = |start, size, next| {
            words.unless(words.less(start, next), words.less(next, words.add(start, size)))
        };
        let is_apart =
            words.or(precedes(start, size, other.start), precedes(other.start, other.size, start));
        let counts = words.unless(is_live(cpu, lock), words.equal(lock, replaces));
        cpu.stop_if(words.unless(counts, is_apart), Stop::Unassumed);
    }
    start
}

/// The locks of all blocks that there may be.
fn placed_blocks(cpu: &mut Cpu) -> Vec<Word> {
    let count = cpu.counter(Counter::Blocks);
    cpu.give_up_if(cpu.words.less(cpu.word(MAX_PLACED), count), Unmodelled::HeapExhausted);
    let most = cpu.machine.bounds(count).unsigned().1.min(MAX_PLACED);
    (0..most).map(|number| lock(cpu, cpu.word(number))).collect()
}
