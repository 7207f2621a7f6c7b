//! Has the engine's Houdini weaken the guesses until every step keeps them, and then
//! checks that they make both sides end and call alike.

mod agreement;
mod step;

use std::collections::{BTreeMap, BTreeSet};

use btor2::word::{Environment, Valuation, Word};
use engine::Work;
use engine::invariants::{Assignment, Conjecture, Fixpoint, Prover, Violation, houdini};

use super::align::{Alignment, Misfit};
use super::graph::{END, ENTRY, Kind, Pair, Product};
use super::guess::{Guess, Node, Vocabulary};
use super::run::Run;
use crate::execute::refinement::{Incompleteness, Site};
use agreement::Flaw;
use step::{Failure, Station, Step};

/// How many of the first and of the last meetings at a pair one run adds as samples.
const FIRST_SAMPLES: usize = 5;
const LAST_SAMPLES: usize = 2;
/// How many alignments with one leader are tried.
const MAX_CANDIDATES: usize = 3;
/// Guesses are made afresh from all samples, so they might not settle.
const MAX_COUNTEREXAMPLES: u64 = 400;

pub enum Induced {
    /// With the invariant in words.
    Proved(Vec<String>),
    /// With where.
    Stuck(String, Option<Remedy>),
}

/// What may help a proof that is stuck.
pub enum Remedy {
    /// To let the index of this access leave its array.
    Escape(Site),
    /// To follow this static function, whose parameters the optimiser may have changed.
    Enter(String),
}

pub struct Induction<'a> {
    product: &'a Product<'a>,
    relevant: &'a [Word],
    alignment: Alignment,
    vocabulary: Vocabulary,
    nodes: BTreeMap<Pair, Node>,
    /// A pair without one is claimed never to be reached.
    guesses: BTreeMap<Pair, Guess>,
    /// The pairs at which the sides have been seen to meet, one after the other.
    links: BTreeSet<[Pair; 2]>,
    counterexamples: u64,
    /// Where the last of them has gone wrong.
    last_failure: Option<Pair>,
}

