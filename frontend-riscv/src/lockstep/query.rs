//! Asks the engine whether a condition can hold.

use std::collections::BTreeSet;
use std::sync::Arc;

use btor2::{Model, Signal, Simulator, State};
use rustc_hash::FxHashMap;

use super::abstraction::without_hard_operators;
use super::forward::without_writes;
use super::graph::Product;
use super::valuation::{Datum, Scene, Valuation};
use crate::solver::{Answer, Halt, Solver};
use crate::words::{Export, Word, Words};

/// Values for the variables of a condition.
pub type Solution = FxHashMap<Word, Datum>;

pub struct Prover<'a> {
    words: &'a Words,
    solver: Solver<'a>,
    /// The variables that stand for any one address.
    cells: [Word; 2],
    /// The conditions that cannot hold.
    refuted: BTreeSet<Word>,
    /// Those of them that the present proof rests on.
    used: BTreeSet<Word>,
}

impl<'a> Prover<'a> {
    pub fn new(product: &Product<'a>, solver: Solver<'a>) -> Self {
        let (words, cells) = (product.words, [product.cell, product.call.probe]);
        Self { words, solver, cells, refuted: BTreeSet::from([Word::FALSE]), used: BTreeSet::new() }
    }

    /// Looks for a way in which a step of the proof fails.
    pub fn counterexample(&mut self, failure: Word) -> Result<Option<Solution>, Halt> {
        if self.solver.is_late() {
            return Err(Halt::Slice);
        }
        let solution = if self.refuted.contains(&failure) { None } else { self.solve(failure)? };
        if solution.is_none() {
            self.refuted.insert(failure);
            self.used.insert(failure);
        }
        Ok(solution)
    }

    pub fn may_fail(&mut self, failure: Word) -> Result<bool, Halt> {
        Ok(self.counterexample(failure)?.is_some())
    }

    /// Values for which `condition` holds. No proof rests on the answer.
    pub fn example(&self, condition: Word) -> Result<Option<Solution>, Halt> {
        self.solve(condition)
    }

    /// A model whose `goal` is any of the failures that were ruled out.
    pub fn summary(&self) -> Arc<Model> {
        let failures =
            [(self.words.any(self.used.iter().copied()), "goal"), (Word::FALSE, "unmodelled")];
        self.model(&failures).0
    }

    /// Tries the abstraction first, and `condition` itself only if a solution of that is spurious.
    fn solve(&self, condition: Word) -> Result<Option<Solution>, Halt> {
        let words = self.words;
        let condition = without_writes(words, condition, &self.cells);
        let abstracted = without_hard_operators(words, condition);
        let Some(mut solution) = self.solve_exactly(abstracted)? else { return Ok(None) };
        let mut valuation = Valuation::new(&Scene::new(0, Word::FALSE, solution.clone()), 0, []);
        if abstracted != condition && !valuation.holds(words, condition) {
            return self.solve_exactly(condition);
        }
        let variables = words.variables(&[condition]).into_iter();
        solution.extend(variables.map(|variable| (variable, valuation.datum(words, variable))));
        Ok(Some(solution))
    }

    fn solve_exactly(&self, condition: Word) -> Result<Option<Solution>, Halt> {
        if condition == Word::FALSE {
            return Ok(None);
        }
        let (model, variables) = self.model(&[(condition, "goal")]);
        let Answer::Trace(trace) = self.solver.find_state(&model)? else { return Ok(None) };
        let mut simulator = Simulator::new(&model, &trace);
        let values =
            model.states.iter().map(|state| Datum::from(simulator.value(state.signal.term)));
        Ok(Some(variables.into_iter().zip(values).collect()))
    }

    /// A model with these properties, and the variable behind each of its states.
    fn model(&self, properties: &[(Word, &str)]) -> (Arc<Model>, Vec<Word>) {
        let (words, mut export) = (self.words, Export::new(self.words));
        let roots: Vec<Word> = properties.iter().map(|&(word, _)| word).collect();
        let variables = words.variables(&roots);
        let state = |&variable: &Word| {
            let term = export.term(variable);
            State { signal: term.into(), init: None, next: Some(term) }
        };
        let states = variables.iter().map(state).collect();
        let named = |&(word, name): &(Word, &str)| Signal {
            term: export.term(word),
            name: Some(name.into()),
            id: None,
        };
        let bads = properties.iter().map(named).collect();
        (Arc::new(Model { terms: export.terms, states, bads, ..Model::default() }), variables)
    }
}
