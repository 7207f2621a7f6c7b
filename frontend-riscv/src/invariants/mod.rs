//! Finds loop invariants: the strongest inductive one of a fixed form.
//!
//! Random runs of the model give states, and a summary holds what they all have in common. While
//! the solver finds a step that leaves the summary, the summary grows to take it in (Houdini, by
//! Flanagan and Leino, with symbolic abstraction).
//!
//! None of that is trusted. The model assumes the invariant at a step only because it fails, at
//! the step before, if the invariant is about to break. So the engine proves it with the rest.

mod affine;
mod claim;
mod summary;
mod vocabulary;

use std::collections::BTreeMap;
use std::sync::Arc;

use btor2::{ArrayValue, BitVec, Model, Simulator, Sort, State, Trace, Value};
use fastrand::Rng;

use crate::solver::{Answer, Halt, Solver};
use crate::words::{Export, Substitution, Word, Words};
pub use claim::{Claim, Invariant, solve};
use summary::{Form, Summary};
pub use vocabulary::{Location, Role, Vocabulary, Wording};

/// Enough runs to refute most coincidences, in a few milliseconds.
const RUNS: usize = 32;
const STEPS_PER_RUN: usize = 20;

/// A model, with the words that it was made of.
pub struct System<'a> {
    pub words: &'a Words,
    pub model: Model,
    pub export: Export<'a>,
    /// The next value of each state.
    pub next: Substitution,
}

struct Search<'a> {
    system: System<'a>,
    vocabulary: &'a Vocabulary,
    /// By the values of the counters. Values without one have not been reached.
    summaries: BTreeMap<Vec<u64>, Summary<'a>>,
}

/// The invariant, and whether it rules out all `failures` by itself.
pub fn find<'a>(
    system: System<'a>,
    vocabulary: &'a Vocabulary,
    failures: Word,
    solver: Solver,
) -> Result<(Invariant, bool), Halt> {
    let mut search = Search { system, vocabulary, summaries: BTreeMap::new() };
    let mut random = Rng::with_seed(solver.seed());
    vocabulary.words().for_each(|word| _ = search.system.export.term(word));
    search.system.model.terms = search.system.export.terms.clone();
    for _ in 0..RUNS {
        search.watch(&random_call(&search.system.model, &mut random));
    }
    // Every counter starts at zero, and nothing is claimed there.
    let start = vec![0; vocabulary.counters.len()];
    search.summaries.insert(start.clone(), Summary::new(vocabulary, &start));

    search.system.model.states.iter_mut().for_each(|state| state.init = None);
    // Equations alone are quick to check, and often enough. If they are not, their search has
    // taken in states that the other claims would have kept out.
    let sampled = search.summaries.clone();
    let (invariant, is_sufficient) = search.narrow_down(Form::Equations, failures, solver)?;
    if is_sufficient {
        return Ok((invariant, is_sufficient));
    }
    search.summaries = sampled;
    search.narrow_down(Form::Everything, failures, solver)
}

impl Search<'_> {
    fn narrow_down(
        &mut self,
        form: Form,
        failures: Word,
        solver: Solver,
    ) -> Result<(Invariant, bool), Halt> {
        let (words, counters) = (self.system.words, &self.vocabulary.counters);
        loop {
            let cases = self.summaries.iter().map(|(values, summary)| {
                let place = counters
                    .iter()
                    .zip(values)
                    .map(|(&counter, &value)| (counter, counter.like(value)));
                (place.collect(), summary.name(), summary.claims(words, form))
            });
            let mut invariant = Invariant::new(words, cases.collect(), &self.system.next);
            let fails = invariant.simplify(words, failures);
            match self.find_state(solver, [invariant.holds, invariant.breaks])? {
                Answer::Trace(trace) => self.watch(&trace),
                Answer::Safe(_) => {
                    let failure = self.find_state(solver, [invariant.holds, fails])?;
                    return Ok((invariant, matches!(failure, Answer::Safe(_))));
                }
            }
        }
    }

    /// Takes in the first states of a run, if it meets the assumptions.
    fn watch(&mut self, trace: &Trace) {
        let System { model, export, .. } = &mut self.system;
        let mut simulator = Simulator::new(model, trace);
        if !model.constraints.iter().all(|constraint| simulator.value(constraint.term).is_true()) {
            return;
        }
        for _ in 0..STEPS_PER_RUN {
            let mut value = |word| simulator.value(export.term(word)).bits().to_u64().unwrap_or(0);
            let counters = self.vocabulary.counters.iter().copied().map(&mut value).collect();
            let fresh = |counters: &Vec<u64>| Summary::new(self.vocabulary, counters);
            self.summaries.entry(counters).or_insert_with_key(fresh).admit(&mut value);
            simulator.advance();
        }
    }

    /// Looks for one state that meets both `conditions`.
    fn find_state(&mut self, solver: Solver, conditions: [Word; 2]) -> Result<Answer, Halt> {
        let System { model, export, words, .. } = &mut self.system;
        let bads = vec![export.term(words.and(conditions[0], conditions[1])).into()];
        let free = |state: &State| State { signal: state.signal.clone(), init: None, next: None };
        let (states, constraints) =
            (model.states.iter().map(free).collect(), model.constraints.clone());
        let terms = export.terms.clone();
        solver.find_state(&Arc::new(Model { terms, states, bads, constraints, ..Model::default() }))
    }
}

/// Small numbers let loops end, and large ones refute bounds.
fn random_call(model: &Model, random: &mut Rng) -> Trace {
    let mut number = |width| {
        let choices = [
            random.u64(..3),
            random.u64(..16),
            random.u64(..16),
            !random.u64(..4),
            random.u64(..),
            random.u64(..),
        ];
        Value::from(BitVec::new(width, choices[random.usize(..choices.len())]))
    };
    let values = model.states.iter().filter(|state| state.init.is_none()).map(|state| {
        let variable = state.signal.term;
        match model.terms.shape(variable).map_or(model.terms.sort(variable), |shape| shape.element)
        {
            Sort::Bits(width) if model.terms.shape(variable).is_none() => (variable, number(width)),
            Sort::Bits(width) => (variable, ArrayValue::filled(number(width)).into()),
            Sort::Array(_) => unreachable!("memory is an array of bits"),
        }
    });
    Trace { steps: vec![values.collect()] }
}