impl<'a> Induction<'a> {
    /// One for each of the alignments that explain the most.
    pub fn candidates(
        product: &'a Product<'a>,
        relevant: &'a [Word],
        runs: &[Run],
        leader: usize,
        vocabulary: Vocabulary,
    ) -> Vec<Self> {
        let mut candidates = Vec::new();
        for alignment in
            Alignment::all(product, runs, leader).into_iter().take_while(|_| !product.is_late())
        {
            let guesses = BTreeMap::from([(
                [ENTRY; 2],
                Guess { candidates: Vec::new(), spots: None, unexplained: 0 },
            )]);
            let mut induction = Self {
                product,
                relevant,
                alignment,
                vocabulary,
                nodes: BTreeMap::new(),
                guesses,
                links: BTreeSet::new(),
                last_failure: None,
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
        candidates.truncate(if vocabulary == Vocabulary::Arithmetic { MAX_CANDIDATES } else { 1 });
        candidates
    }

    pub fn run(mut self, prover: &mut Prover) -> Work<Induced> {
        let steps = match houdini(&mut self, prover)? {
            Fixpoint::Inductive(steps) => steps,
            Fixpoint::Stuck(step) => {
                let place = format!(
                    "they do not keep step from {}",
                    self.name(self.last_failure.unwrap_or(step.pair))
                );
                return Ok(Induced::Stuck(place, None));
            }
        };
        for Failure { pair, violation, flaw } in steps.into_iter().flat_map(|step| step.failures) {
            if prover.violation(&violation)?.is_some() {
                let cause = match flaw {
                    Flaw::Incomplete(Incompleteness::Escape(site)) => Some(Remedy::Escape(site)),
                    Flaw::Arguments(call) => match &self.product.graphs[0][call].kind {
                        Kind::Call(name) => Some(Remedy::Enter(name.clone())),
                        _ => None,
                    },
                    _ => None,
                };
                return Ok(Induced::Stuck(
                    format!("{} after {}", flaw.describe(self.product), self.name(pair)),
                    cause,
                ));
            }
        }
        Ok(Induced::Proved(self.invariant()))
    }

    /// Adds the states at which the sides meet after the start of `run`, and says where.
    fn sample(&mut self, run: &Run) -> BTreeSet<Pair> {
        let (product, mut meetings) = (self.product, BTreeMap::<Pair, Vec<[usize; 2]>>::new());
        for step in self.alignment.walk(product, run).meetings.windows(2) {
            let link = [step[0], step[1]].map(|positions| run.pair(positions));
            self.links.insert(link);
            meetings.entry(link[1]).or_default().push(step[1]);
        }
        meetings.retain(|&pair, _| self.needs_invariant(pair));
        let mut pairs = BTreeSet::new();
        for (pair, all) in meetings {
            let is_chosen = |&(index, _): &(usize, _)| {
                index < FIRST_SAMPLES || index + LAST_SAMPLES >= all.len() || index == all.len() / 2
            };
            for (_, &positions) in all.iter().enumerate().filter(is_chosen) {
                let mut valuation = run.valuation(positions);
                if valuation.holds(product.words, self.relevant[pair[0]]) {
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

    fn needs_invariant(&self, pair: Pair) -> bool {
        let leader = self.alignment.leader;
        pair[leader] != END && self.product.points(pair)[leader].rank.is_none()
    }

    fn guess(&mut self, pair: Pair) {
        self.guesses.extend(
            self.nodes
                .get_mut(&pair)
                .map(|node| (pair, node.guess(self.product.words, self.vocabulary))),
        );
    }

    fn name(&self, pair: Pair) -> String {
        match self.product.points(pair).map(|point| &point.name) {
            [first, second] if first == second => first.clone(),
            [first, second] => format!("{first} and {second}"),
        }
    }

    fn invariant(&self) -> Vec<String> {
        let line = |(&pair, guess): (&Pair, &Guess)| {
            let mut shown = BTreeSet::new();
            let equations = guess
                .candidates
                .iter()
                .filter(|it| it.solutions.iter().any(|&(variable, _)| shown.insert(variable)));
            let mut said: Vec<&str> = equations.filter_map(|it| it.text.as_deref()).collect();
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

impl Conjecture for Induction<'_> {
    type Step = Step;

    /// The pairs that are nearest to the entry go first, as their states are the likeliest to be real.
    fn consecution(&self, index: usize) -> Option<(Step, Vec<Violation>)> {
        let mut step = Step::new(self, *self.guesses.keys().nth(index)?);
        let breaches = std::mem::take(&mut step.breaches);
        Some((step, breaches))
    }

    /// Takes in the run from a counterexample. Says whether that has changed anything.
    fn weaken(&mut self, step: &Step, solution: Assignment) -> bool {
        self.counterexamples += 1;
        let environment = Environment::new(self.counterexamples, self.product.memory, solution);
        let mut valuation = Valuation::new(&environment, 0, []);
        let is_reached = |it: &&Station| valuation.holds(self.product.words, it.is_reached);
        let Some(Station { pair, images, .. }) = step.stations.iter().rfind(is_reached) else {
            return false;
        };
        self.last_failure = Some(*pair);
        tracing::trace!(invariant = ?self.invariant(), "a counterexample to induction from {}", self.name(*pair));
        let run = Run::resumed(self.product, environment, *pair, images);
        let before = (self.alignment.clone(), self.links.len());
        if let Some(Misfit::Open(edge, moves)) = self.alignment.walk(self.product, &run).misfit
            && edge.0 == *pair
        {
            self.alignment.moves.extend(moves.first().map(|&first| (edge, first)));
        }
        let walk = self.alignment.walk(self.product, &run);
        let is_news = walk.meetings.get(1).is_some_and(|&positions| {
            let pair = run.pair(positions);
            let memories = self.product.points(pair).map(|point| point.memory);
            let allows = |guess: &Guess| {
                guess.allows(self.product.words, memories, &mut run.valuation(positions))
            };
            self.needs_invariant(pair) && !self.guesses.get(&pair).is_some_and(allows)
        });
        self.sample(&run).into_iter().for_each(|pair| self.guess(pair));
        (is_news || self.alignment != before.0 || self.links.len() > before.1)
            && self.counterexamples < MAX_COUNTEREXAMPLES
    }
}
