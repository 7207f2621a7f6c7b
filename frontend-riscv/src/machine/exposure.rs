//! The local variables whose address gets out of a function, in a proof about two of them.
//!
//! C leaves open where a variable lies. So the source may have it just where the target does, and
//! then both can keep it in the memory that they share with their callees. Its address is one
//! number to both, wherever it is passed or stored. The source's other locals move out of the way.

use std::ops::Range;

use binary::ranges::RangeSet;

/// How far down the frames of the source move.
pub const SOURCE_DEPTH: u64 = 1 << 18;

/// Each has a flag at the bottom of the stack.
pub const MAX_PLACEMENTS: u64 = 1 << 12;

#[derive(Clone, Default)]
pub struct Exposure {
    pub placements: Vec<Placement>,
    /// The part of the stack that is shared.
    pub ranges: RangeSet,
    /// How far below its usual place each side has its frames.
    pub depths: [u64; 2],
}

#[derive(Clone)]
pub struct Placement {
    pub local: Local,
    /// Where the target has it.
    pub range: Range<u64>,
    pub is_constant: bool,
}

/// A variable of the source in one call stack.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Local {
    pub call_sites: Vec<u64>,
    /// Where it would lie if nothing had moved.
    pub home: u64,
}

/// A way out for an address.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Channel {
    /// By the positions of the callee and of the argument.
    Argument(usize, usize),
    /// By the constant part of the address that it is stored at.
    Store(u64),
}

/// An address in the stack that leaves a function.
#[derive(Clone)]
pub struct Leak {
    pub channel: Channel,
    /// The calls that are under way, the outermost first, and last the store or the call itself.
    pub sites: Vec<u64>,
    pub address: u64,
    /// Only annotated code knows it.
    pub pointee: Option<Variable>,
    /// In an ELF file, what DWARF says that it may be meant for.
    pub reach: Range<u64>,
}

#[derive(Clone)]
pub struct Variable {
    pub local: Local,
    pub start: u64,
    pub size: u64,
    pub alignment: u64,
    pub is_constant: bool,
}

impl Exposure {
    /// The addresses in a variable that is shared, or just after one.
    pub fn closure(&self) -> RangeSet {
        self.ranges.ranges().map(|range| range.start..range.end + 1).collect()
    }
}
