//! Finds the strongest inductive invariant that some templates can say, for a system with locations.
//!
//! Random runs give states, a summary for each location holds what its states have in common, and
//! Houdini grows the summaries. Equations are tried alone first: they are quick to check, and often
//! enough.

use std::collections::{BTreeMap, BTreeSet};

use btor2::word::{Datum, Environment, Substitution, Valuation, Word, Words};
use fastrand::Rng;
use runtime::{Stop, Work, tunable};

use super::candidate::{Candidate, solve_equations};
use super::houdini::{Conjecture, Fixpoint, houdini};
use super::prover::{Assignment, Prover, Violation};
use super::summary::{Form, Summary, Templates};
use crate::context::Context;

tunable! {
    /// The random runs before the first query. These refute most coincidences in milliseconds.
    RUNS: "invariants.runs" = 32, 0..=10_000;
    /// The states that a random run, or one from a counterexample to induction, contributes.
    STEPS_PER_RUN: "invariants.steps-per-run" = 20, 2..=10_000;
}
/// How many branches of a step an equation is split over.
const MAX_SPLITS: u32 = 6;

/// A transition system over words. A variable that is no latch keeps its value.
pub struct WordSystem<'a> {
    /// The maker of all its words.
    pub words: &'a Words,
    /// The variables that change.
    pub latches: Vec<Latch>,
    /// The latches whose values say at which location it is. Each starts at zero.
    pub counters: Vec<Word>,
    /// What holds of the variables that keep their values.
    pub assumed: Word,
    /// What the invariant is to rule out.
    pub bad: Word,
}

/// A variable that changes.
#[derive(Clone, Copy)]
pub struct Latch {
    /// The variable.
    pub state: Word,
    /// The number that it starts at, if it is not free.
    pub init: Option<Word>,
    /// Its value one step later.
    pub next: Word,
}

/// An invariant, as conditions that let a model check it along with its property.
pub struct Invariant {
    /// Whether it holds.
    pub holds: Word,
    /// Where it holds: whether it will not at the next step.
    pub breaks: Word,
    /// One line for each location.
    pub text: Vec<String>,
    /// For each location, whether the system is there, and what is then known of its variables.
    locations: Vec<(Word, Substitution)>,
}

#[derive(Clone)]
struct Search<'a> {
    system: &'a WordSystem<'a>,
    templates: &'a dyn Fn(&[u64]) -> Templates,
    /// By the values of the counters. A location without one is claimed never to be reached.
    summaries: BTreeMap<Vec<u64>, Summary>,
    form: Form,
}

/// The invariant, and whether it rules out the bad states by itself. `templates` says what may be
/// claimed where the counters have some values. Nothing is claimed at the initial location.
pub fn infer(
    system: &WordSystem,
    templates: &dyn Fn(&[u64]) -> Templates,
    context: &Context,
) -> Work<(Invariant, bool)> {
    let initial = (vec![0; system.counters.len()], Summary::new(Templates::default()));
    let mut sampled =
        Search { system, templates, summaries: [initial].into(), form: Form::Equations };
    let (words, mut random) = (system.words, Rng::with_seed(context.options().seed));
    let roots = system.latches.iter().flat_map(|latch| [latch.state, latch.next]);
    let variables = words.variables(&Vec::from_iter(roots.chain([system.assumed, system.bad])));
    for _ in 0..RUNS.get() {
        context.budget.poll()?;
        let mut values: Assignment =
            variables.iter().map(|&it| (it, random_datum(words, it, &mut random))).collect();
        values.extend(system.latches.iter().filter_map(|it| Some((it.state, it.init?.into()))));
        sampled.admit_run(values);
    }
    // The search for equations takes in states that the other candidates would have kept out.
    let prover = &mut Prover::new(words, context);
    match sampled.clone().finish(prover)? {
        sufficient @ (_, true) => Ok(sufficient),
        _ => Search { form: Form::Everything, ..sampled }.finish(prover),
    }
}

