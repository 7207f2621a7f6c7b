//! Each side as a graph. A station is a place where runs are cut, and an exit is all the ways from
//! one station to the next, as terms over the variables of the first.

mod build;
mod skip;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use super::callees::Callee;
use crate::isa::Register;
use crate::lessons::{Gap, Lessons};
use crate::machine::{Access, Call};
use crate::setting::Setting;
use crate::symbolic::Touch;
use crate::words::{Lifetime, Word, Words};

/// The first two stations of every graph.
pub const ENTRY: usize = 0;
pub const END: usize = 1;

const RESULTS: [Register; 4] = [Register::A0, Register::A1, Register::FA0, Register::FA1];

/// A station of each side.
pub type Pair = [usize; 2];

/// Which loops are cut: those that take more than so many rounds, counted as in
/// [`Limits`](crate::symbolic::Limits).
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

pub struct Station {
    pub kind: Kind,
    pub name: String,
    /// Those that are live. Whatever else its terms depend on never changes.
    pub variables: Vec<Word>,
    /// All that the caller can see: one of the variables, or an array that never changes.
    pub memory: Word,
    pub exits: Vec<Exit>,
    /// A run that takes no exit and meets no gap is excused, or is one that no caller may start.
    pub gaps: BTreeMap<Gap, Word>,
    /// What the program asks and touches on the way to the exits.
    pub branches: Vec<Word>,
    pub touches: Vec<Touch>,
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
    pub setting: &'a Setting<'a>,
    pub call: Call<Word>,
    /// The memory at entry, and after the latest call.
    pub memory: Word,
    later_memory: Word,
    /// What the latest call has left in the registers for results.
    results: [Word; RESULTS.len()],
    /// Two memories are equal if they agree at this address, which no claim speaks of.
    pub cell: Word,
    pub assumed: Word,
    pub graphs: [Vec<Station>; 2],
    deadline: Option<Instant>,
}

impl<'a> Product<'a> {
    pub fn new(
        words: &'a Words,
        setting: &'a Setting<'a>,
        lessons: &Lessons,
        skipped: &[&Callee],
        cutting: Cutting,
        deadline: Option<Instant>,
    ) -> Result<Self, Setback> {
        let memory = words.byte_array("memory".into(), setting.xlen);
        let result = |register: Register| {
            words.variable(
                format!("result.{register}"),
                register.width(setting.xlen),
                Lifetime::Step,
            )
        };
        let mut product = Self {
            words,
            setting,
            call: Call::any(words, setting),
            memory,
            later_memory: words.state_like("later_memory".into(), memory),
            results: RESULTS.map(result),
            cell: words.variable("cell".into(), setting.xlen, Lifetime::Run),
            assumed: Word::TRUE,
            graphs: Default::default(),
            deadline,
        };
        for side in 0..2 {
            (product.graphs[side], product.assumed) =
                build::graph(&product, side, lessons, skipped, cutting)?;
        }
        Ok(product)
    }

    /// Whether guessing should stop, as there is no time to check it.
    pub fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    pub fn stations(&self, pair: Pair) -> [&Station; 2] {
        [0, 1].map(|side| &self.graphs[side][pair[side]])
    }

    pub fn station_names(&self) -> Vec<String> {
        self.graphs.iter().flatten().map(|station| station.name.clone()).collect()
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
                |station| if let Kind::Call(name) = &station.kind { Some(&name[..]) } else { None },
            )
            .collect()
    }
}

impl Station {
    pub fn stores(&self) -> impl Iterator<Item = Access> {
        self.touches.iter().filter(|touch| touch.stored.is_some()).map(|touch| touch.access)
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
        of_exits.chain(self.gaps.values().copied())
    }
}
