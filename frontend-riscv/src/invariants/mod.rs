//! Finds loop invariants: the strongest inductive one of a fixed form.
//!
//! Random runs of the model give states, and a summary holds what they all have in common. While
//! the solver finds a step that leaves the summary, the summary grows to take it in (Houdini, by
//! Flanagan and Leino, with symbolic abstraction). Nothing here is trusted: the invariant goes into
//! the model as one more way to fail, and the engine has to prove it with the rest.

mod affine;
mod summary;
mod vocabulary;

use std::collections::BTreeMap;
use std::sync::Arc;

use btor2::{ArrayValue, BitVec, Model, Simulator, Sort, State, Term, TermMap, Trace, Value};
use fastrand::Rng;

use crate::layers::Obligation;
use crate::solver::{Answer, Halt, Solver};
use summary::Summary;
pub use vocabulary::{Location, Vocabulary, Wording};

/// Enough runs to refute most coincidences, in a few milliseconds.
const RUNS: usize = 32;
const STEPS_PER_RUN: usize = 20;

pub struct Invariant {
    /// One line for each location.
    pub text: Vec<String>,
    /// Whether it rules out both properties by itself.
    pub is_sufficient: bool,
}

struct Search<'a> {
    vocabulary: &'a Vocabulary,
    /// By the values of the counters. A location without one has not been reached.
    summaries: BTreeMap<Vec<u64>, Summary<'a>>,
}

/// Makes it a failure of both properties that the invariant does not hold.
pub fn strengthen(
    obligation: &mut Obligation,
    vocabulary: &Vocabulary,
    solver: Solver,
) -> Result<Invariant, Halt> {
    let mut search = Search { vocabulary, summaries: BTreeMap::new() };
    let mut random = Rng::with_seed(solver.seed());
    for _ in 0..RUNS {
        search.watch(
            &obligation.model,
            &random_call(&obligation.model, &mut random),
            STEPS_PER_RUN,
        );
    }
    search.reach_entry();

    let mut anywhere = Model::clone(&obligation.model);
    anywhere.states.iter_mut().for_each(|state| state.init = None);
    let (holds, text) = loop {
        let (holds, text) = search.invariant(&mut anywhere);
        let steps =
            anywhere.states.iter().filter_map(|state| Some((state.signal.term, state.next?)));
        let mut successors: TermMap<Term> = steps.collect();
        let holds_next = anywhere.terms.substitute(holds, &mut successors);
        let fails_next = anywhere.terms.not(holds_next);
        match solver.find_state(&one_state(&anywhere, [holds, fails_next]))? {
            Answer::Trace(trace) => search.watch(&anywhere, &trace, STEPS_PER_RUN),
            Answer::Safe(_) => break (holds, text),
        }
    };
    let fails = anywhere.terms.any(anywhere.bads.iter().map(|bad| bad.term));
    let is_sufficient =
        matches!(solver.find_state(&one_state(&anywhere, [holds, fails]))?, Answer::Safe(_));

    let model = Arc::make_mut(&mut obligation.model);
    model.terms = anywhere.terms;
    let is_broken = model.terms.not(holds);
    for bad in &mut model.bads {
        bad.term = model.terms.or(bad.term, is_broken);
    }
    Ok(Invariant { text, is_sufficient })
}

impl Search<'_> {
    /// Takes in the states of a run, if it meets the assumptions.
    fn watch(&mut self, model: &Model, trace: &Trace, steps: usize) {
        let mut simulator = Simulator::new(model, trace);
        if !model.constraints.iter().all(|constraint| simulator.value(constraint.term).is_true()) {
            return;
        }
        for _ in 0..steps {
            let mut value = |term| simulator.value(term).bits().to_u64().unwrap_or(0);
            let counters: Vec<u64> =
                self.vocabulary.counters.iter().copied().map(&mut value).collect();
            let fresh = |counters: &Vec<u64>| Summary::new(self.vocabulary, counters);
            self.summaries.entry(counters).or_insert_with_key(fresh).admit(&mut value);
            simulator.advance();
        }
    }

    /// Every counter starts at zero, and nothing is claimed there.
    fn reach_entry(&mut self) {
        let counters = vec![0; self.vocabulary.counters.len()];
        self.summaries.insert(counters.clone(), Summary::new(self.vocabulary, &counters));
    }

    /// That the counters have values that were seen, and that the summary for them holds.
    fn invariant(&self, model: &mut Model) -> (Term, Vec<String>) {
        let (terms, mut text, mut cases) = (&mut model.terms, Vec::new(), Vec::new());
        for (values, summary) in &self.summaries {
            let (mut claims, mut said): (Vec<Term>, Vec<String>) =
                summary.claims(terms).into_iter().unzip();
            for (&counter, &value) in self.vocabulary.counters.iter().zip(values) {
                let value = terms.number(terms.width(counter), value);
                claims.push(terms.equal(counter, value));
            }
            cases.push(terms.all(claims));
            said.retain(|claim| !claim.is_empty());
            if !said.is_empty() {
                text.push(format!("{}: {}", summary.name(), said.join(" && ")));
            }
        }
        (terms.any(cases), text)
    }
}

/// The question whether some one state meets all `conditions`.
fn one_state(model: &Model, conditions: [Term; 2]) -> Arc<Model> {
    let mut terms = model.terms.clone();
    let free = |state: &State| State { signal: state.signal.clone(), init: None, next: None };
    let bads = vec![terms.all(conditions).into()];
    let (states, constraints) =
        (model.states.iter().map(free).collect(), model.constraints.clone());
    Arc::new(Model { terms, states, bads, constraints, ..Model::default() })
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
