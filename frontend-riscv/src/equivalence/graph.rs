//! Each side as a graph. A cut point is a place where runs are cut, and an exit is all the ways from
//! one cut point to the next, as terms over the variables of the first.

mod build;
mod skip;

use std::collections::{BTreeMap, BTreeSet};

use binary::isa::Register;
use btor2::word::{Lifetime, Word, Words};
use runtime::Budget;

use super::callees::Callee;
use crate::execute::refinement::{Incompleteness, Refinements};
use crate::execute::symbolic::PathAccess;
use crate::machine::Access;
use crate::query::Query;
use crate::semantics::Call;

/// The first two cut points of every graph.
pub const ENTRY: usize = 0;
pub const END: usize = 1;

/// A callee also makes choices, and as many on both sides.
const RESULTS: [Register; 5] =
    [Register::A0, Register::A1, Register::FA0, Register::FA1, Register::CHOICES];

/// A cut point of each side.
pub type Pair = [usize; 2];

/// Which loops are cut: those that take more than so many rounds, counted as in
/// [`Limits`](crate::execute::symbolic::Limits).
#[derive(Clone, Copy)]
pub struct Cutting {
    pub rounds: u64,
    pub sure_rounds_per_round: u64,
}

pub enum Setback {
    /// This function cannot be skipped.
    Enter(String),
    Refused(String),
}

#[derive(Clone, PartialEq, Eq)]
pub enum Kind {
    Entry,
    End,
    Loop,
    /// Just after a call of this function.
    Call(String),
}

pub struct CutPoint {
    pub kind: Kind,
    pub name: String,
    /// Those that are live. Whatever else its terms depend on never changes.
    pub variables: Vec<Word>,
    /// All that the caller can see: one of the variables, or an array that never changes.
    pub memory: Word,
    pub exits: Vec<Exit>,
    /// A run that takes no exit and is not incomplete is excused, or is one that no caller may start.
    pub incomplete: BTreeMap<Incompleteness, Word>,
    /// What the program asks and touches on the way to the exits.
    pub branches: Vec<Word>,
    pub accesses: Vec<PathAccess>,
}

pub struct Exit {
    pub target: usize,
    pub happens: Word,
    /// Each variable of the target with its value. That may depend on what a call gives.
    pub values: Vec<(Word, Word)>,
    /// At the end or a call, what the two sides must agree on.
    pub seen: Vec<Word>,
    /// At a call, the memory that the callee gets.
    pub passed: Option<Word>,
}

pub struct Product<'a> {
    pub words: &'a Words,
    pub query: &'a Query,
    pub call: Call<Word>,
    /// The memory at entry, and after the latest call.
    pub memory: Word,
    later_memory: Word,
    /// What the latest call has left in the registers for results.
    results: [Word; RESULTS.len()],
    /// Two memories are equal if they agree at this address, which no claim speaks of.
    pub cell: Word,
    pub assumed: Word,
    pub graphs: [Vec<CutPoint>; 2],
    budget: &'a Budget,
}

impl<'a> Product<'a> {
    pub fn new(
        words: &'a Words,
        query: &'a Query,
        refinements: &Refinements,
        skipped: &[&Callee],
        cutting: Cutting,
        budget: &'a Budget,
    ) -> Result<Self, Setback> {
        let memory = words.byte_array("memory".into(), query.xlen);
        let result = |register: Register| {
            words.variable(format!("result.{register}"), register.width(query.xlen), Lifetime::Step)
        };
        let mut product = Self {
            words,
            query,
            call: Call::any(words, query),
            memory,
            later_memory: words.state_like("later_memory".into(), memory),
            results: RESULTS.map(result),
            cell: words.variable("cell".into(), query.xlen, Lifetime::Run),
            assumed: Word::TRUE,
            graphs: Default::default(),
            budget,
        };
        for side in 0..2 {
            (product.graphs[side], product.assumed) =
                build::graph(&product, side, refinements, skipped, cutting)?;
        }
        Ok(product)
    }

    /// Charges one round of guessing, and says whether the task has to stop.
    pub fn is_late(&self) -> bool {
        const TICKS: usize = 2000;
        self.budget.spend(TICKS).is_err()
    }

    pub fn points(&self, pair: Pair) -> [&CutPoint; 2] {
        [0, 1].map(|side| &self.graphs[side][pair[side]])
    }

    pub fn point_names(&self) -> Vec<String> {
        self.graphs.iter().flatten().map(|point| point.name.clone()).collect()
    }

    /// Whether both sides go from the entry to the end in one step.
    pub fn is_straight(&self) -> bool {
        self.graphs.iter().all(|graph| graph.len() == END + 1)
    }

    /// The functions that are skipped somewhere.
    pub fn called(&self) -> BTreeSet<&str> {
        self.graphs
            .iter()
            .flatten()
            .filter_map(
                |point| if let Kind::Call(name) = &point.kind { Some(&name[..]) } else { None },
            )
            .collect()
    }
}

impl CutPoint {
    pub fn stores(&self) -> impl Iterator<Item = Access> {
        self.accesses.iter().filter(|made| made.stored.is_some()).map(|made| made.access)
    }

    /// Every term of a step from here.
    pub fn roots(&self) -> impl Iterator<Item = Word> {
        let values = self.exits.iter().flat_map(|exit| exit.values.iter().map(|&(_, value)| value));
        self.demands().chain(values)
    }

    /// Those that matter whatever comes after the step.
    fn demands(&self) -> impl Iterator<Item = Word> {
        let of_exits = self
            .exits
            .iter()
            .flat_map(|exit| exit.seen.iter().copied().chain(exit.passed).chain([exit.happens]));
        of_exits.chain(self.incomplete.values().copied())
    }
}
