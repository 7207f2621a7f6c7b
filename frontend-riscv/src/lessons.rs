//! What a model leaves out at first, and what replaying its counterexamples has taught.
//!
//! A model never guesses in silence. A constant that it has not spelt out is free, so there are
//! more runs than the program has. A run that it cannot follow sets a [`Gap`], so it is seen.

use std::collections::{BTreeMap, BTreeSet};

use crate::ranges::RangeSet;

/// An instruction of one side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    pub side: usize,
    pub address: u64,
}

/// Why a model stops following a run that has not ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    /// The interpreter would stop there too.
    Unmodelled,
    /// A loop or a recursion goes on for longer than it was unrolled.
    Exhausted,
    /// This access leaves the object that it was taken to stay in.
    Escape(Site),
    /// This jump goes to none of the targets that are known for it.
    Jump(Site),
    /// The program counter of layer 0 is at code that the model lacks.
    Stray,
}

#[derive(Default)]
pub struct Lessons {
    /// The bytes of the file that the model spells out even for an address that may be anything.
    pub spelt_out: RangeSet,
    /// Accesses that do leave their object.
    pub escaping: BTreeSet<Site>,
    pub jumps: BTreeMap<Site, BTreeSet<u64>>,
}

impl Lessons {
    pub fn targets(&self, site: Site) -> impl Iterator<Item = u64> {
        self.jumps.get(&site).into_iter().flatten().copied()
    }
}
