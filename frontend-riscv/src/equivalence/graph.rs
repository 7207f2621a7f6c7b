//! Each side as a graph. A cut point is a place where runs are cut, and an exit is all the ways from
//! one cut point to the next, as terms over the variables of the first.

mod build;
mod classes;
mod order;
mod skip;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use btor2::word::{Lifetime, Substitution, Word, Words};
use runtime::Budget;

use super::callees::Callee;
use crate::execute::refinement::{Incompleteness, Refinements};
use crate::execute::symbolic::PathAccess;
use crate::machine::{Access, Leak};
use crate::query::Query;
use crate::semantics::Call;
use skip::Given;
pub use skip::Passed;

/// The first two cut points of every graph.
pub const ENTRY: usize = 0;
pub const END: usize = 1;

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
    /// That of its call, if DWARF has it.
    pub line: Option<u64>,
    /// Present if it needs no invariant.
    pub rank: Option<usize>,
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
    /// Those of the source of which C has some stay apart.
    pub apart: Vec<engine::invariants::Access>,
}

pub struct Exit {
    pub target: usize,
    pub happens: Word,
    /// Each variable of the target with its value. That may depend on what a call gives.
    pub values: Vec<(Word, Word)>,
    /// Those of them that are only what a call gives.
    pub given: Vec<(Word, Word)>,
    /// At the end, what the two sides must agree on.
    pub seen: Vec<Word>,
    /// Present at a call.
    pub passed: Option<Passed>,
}

pub struct Product<'a> {
    pub words: &'a Words,
    pub query: &'a Query,
    pub call: Call<Word>,
    /// The memory at entry.
    pub memory: Word,
    /// What the latest call has left.
    given: Given,
    /// The same, with variables of their own, for each pair that needs no invariant.
    given_at: RefCell<BTreeMap<Pair, Substitution>>,
    /// Where each side lets out addresses in the stack.
    pub leaks: [Vec<Leak>; 2],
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

        let mut product = Self {
            words,
            query,
            call: Call::any(words, query),
            memory,
            given: Given::new(words, memory, query.xlen),
            given_at: RefCell::default(),
            leaks: Default::default(),
            cell: words.variable("cell".into(), query.xlen, Lifetime::Run),
            assumed: Word::TRUE,
            graphs: Default::default(),
            budget,
        };
        for side in 0..2 {
            (product.graphs[side], product.assumed, product.leaks[side]) =
                build::graph(&product, side, refinements, skipped, cutting)?;
        }
        Ok(product)
    }

    /// `value` with the variables of `pair` for what its call gives.
    pub fn given_at(&self, pair: Pair, value: Word) -> Word {
        let mut all = self.given_at.borrow_mut();
        let own = all.entry(pair).or_insert_with(|| {
            self.given
                .variables()
                .map(|it| (it, self.words.state_like(self.words.describe(it), it)))
                .collect()
        });
        self.words.substitute(value, own)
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

    /// Whether a side takes more than one step from the entry to the end.
    pub fn has_cycle(&self) -> bool {
        self.graphs.iter().flat_map(|graph| &graph[END + 1..]).any(|it| it.rank.is_none())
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
        let of_exits = self.exits.iter().flat_map(|exit| {
            exit.seen
                .iter()
                .copied()
                .chain(exit.passed.iter().flat_map(Passed::words))
                .chain([exit.happens])
        });
        of_exits
            .chain(self.incomplete.values().copied())
            .chain(self.apart.iter().flat_map(|it| [it.happens, it.start]))
    }
}
