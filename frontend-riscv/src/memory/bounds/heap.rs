//! The allocator, as a table with a row for each slot of the heap.

use std::ops::Range;

use binary::ranges::extent;
use btor2::word::Word;

use crate::environment::{Allocation, Check, Counter, Fault};
use crate::machine::{Cpu, Unmodelled};

/// What the table says of the slot that an address lies in.
struct Block {
    size: Word,
    is_live: Word,
    /// The distance of the address from the start of the block.
    offset: Word,
    row: Word,
}

pub fn allocate(cpu: &mut Cpu, size: Word, kind: Allocation) -> Word {
    let (words, process) = (cpu.words, cpu.process());
    let (map, number) = (&process.map, cpu.advance(Counter::Blocks, cpu.word(1)));
    cpu.give_up_if(words.not(words.less(number, cpu.word(map.blocks))), Unmodelled::HeapExhausted);
    // What is too large for a slot on RV64 is too large for most machines.
    let mut fails = words.less(cpu.word(map.capacity()), size);
    if cpu.query.xlen < 64 || kind == Allocation::Sure {
        cpu.give_up_if(std::mem::replace(&mut fails, Word::FALSE), Unmodelled::LargeBlock);
    }
    if process.scenario.malloc_may_fail && kind != Allocation::Sure {
        fails = words.or(fails, words.bit(cpu.havoc(1), 0));
    }
    let fails = cpu.machine.bounds(fails).single().map_or(fails, |bit| fails.like(bit));
    let first_slot = if kind == Allocation::Zeroed { map.blocks } else { 0 };
    let first = map.heap.start + first_slot * map.slot_size + map.capacity();
    let start = cpu.row(first, words.slice(number, 0, map.blocks.ilog2()), map.slot_size);
    let row = block_row(cpu, start);
    cpu.poke(row, words.ite(fails, size.like(0), size));
    cpu.poke(liveness(cpu, row), words.zero_extend(words.not(fails), size.width()));
    words.ite(fails, start.like(0), start)
}

/// The size of the block at `address`, which has to be one that can be freed.
pub fn measure(cpu: &mut Cpu, address: Word) -> Word {
    live_block(cpu, address).size
}

pub fn release(cpu: &mut Cpu, address: Word) {
    let row = live_block(cpu, address).row;
    cpu.poke(liveness(cpu, row), cpu.word(0));
}

fn live_block(cpu: &mut Cpu, address: Word) -> Block {
    let (words, block) = (cpu.words, block(cpu, address));
    let fault = |cause| Fault::new(Check::InvalidFree, cause).with(address);
    let is_start = words.and(is_heap(cpu, address), words.is(block.offset, 0));
    cpu.fail_if(words.not(is_start), fault("a free of"));
    cpu.fail_if(words.not(block.is_live), fault("a second free of"));
    block
}

/// Whether the bytes lie in a heap block, and whether that is live.
pub fn block_access(cpu: &mut Cpu, address: Word, size: u32) -> (Word, Word) {
    let (words, is_heap) = (cpu.words, is_heap(cpu, address));
    if is_heap == Word::FALSE {
        return (Word::FALSE, Word::FALSE);
    }
    let Block { size: length, is_live, offset, .. } = block(cpu, address);
    let ends = [0, size - 1].map(|at| words.less(words.offset(offset, at.into()), length));
    (words.and(is_heap, words.and(ends[0], ends[1])), is_live)
}

/// The most that the block can take up whose slot holds `address`.
pub fn block_around(cpu: &mut Cpu, address: u64) -> Option<Range<u64>> {
    let map = &cpu.process().map;
    let block = map.heap.contains(&address).then(|| block(cpu, cpu.word(address)))?;
    let size = cpu.machine.bounds(block.size).unsigned().1.min(map.capacity());
    Some(extent(cpu.words.subtract(cpu.word(address), block.offset).number(), size))
}

fn is_heap(cpu: &Cpu, address: Word) -> Word {
    cpu.touches(address, 1, &cpu.process().map.heap)
}

fn block(cpu: &mut Cpu, address: Word) -> Block {
    let (words, map, size) = (cpu.words, &cpu.process().map, cpu.query.word_size());
    let (row, slot) = (block_row(cpu, address), slot(cpu, address));
    let start = cpu.row(map.heap.start + map.capacity(), slot, map.slot_size);
    Block {
        size: cpu.peek(row, size),
        is_live: words.bit(cpu.peek(liveness(cpu, row), size), 0),
        offset: words.subtract(address, start),
        row,
    }
}

fn slot(cpu: &Cpu, address: Word) -> Word {
    let (words, map) = (cpu.words, &cpu.process().map);
    let offset = words.offset(address, map.heap.start.wrapping_neg());
    let slot = words.slice(offset, map.slot_size.ilog2(), map.blocks.ilog2() + 1);
    cpu.machine.bounds(slot).single().map_or(slot, |number| slot.like(number))
}

fn block_row(cpu: &Cpu, address: Word) -> Word {
    let row_size = 2 * u64::from(cpu.query.word_size());
    cpu.row(cpu.process().map.block_table(), slot(cpu, address), row_size)
}

fn liveness(cpu: &Cpu, row: Word) -> Word {
    cpu.words.offset(row, cpu.query.word_size().into())
}
