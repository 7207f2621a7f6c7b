//! The allocator, as a table with a row for each slot of the heap.

use std::ops::Range;
use std::slice;

use crate::machine::{Cpu, Unmodelled};
use crate::process::{Allocation, Check, Entry, Fault};
use crate::ranges::extent;
use crate::words::Word;

/// What the table says of the slot that an address lies in.
struct Block {
    size: Word,
    is_live: Word,
    /// The distance of the address from the start of the block.
    offset: Word,
    row: Word,
}

impl Cpu<'_> {
    pub(super) fn allocate(&mut self, size: Word, kind: Allocation) -> Word {
        let (words, process) = (self.words, self.process());
        let (map, number) = (&process.map, self.book(Entry::Blocks, self.word(1)));
        self.give_up_if(
            words.not(words.less(number, self.word(map.blocks))),
            Unmodelled::HeapExhausted,
        );
        // What is too large for a slot on RV64 is too large for most machines.
        let mut fails = words.less(self.word(map.capacity()), size);
        if self.setting.xlen < 64 || kind == Allocation::Sure {
            self.give_up_if(std::mem::replace(&mut fails, Word::FALSE), Unmodelled::LargeBlock);
        }
        if process.scenario.malloc_may_fail && kind != Allocation::Sure {
            fails = words.or(fails, words.bit(self.chance(1), 0));
        }
        let fails = self.machine.bounds(fails).single().map_or(fails, |bit| fails.like(bit));
        let first_slot = if kind == Allocation::Zeroed { map.blocks } else { 0 };
        let first = map.heap.start + first_slot * map.slot_size + map.capacity();
        let start = self.row(first, words.slice(number, 0, map.blocks.ilog2()), map.slot_size);
        let row = self.block_row(start);
        self.poke(row, words.ite(fails, size.like(0), size));
        self.poke(self.liveness(row), words.zero_extend(words.not(fails), size.width()));
        words.ite(fails, start.like(0), start)
    }

    /// The size of the block at `address`, which has to be one that can be freed.
    pub(super) fn measure(&mut self, address: Word) -> Word {
        self.live_block(address).size
    }

    pub(super) fn release(&mut self, address: Word) {
        let row = self.live_block(address).row;
        self.poke(self.liveness(row), self.word(0));
    }

    fn live_block(&mut self, address: Word) -> Block {
        let (words, block) = (self.words, self.block(address));
        let fault = |cause| Fault::new(Check::InvalidFree, cause).with(address);
        let is_start = words.and(self.is_heap(address), words.is(block.offset, 0));
        self.fail_if(words.not(is_start), fault("a free of"));
        self.fail_if(words.not(block.is_live), fault("a second free of"));
        block
    }

    /// Whether the bytes lie in a heap block, and whether that is live.
    pub(super) fn block_access(&mut self, address: Word, size: u32) -> (Word, Word) {
        let (words, is_heap) = (self.words, self.is_heap(address));
        if is_heap == Word::FALSE {
            return (Word::FALSE, Word::FALSE);
        }
        let Block { size: length, is_live, offset, .. } = self.block(address);
        let ends = [0, size - 1].map(|at| words.less(words.offset(offset, at.into()), length));
        (words.and(is_heap, words.and(ends[0], ends[1])), is_live)
    }

    /// The most that the block can take up whose slot holds `address`.
    pub(super) fn block_around(&mut self, address: u64) -> Option<Range<u64>> {
        let map = &self.process().map;
        let block = map.heap.contains(&address).then(|| self.block(self.word(address)))?;
        let size = self.machine.bounds(block.size).unsigned().1.min(map.capacity());
        Some(extent(self.words.subtract(self.word(address), block.offset).number(), size))
    }

    fn is_heap(&self, address: Word) -> Word {
        self.touches(address, 1, slice::from_ref(&self.process().map.heap))
    }

    fn block(&mut self, address: Word) -> Block {
        let (words, map, size) = (self.words, &self.process().map, self.setting.word_size());
        let (row, slot) = (self.block_row(address), self.slot(address));
        let start = self.row(map.heap.start + map.capacity(), slot, map.slot_size);
        Block {
            size: self.peek(row, size),
            is_live: words.bit(self.peek(self.liveness(row), size), 0),
            offset: words.subtract(address, start),
            row,
        }
    }

    fn slot(&self, address: Word) -> Word {
        let (words, map) = (self.words, &self.process().map);
        let offset = words.offset(address, map.heap.start.wrapping_neg());
        let slot = words.slice(offset, map.slot_size.ilog2(), map.blocks.ilog2() + 1);
        self.machine.bounds(slot).single().map_or(slot, |number| slot.like(number))
    }

    fn block_row(&self, address: Word) -> Word {
        let row_size = 2 * u64::from(self.setting.word_size());
        self.row(self.process().map.block_table(), self.slot(address), row_size)
    }

    fn liveness(&self, row: Word) -> Word {
        self.words.offset(row, self.setting.word_size().into())
    }
}
