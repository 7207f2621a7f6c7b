//! Where a process keeps what is neither its file nor its stack.
//!
//! Each heap block has a slot of its own, far from the next, and no slot is used twice. So an
//! address tells which block it was meant for, even after that is freed.

use std::ops::Range;

use binary::ranges::extent;

/// The sanitizer's byte for `address` is at `SHADOW_OFFSET + address / 8`. RV64 only.
pub const SHADOW_OFFSET: u64 = 1 << 54;

/// How many slots an input stream, and each part after the heap, takes.
const PART_SLOTS: u64 = 16;

pub struct Map {
    pub slot_size: u64,
    /// How many blocks a run can allocate.
    pub blocks: u64,
    /// The bytes that the program gets as its input, in the order in which it asks for them.
    pub input: Range<u64>,
    /// The same for what the system decides, such as the length of a file.
    pub havoc: Range<u64>,
    /// First the slots whose bytes are free, and then as many that start with zeros.
    pub heap: Range<u64>,
    /// What `brk` hands out.
    pub data: Range<u64>,
    /// All that starts with zeros.
    pub cleared: Range<u64>,
    counters: u64,
    word_size: u64,
}

/// A word that the intrinsics keep count in.
#[derive(Clone, Copy)]
pub enum Counter {
    InputUsed,
    HavocUsed,
    StdinUsed,
    Blocks,
    DataSize,
    Files,
    Marks,
}

impl Map {
    /// The address that it would like, and its size.
    pub fn room(xlen: u32) -> (u64, u64) {
        let whole = Self::new(xlen, if xlen == 64 { 1 << 52 } else { 1 << 30 });
        (whole.input.start, whole.cleared.end - whole.input.start)
    }

    pub fn new(xlen: u32, start: u64) -> Self {
        // On RV64 no 32-bit index leaves the slot of its block.
        let (slot_size, blocks) = if xlen == 64 { (1 << 36, 1 << 16) } else { (1 << 20, 1 << 8) };
        let part = PART_SLOTS * slot_size;
        let heap = extent(start + 3 * part, 2 * blocks * slot_size);
        let end = if xlen == 64 { SHADOW_OFFSET + part } else { 0 }.max(heap.end + 2 * part);
        Self {
            slot_size,
            blocks,
            input: extent(start, part),
            havoc: extent(start + 2 * part, part / 2),
            data: extent(heap.end, part),
            cleared: heap.start + blocks * slot_size..end,
            counters: heap.end + part,
            heap,
            word_size: (xlen / 8).into(),
        }
    }

    /// The most bytes of a block, which is also how far into its slot it starts.
    pub fn capacity(&self) -> u64 {
        self.slot_size / 2
    }

    pub fn counter(&self, counter: Counter) -> u64 {
        self.counters + counter as u64 * self.word_size
    }

    /// Two words for each slot: the size of its block, and whether that is live.
    pub fn block_table(&self) -> u64 {
        self.counters + self.slot_size
    }

    /// A word for each 16 bytes of the stack: the token of a live `setjmp` that had its `sp` there.
    pub fn mark_table(&self) -> u64 {
        self.counters + 2 * self.slot_size
    }
}