impl Search<'_> {
    fn finish(mut self, prover: &mut Prover) -> Work<(Invariant, bool)> {
        let WordSystem { words, assumed, bad, .. } = *self.system;
        let Fixpoint::Inductive(mut steps) = houdini(&mut self, prover)? else {
            return Err(Stop::Internal(
                "a counterexample to induction breaks an assumption".into(),
            ));
        };
        let mut invariant = steps.remove(0);
        let bad = invariant.simplify(words, bad);
        let is_sufficient = prover.example(words.all([assumed, invariant.holds, bad]))?.is_none();
        Ok((invariant, is_sufficient))
    }

    /// Takes in the first states of the run from `values`. False if they break the assumptions.
    fn admit_run(&mut self, values: Assignment) -> bool {
        let WordSystem { words, latches, counters, assumed, .. } = self.system;
        let environment = Environment::of(values);
        let mut valuation = Valuation::new(&environment, 0, []);
        if !valuation.holds(words, *assumed) {
            return false;
        }
        for step in 0..STEPS_PER_RUN.get() {
            let mut value = |word| valuation.number(words, word);
            let location = Vec::from_iter(counters.iter().copied().map(&mut value));
            let new = |location: &Vec<u64>| Summary::new((self.templates)(location));
            let summary = self.summaries.entry(location).or_insert_with_key(new);
            if step > 0 && summary.is_empty() {
                break;
            }
            summary.admit(&mut value);
            let next = latches.iter().map(|it| (it.state, valuation.datum(words, it.next)));
            valuation = Valuation::new(&environment, 0, next);
        }
        true
    }

    fn invariant(&self) -> Invariant {
        let WordSystem { words, latches, counters, .. } = self.system;
        let cases = Vec::from_iter(self.summaries.iter().map(|(values, summary)| {
            let location = counters.iter().zip(values).map(|(&it, &value)| (it, it.like(value)));
            (Vec::from_iter(location), &summary.name, summary.candidates(words, self.form))
        }));
        let is_at = |location: &[(Word, Word)], state: &mut Substitution| {
            words.all(location.iter().map(|&(it, at)| words.equal(words.substitute(it, state), at)))
        };
        let (mut holds, mut breaks) = (Word::FALSE, Word::FALSE);
        let (mut text, mut locations) = (Vec::new(), Vec::new());
        for (location, name, candidates) in &cases {
            let is_here = is_at(location, &mut Substitution::default());
            let solved = solve_equations(words, candidates);
            let are_solved = is_at(&solved, &mut Substitution::default());
            let mut known: Substitution = location.iter().copied().chain(solved).collect();
            let rest = Candidate::all_hold(words, candidates, &mut known, 0);
            holds = words.or(holds, words.all([is_here, are_solved, rest]));

            let next = latches.iter().map(|it| (it.state, words.substitute(it.next, &mut known)));
            let after = &mut next.collect();
            let holds_next =
                words.any(cases.iter().map(|(target, _, candidates)| match is_at(target, after) {
                    Word::FALSE => Word::FALSE,
                    goes => {
                        words.and(goes, Candidate::all_hold(words, candidates, after, MAX_SPLITS))
                    }
                }));
            breaks = words.or(breaks, words.unless(is_here, holds_next));

            locations.push((is_here, known));
            let mut shown = BTreeSet::new();
            let texts = candidates.iter().filter_map(|candidate| candidate.text.as_deref());
            let said = Vec::from_iter(texts.filter(|&text| shown.insert(text)));
            text.extend((!said.is_empty()).then(|| format!("{name}: {}", said.join(" && "))));
        }
        Invariant { holds, breaks, text, locations }
    }
}

/// All locations take their step in one query.
impl Conjecture for Search<'_> {
    type Step = Invariant;

    fn consecution(&self, index: usize) -> Option<(Invariant, Vec<Violation>)> {
        let (system, invariant) = (self.system, (index == 0).then(|| self.invariant())?);
        let violation = system.words.all([system.assumed, invariant.holds, invariant.breaks]);
        Some((invariant, vec![violation.into()]))
    }

    fn weaken(&mut self, _: &Invariant, counterexample: Assignment) -> bool {
        self.admit_run(counterexample)
    }
}

impl Invariant {
    /// A condition that equals `condition` wherever the invariant holds.
    pub fn simplify(&mut self, words: &Words, condition: Word) -> Word {
        let locations = self.locations.iter_mut();
        words.any(
            locations
                .map(|(is_here, known)| words.and(*is_here, words.substitute(condition, known))),
        )
    }
}

/// Small numbers let loops end, and large ones refute bounds.
pub fn random_datum(words: &Words, variable: Word, random: &mut Rng) -> Datum {
    let number = match random.u8(..6) {
        0 => random.u64(..3),
        1 | 2 => random.u64(..16),
        3 => !random.u64(..4),
        _ => random.u64(..),
    };
    Datum::filled(words, variable, number)
}
