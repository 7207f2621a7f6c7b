//! Runs on numbers, from cut point to cut point.

use std::rc::Rc;

use btor2::word::{Datum, Environment, Substitution, Valuation, Word, Words};
use engine::invariants::Access;
use rustc_hash::FxHashMap;

use super::graph::{END, ENTRY, Kind, Pair, Product};
use crate::execute::random::RandomTests;
use crate::execute::refinement::Incompleteness;

/// How many cut points the first long runs may come to, so that the end of a long loop is seen, and
/// how many the others may.
const LONG_TRACE: usize = 1100;
const LONG_TRACES: usize = 1;
const SHORT_TRACE: usize = 40;

#[derive(Clone)]
pub struct Visit {
    pub point: usize,
    pub state: Vec<(Word, Datum)>,
}

const START: [Visit; 2] = [const { Visit { point: ENTRY, state: Vec::new() } }; 2];

/// Both sides on one call.
pub struct Run {
    environment: Rc<Environment>,
    /// The cut points of each side, up to its end or to where it was not followed further.
    pub traces: [Vec<Visit>; 2],
    pub incomplete: [Option<Incompleteness>; 2],
}

impl Run {
    pub fn of_tests(product: &Product, tests: &RandomTests) -> Vec<Self> {
        let (words, mut runs) = (product.words, Vec::<Self>::new());
        for (seed, witness) in (0..).zip(&tests.calls) {
            let mut given = FxHashMap::from_iter([(product.memory, Datum::from(&witness.memory))]);
            let [variable, known] =
                [&product.call, &witness.call].map(|call| call.registers.iter().chain(&call.stack));
            for (&word, value) in variable.zip(known) {
                // An argument is the extension of its variable.
                let variables = words.variables(&[word]).into_iter();
                given.extend(variables.map(|it| (it, it.like(value.number()).into())));
            }
            let long = runs
                .iter()
                .filter(|run| run.traces.iter().any(|trace| trace.len() > SHORT_TRACE + 1));
            let limit = if long.count() < LONG_TRACES { LONG_TRACE } else { SHORT_TRACE };
            runs.push(Self::new(
                product,
                Environment::new(seed, product.memory, given),
                START,
                limit,
            ));
        }
        runs
    }

    pub fn entered(product: &Product, environment: Rc<Environment>) -> Self {
        Self::new(product, environment, START, SHORT_TRACE)
    }

    /// The run from `pair`, where each variable has the value of its image in the `environment`.
    pub fn resumed(
        product: &Product,
        environment: Rc<Environment>,
        pair: [usize; 2],
        images: &Substitution,
    ) -> Self {
        let mut valuation = Valuation::new(&environment, 0, []);
        let start = [0, 1].map(|side| {
            let variables = product.graphs[side][pair[side]].variables.iter();
            let state = variables
                .map(|variable| (*variable, valuation.datum(product.words, images[variable])));
            Visit { point: pair[side], state: state.collect() }
        });
        Self::new(product, environment, start, SHORT_TRACE / 2)
    }

    fn new(
        product: &Product,
        environment: Rc<Environment>,
        start: [Visit; 2],
        limit: usize,
    ) -> Self {
        let mut run =
            Self { environment, traces: start.map(|visit| vec![visit]), incomplete: [None; 2] };
        (0..2).for_each(|side| run.extend(product, side, limit));
        run
    }

    fn extend(&mut self, product: &Product, side: usize, limit: usize) {
        let (words, graph, mut calls) = (product.words, &product.graphs[side], 0);
        for step in (0..limit).take_while(|_| !product.is_late()) {
            let Visit { point, state } = self.traces[side][step].clone();
            let mut valuation = Valuation::new(&self.environment, calls, state);
            if !Access::broken_rules(words, &graph[point].apart, &mut valuation).is_empty() {
                return;
            }
            let Some(exit) =
                graph[point].exits.iter().find(|exit| valuation.holds(words, exit.happens))
            else {
                let mut incomplete = graph[point].incomplete.iter();
                self.incomplete[side] = incomplete
                    .find(|&(_, &happens)| valuation.holds(words, happens))
                    .map(|(&cause, _)| cause);
                return;
            };
            let state = exit
                .values
                .iter()
                .map(|&(variable, value)| (variable, valuation.datum(words, value)));
            self.traces[side].push(Visit { point: exit.target, state: state.collect() });
            calls += usize::from(matches!(graph[exit.target].kind, Kind::Call(_)));
            if exit.target == END {
                return;
            }
        }
    }

    /// Whether `condition` holds whenever the first side is at `point`.
    pub fn keeps(&self, words: &Words, point: usize, condition: Word) -> bool {
        let mut visits =
            self.traces[0].iter().take(SHORT_TRACE).filter(|visit| visit.point == point);
        visits.all(|visit| {
            Valuation::new(&self.environment, 0, visit.state.clone()).holds(words, condition)
        })
    }

    pub fn pair(&self, positions: [usize; 2]) -> Pair {
        [0, 1].map(|side| self.traces[side][positions[side]].point)
    }

    /// The state of both sides, at these positions in their traces.
    pub fn valuation(&self, positions: [usize; 2]) -> Valuation {
        let states =
            (0..2).flat_map(|side| self.traces[side][positions[side]].state.iter().cloned());
        Valuation::new(&self.environment, 0, states)
    }
}
