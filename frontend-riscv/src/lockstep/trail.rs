//! Runs on numbers, from station to station.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::graph::{END, ENTRY, Kind, Product};
use super::rehearsal::Rehearsal;
use super::valuation::{Datum, Scene, Valuation};
use crate::lessons::Gap;
use crate::words::{Substitution, Word, Words};

/// How many stations the first long runs may come to, so that the end of a long loop is seen, and
/// how many the others may.
const LONG_TRAIL: usize = 1100;
const LONG_TRAILS: usize = 1;
const SHORT_TRAIL: usize = 40;

#[derive(Clone)]
pub struct Visit {
    pub station: usize,
    pub state: Vec<(Word, Datum)>,
}

const START: [Visit; 2] = [const { Visit { station: ENTRY, state: Vec::new() } }; 2];

/// Both sides on one call.
pub struct Run {
    scene: Rc<Scene>,
    /// The stations of each side, up to its end or to where it was not followed further.
    pub trails: [Vec<Visit>; 2],
    pub gaps: [Option<Gap>; 2],
}

impl Run {
    pub fn rehearsed(product: &Product, rehearsal: &Rehearsal) -> Vec<Self> {
        let (words, mut runs) = (product.words, Vec::<Self>::new());
        for (seed, witness) in (0..).zip(&rehearsal.calls) {
            let mut given = FxHashMap::from_iter([(product.memory, Datum::from(&witness.memory))]);
            let [variable, known] =
                [&product.call, &witness.call].map(|call| call.registers.iter().chain(&call.stack));
            for (&word, value) in variable.zip(known) {
                // An argument is the extension of its variable.
                let variables = words.variables(&[word]).into_iter();
                given.extend(
                    variables.map(|it| (it, Datum::Bits(it.like(value.number()).number().into()))),
                );
            }
            let long = runs
                .iter()
                .filter(|run| run.trails.iter().any(|trail| trail.len() > SHORT_TRAIL + 1));
            let limit = if long.count() < LONG_TRAILS { LONG_TRAIL } else { SHORT_TRAIL };
            runs.push(Self::new(product, Scene::new(seed, product.memory, given), START, limit));
        }
        runs
    }

    pub fn entered(product: &Product, scene: Rc<Scene>) -> Self {
        Self::new(product, scene, START, SHORT_TRAIL)
    }

    /// The run from `pair`, where each variable has the value of its image in the `scene`.
    pub fn resumed(
        product: &Product,
        scene: Rc<Scene>,
        pair: [usize; 2],
        images: &Substitution,
    ) -> Self {
        let mut valuation = Valuation::new(&scene, 0, []);
        let start = [0, 1].map(|side| {
            let variables = product.graphs[side][pair[side]].variables.iter();
            let state = variables
                .map(|variable| (*variable, valuation.datum(product.words, images[variable])));
            Visit { station: pair[side], state: state.collect() }
        });
        Self::new(product, scene, start, SHORT_TRAIL / 2)
    }

    fn new(product: &Product, scene: Rc<Scene>, start: [Visit; 2], limit: usize) -> Self {
        let mut run = Self { scene, trails: start.map(|visit| vec![visit]), gaps: [None; 2] };
        (0..2).for_each(|side| run.extend(product, side, limit));
        run
    }

    fn extend(&mut self, product: &Product, side: usize, limit: usize) {
        let (words, graph, mut calls) = (product.words, &product.graphs[side], 0);
        for step in (0..limit).take_while(|_| !product.is_late()) {
            let Visit { station, state } = self.trails[side][step].clone();
            let mut valuation = Valuation::new(&self.scene, calls, state);
            let Some(exit) =
                graph[station].exits.iter().find(|exit| valuation.holds(words, exit.happens))
            else {
                let mut gaps = graph[station].gaps.iter();
                self.gaps[side] = gaps
                    .find(|&(_, &happens)| valuation.holds(words, happens))
                    .map(|(&gap, _)| gap);
                return;
            };
            let state = exit
                .values
                .iter()
                .map(|&(variable, value)| (variable, valuation.datum(words, value)));
            self.trails[side].push(Visit { station: exit.target, state: state.collect() });
            calls += usize::from(matches!(graph[exit.target].kind, Kind::Call(_)));
            if exit.target == END {
                return;
            }
        }
    }

    /// Whether `condition` holds whenever the first side is at `station`.
    pub fn keeps(&self, words: &Words, station: usize, condition: Word) -> bool {
        let mut visits =
            self.trails[0].iter().take(SHORT_TRAIL).filter(|visit| visit.station == station);
        visits.all(|visit| {
            Valuation::new(&self.scene, 0, visit.state.clone()).holds(words, condition)
        })
    }

    /// The state of both sides, at these positions in their trails.
    pub fn valuation(&self, positions: [usize; 2]) -> Valuation {
        let states =
            (0..2).flat_map(|side| self.trails[side][positions[side]].state.iter().cloned());
        Valuation::new(&self.scene, 0, states)
    }
}
