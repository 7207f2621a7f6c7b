//! Weakens the guesses until every step keeps them (Houdini, by Flanagan and Leino), and then
//! checks that they make both sides end and call alike.

mod step;

use std::collections::{BTreeMap, BTreeSet};

use super::align::{Alignment, Snag};
use super::graph::{END, ENTRY, Pair, Product};
use super::guess::{Guess, Node};
use super::query::{Prover, Solution};
use super::trail::Run;
use super::valuation::Scene;
use crate::lessons::Gap;
use crate::solver::Halt;
use crate::words::Word;
use step::Step;

/// How many of the first and of the last meetings at a pair one run adds as samples.
const FIRST_SAMPLES: usize = 5;
const LAST_SAMPLES: usize = 2;
/// How many alignments with one leader are tried.
const MAX_CANDIDATES: usize = 3;
/// Guesses are made afresh from all samples, so they might not settle.
const MAX_COUNTEREXAMPLES: u64 = 400;

pub enum Verdict {
    /// With the invariant in words.
    Proved(Vec<String>),
    /// With where, and the gap if it is one.
    Stuck(String, Option<Gap>),
}

pub struct Induction<'a> {
    product: &'a Product<'a>,
    worth: &'a [Word],
    alignment: Alignment,
    nodes: BTreeMap<Pair, Node>,
    /// A pair without one is claimed never to be reached.
    guesses: BTreeMap<Pair, Guess>,
    counterexamples: u64,
}

impl<'a> Induction<'a> {
    /// One for each of the alignments that explain the most.
    pub fn candidates(
        product: &'a Product<'a>,
        worth: &'a [Word],
        runs: &[Run],
        leader: usize,
    ) -> Vec<Self> {
        let mut candidates = Vec::new();
        for alignment in
            Alignment::all(product, runs, leader).into_iter().take_while(|_| !product.is_late())
        {
            let guesses = BTreeMap::from([(
                [ENTRY; 2],
                Guess { claims: Vec::new(), spots: None, unexplained: 0 },
            )]);
            let mut induction = Self {
                product,
                worth,
                alignment,
                nodes: BTreeMap::new(),
                guesses,
                counterexamples: 0,
            };
            let pairs: BTreeSet<Pair> = runs.iter().flat_map(|run| induction.sample(run)).collect();
            pairs.into_iter().for_each(|pair| induction.guess(pair));
            candidates.push(induction);
        }
        candidates.sort_by_key(|induction| {
            let guesses = induction.guesses.values();
            let unrelated = guesses.clone().filter(|guess| guess.spots.is_none()).count();
            (unrelated, guesses.map(|guess| guess.unexplained).sum::<usize>())
        });
        candidates.truncate(MAX_CANDIDATES);
        candidates
    }

    pub fn run(mut self, prover: &mut Prover) -> Result<Verdict, Halt> {
        // The pairs that are nearest to the entry go first, as their states are the likeliest to be real.
        'pass: loop {
            let mut inductive_steps = Vec::new();
            for pair in self.guesses.keys().copied().collect::<Vec<_>>() {
                let step = Step::new(&self, pair);
                for &failure in &step.breaches {
                    let Some(solution) = prover.counterexample(failure)? else { continue };
                    if !self.learn(&step, solution) {
                        return Ok(Verdict::Stuck(
                            format!("they do not keep step from {}", self.name(pair)),
                            None,
                        ));
                    }
                    continue 'pass;
                }
                inductive_steps.push(step);
            }
            for step in inductive_steps {
                for (failure, gap) in
                    step.gaps.into_iter().chain(step.differences.into_iter().map(|it| (it, None)))
                {
                    if prover.may_fail(failure)? {
                        return Ok(Verdict::Stuck(
                            format!("nothing shows that they agree after {}", self.name(step.pair)),
                            gap,
                        ));
                    }
                }
            }
            return Ok(Verdict::Proved(self.invariant()));
        }
    }

    /// Takes in the run from a counterexample. Says whether that has changed anything.
    fn learn(&mut self, step: &Step, solution: Solution) -> bool {
        self.counterexamples += 1;
        let scene = Scene::new(self.counterexamples, self.product.memory, solution);
        let (run, before) =
            (Run::resumed(self.product, scene, step.pair, &step.images), self.alignment.clone());
        if let Some(Snag::Open(edge, moves)) = self.alignment.walk(self.product, &run).snag
            && edge.0 == step.pair
        {
            self.alignment.moves.extend(moves.first().map(|&first| (edge, first)));
        }
        let walk = self.alignment.walk(self.product, &run);
        let is_news = walk.meetings.get(1).is_some_and(|&positions| {
            let pair = [0, 1].map(|side| run.trails[side][positions[side]].station);
            let memories = self.product.stations(pair).map(|station| station.memory);
            let allows = |guess: &Guess| {
                guess.allows(self.product.words, memories, &mut run.valuation(positions))
            };
            pair[self.alignment.leader] != END && !self.guesses.get(&pair).is_some_and(allows)
        });
        self.sample(&run).into_iter().for_each(|pair| self.guess(pair));
        (is_news || self.alignment != before) && self.counterexamples < MAX_COUNTEREXAMPLES
    }

    /// Adds the states at which the sides meet after the start of `run`, and says where.
    fn sample(&mut self, run: &Run) -> BTreeSet<Pair> {
        let (product, mut meetings) = (self.product, BTreeMap::<Pair, Vec<[usize; 2]>>::new());
        for positions in self.alignment.walk(product, run).meetings.into_iter().skip(1) {
            let pair = [0, 1].map(|side| run.trails[side][positions[side]].station);
            meetings.entry(pair).or_default().push(positions);
        }
        let mut pairs = BTreeSet::new();
        for (pair, all) in
            meetings.into_iter().filter(|(pair, _)| pair[self.alignment.leader] != END)
        {
            let is_chosen = |&(index, _): &(usize, _)| {
                index < FIRST_SAMPLES || index + LAST_SAMPLES >= all.len() || index == all.len() / 2
            };
            for (_, &positions) in all.iter().enumerate().filter(is_chosen) {
                let mut valuation = run.valuation(positions);
                if valuation.holds(product.words, self.worth[pair[0]]) {
                    self.nodes
                        .entry(pair)
                        .or_insert_with(|| Node::new(product, pair))
                        .admit(product.words, valuation);
                    pairs.insert(pair);
                }
            }
        }
        pairs
    }

    fn guess(&mut self, pair: Pair) {
        self.guesses
            .extend(self.nodes.get_mut(&pair).map(|node| (pair, node.guess(self.product.words))));
    }

    fn name(&self, pair: Pair) -> String {
        match self.product.stations(pair).map(|station| &station.name) {
            [first, second] if first == second => first.clone(),
            [first, second] => format!("{first} and {second}"),
        }
    }

    fn invariant(&self) -> Vec<String> {
        let line = |(&pair, guess): (&Pair, &Guess)| {
            let mut shown = BTreeSet::new();
            let equations = guess.claims.iter().filter(|claim| {
                claim.solutions.iter().any(|&(variable, _)| shown.insert(variable))
            });
            let mut said: Vec<&str> = equations.filter_map(|claim| claim.text.as_deref()).collect();
            said.extend(
                guess
                    .spots
                    .as_ref()
                    .filter(|spots| spots.is_empty())
                    .map(|_| "the memories are equal"),
            );
            (!said.is_empty()).then(|| format!("{}: {}", self.name(pair), said.join(" && ")))
        };
        self.guesses.iter().filter_map(line).collect()
    }
}
