//! Each frame's blocked states as one diagram.
//!
//! It knows when several lemmas block a cube together, which no look at single lemmas can. A frame
//! that outgrows the node limit is left to its lemmas, and so are all once the diagrams cost too much.

use std::ops::{Range, RangeInclusive};

use bvdd::{Bit, Diagram};
use runtime::{Budget, Stop, Work};

use crate::engines::reach::{Collector, Forest, Packer, bit_at, cube};
use crate::solver::aig::Lit;

const NODE_LIMIT: usize = 50_000;
/// The diagrams may take one tick in so many, and this many more for each query that they save.
const TICKS_PER_OWN_TICK: u64 = 50;
const SAVED_QUERY_TICKS: u64 = 5_000;
const ADVANCE_TICKS: u64 = 200_000;

pub struct Diagrams {
    forest: Forest,
    collector: Collector,
    /// By atom.
    bits: Vec<Bit>,
    /// By frame, unless it has fallen back to its lemmas.
    blocked: Vec<Option<Diagram>>,
    budget: Budget,
    started: u64,
    spent: u64,
    saved_queries: u64,
}

impl Diagrams {
    /// `bytes` are runs of at most 8 atoms that belong together, and cover all from 1 on.
    pub fn new(bytes: &[Range<usize>], budget: &Budget) -> Option<Self> {
        let mut packer = Packer::default();
        let places: Vec<usize> =
            [0].into_iter().chain(bytes.iter().flat_map(|byte| packer.take(byte.len()))).collect();
        (!bytes.is_empty() && packer.fits()).then(|| Self {
            forest: Forest::with_meter(NODE_LIMIT, budget.clone()),
            collector: Collector::default(),
            bits: places.into_iter().map(bit_at).collect(),
            blocked: vec![None],
            budget: budget.clone(),
            started: budget.spent(),
            spent: 0,
            saved_queries: 0,
        })
    }

    /// Adds a frame without lemmas.
    pub fn push(&mut self) {
        self.blocked.push(Some(Diagram::EMPTY));
    }

    pub fn is_worth_keeping(&self) -> bool {
        let share = (self.budget.spent() - self.started) / TICKS_PER_OWN_TICK;
        self.spent <= ADVANCE_TICKS + share + SAVED_QUERY_TICKS * self.saved_queries
    }

    pub fn block(&mut self, literals: &[Lit], frames: RangeInclusive<usize>) -> Work<()> {
        let set = self.set_of(literals)?;
        for frame in frames.rev() {
            let Some((blocked, set)) = self.blocked[frame].zip(set) else {
                self.blocked[frame] = None;
                continue;
            };
            self.blocked[frame] = self.within_limit(|forest| Ok(forest.or(blocked, set)?))?;
        }
        self.collector.tidy(&mut self.forest, self.blocked.iter().flatten().copied());
        Ok(())
    }

    /// The last frame, from `frame` on, that is known to block all of a cube.
    pub fn blocked_until(&mut self, frame: usize, literals: &[Lit]) -> Work<Option<usize>> {
        let Some(set) = self.set_of(literals)? else { return Ok(None) };
        let mut until = None;
        for frame in frame..self.blocked.len() {
            let Some(blocked) = self.blocked[frame] else { continue };
            if self.within_limit(|forest| Ok(forest.is_subset(set, blocked)?))? != Some(true) {
                break;
            }
            until = Some(frame);
        }
        self.saved_queries += u64::from(until.is_some());
        Ok(until)
    }

    /// Whether `frame` is known to block the same states as the next.
    pub fn is_fixpoint(&self, frame: usize) -> bool {
        self.blocked[frame].is_some() && self.blocked[frame] == self.blocked[frame + 1]
    }

    fn set_of(&mut self, literals: &[Lit]) -> Work<Option<Diagram>> {
        let values = literals.iter().map(|lit| (self.bits[lit.var().index()], !lit.is_negated()));
        let values: Vec<(Bit, bool)> = values.collect();
        self.within_limit(|forest| cube(forest, values))
    }

    fn within_limit<T>(
        &mut self,
        operation: impl FnOnce(&mut Forest) -> Work<T>,
    ) -> Work<Option<T>> {
        let before = self.budget.spent();
        let result = operation(&mut self.forest);
        self.spent += self.budget.spent() - before;
        match result {
            Err(Stop::Declined(_)) => Ok(None),
            result => result.map(Some),
        }
    }
}
