//! Where a process keeps what is neither its file nor its stack.

use std::ops::Range;

use binary::ranges::extent;

/// How many slots of the heap one part of the map is as large as.
const PART_SLOTS: u64 = 16;
/// The words of a block's row in the table of locks.
pub const ROW_WORDS: u64 = 8;
/// The room for one string of the command line or the environment.
pub const TEXT_SLOT: u64 = 1 << 18;
/// The stack has room for no more, and so the table of locks.
pub const MAX_STACK_SIZE: u64 = 16 << 20;
/// A larger variable that is not set is moved off the stack.
pub const MAX_LOCAL_IN_PLACE: u64 = 256;

pub struct Map {
    pub slot_size: u64,
    /// How many blocks a run can allocate.
    pub blocks: u64,
    /// The bytes that the program gets as its input, in the order in which it asks for them.
    pub input: Range<u64>,
    /// The strings of `argv`, of `envp` and of `getenv`.
    pub texts: Range<u64>,
    pub large_locals: Range<u64>,
    /// First the slots whose bytes are free, and then as many that start with zeros.
    pub heap: Range<u64>,
    /// The addresses that blocks have if they are placed freely.
    pub placed: Range<u64>,
    /// What `brk` hands out.
    pub data: Range<u64>,
    pub vectors: Range<u64>,
    /// A row for each block, and then a word for each byte of the stack and for each 16 bytes.
    pub locks: Range<u64>,
    /// All that starts with zeros.
    pub cleared: Range<u64>,
    /// All that only rotor's own code reads and writes.
    pub records: Range<u64>,
    word_size: u64,
}

/// A word that the intrinsics keep count in.
#[derive(Clone, Copy)]
pub enum Counter {
    InputUsed,
    StdinUsed,
    Blocks,
    DataSize,
    Files,
    /// What the arrays of variable length take of the stack.
    VariableRoom,
    LargeLocals,
    /// Whether the last function to return has given no value.
    LacksResult,
    /// One less than the seed of `rand`, where its sequence starts, and how much of that is used.
    Seed,
    Sequence,
    SequenceUsed,
    /// How many names `getenv` was asked for.
    Variables,
    /// A Bloom filter of the variables whose address the program has looked at as a number.
    Inspected,
    /// Whether code was written since the last `fence.i`.
    UnfencedCode,
    /// That of a program whose library has none that rotor can find.
    Errno,
}

impl Map {
    /// The address that it would like, and its size.
    pub fn room(xlen: u32) -> (u64, u64) {
        let whole = Self::new(xlen, if xlen == 64 { 1 << 52 } else { 1 << 30 });
        (whole.input.start, whole.cleared.end - whole.input.start)
    }

    pub fn new(xlen: u32, start: u64) -> Self {
        let (slot_size, blocks) = if xlen == 64 { (1 << 36, 1 << 16) } else { (1 << 20, 1 << 8) };
        let (part, mut next) = (PART_SLOTS * slot_size, start);
        let mut take = |size: u64| {
            next += size;
            extent(next - size, size)
        };
        // Input may be read on past the end of its stream.
        let (input, _) = (take(part), take(part));
        let (texts, large_locals) = (take(3 * part), take(8 * part));
        let (heap, data, vectors) = (take(2 * blocks * slot_size), take(part), take(part / 2));
        let (counters, locks) = (take(part / 2), take(8 * part));
        Self {
            slot_size,
            blocks,
            input,
            texts,
            large_locals,
            // Programs keep tags in the bits above the 47 that Linux uses.
            placed: if xlen == 64 { 1 << 40..1 << 47 } else { heap.clone() },
            data,
            vectors,
            cleared: heap.start + blocks * slot_size..locks.end,
            records: counters.start..locks.end,
            heap,
            locks,
            word_size: (xlen / 8).into(),
        }
    }

    /// The input stream with the room after it.
    pub fn inputs(&self) -> Range<u64> {
        self.input.start..self.texts.start
    }

    /// Where a number is taken for a pointer that has lost its object, and not for a device.
    /// On RV32 devices lie all over the map, so only the places of blocks count.
    pub fn without_devices(&self) -> Vec<Range<u64>> {
        if self.word_size == 8 {
            return vec![self.input.start..self.cleared.end, self.placed.clone()];
        }
        let slots = self.heap.clone().step_by(self.slot_size as usize);
        let blocks = slots.map(|slot| extent(slot + self.capacity(), self.capacity()));
        blocks.chain([self.data.clone()]).collect()
    }

    /// The most bytes of a block, which is also how far into its slot it starts.
    pub fn capacity(&self) -> u64 {
        self.slot_size / 2
    }

    /// No object but one of the file has more bytes.
    pub fn largest_object(&self) -> u64 {
        self.capacity().max(MAX_STACK_SIZE)
    }

    pub fn counter(&self, counter: Counter) -> u64 {
        self.records.start + counter as u64 * self.word_size
    }

    /// The hash of each name that `getenv` was asked for.
    pub fn variable_names(&self) -> u64 {
        self.records.start + self.slot_size
    }

    /// The registers of the code that each open interrupt has come to.
    pub fn interrupted_registers(&self) -> u64 {
        self.records.start + 2 * self.slot_size
    }

    /// Where the locks of the stack start in their table.
    pub fn local_locks(&self) -> u64 {
        2 * self.blocks * ROW_WORDS * self.word_size
    }

    pub fn mark_locks(&self) -> u64 {
        self.local_locks() + (MAX_STACK_SIZE + self.slot_size.min(MAX_STACK_SIZE)) * self.word_size
    }
}
