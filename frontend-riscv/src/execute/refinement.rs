//! The refinement state: what replaying counterexamples has added to the first, abstract model.
//!
//! A model never guesses in silence. A constant that it has not concretised is free, so there are
//! more runs than the program has. A run that it cannot follow sets an [`Incompleteness`], which
//! fails the property `unmodelled`.

use std::collections::{BTreeMap, BTreeSet};

use std::sync::Arc;

use binary::ranges::RangeSet;

use crate::machine::{Exposure, Unmodelled};

/// An instruction of one side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    pub side: usize,
    pub address: u64,
}

/// Why a model stops following a run that has not ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Incompleteness {
    /// The interpreter would stop there too.
    Unmodelled,
    /// The model does follow the run, but what it finds from here on is no proof.
    Doubt(Site, Unmodelled),
    /// A loop or a recursion goes on for longer than it was unrolled.
    Exhausted,
    /// This access leaves the object that it was taken to stay in.
    Escape(Site),
    /// This jump goes to none of the targets that are known for it.
    Jump(Site),
    /// The program counter of layer 0 is at code that the model lacks.
    Stray,
}

#[derive(Clone, Default)]
pub struct Refinements {
    /// The bytes of the file that the model concretises even for an address that may be anything.
    pub concretised: RangeSet,
    /// Accesses that do leave their object.
    pub escaping: BTreeSet<Site>,
    pub jumps: BTreeMap<Site, BTreeSet<u64>>,
    /// Present in a proof on the product program.
    pub exposure: Option<Arc<Exposure>>,
}

impl Refinements {
    pub fn targets(&self, site: Site) -> impl Iterator<Item = u64> {
        self.jumps.get(&site).into_iter().flatten().copied()
    }
}
