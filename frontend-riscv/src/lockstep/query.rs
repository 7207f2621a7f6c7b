//! Asks the engine whether a condition can hold.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use btor2::{Model, Op, Signal, Simulator, State};
use rustc_hash::FxHashMap;

use super::forward::without_writes;
use super::graph::Product;
use super::valuation::{Datum, Scene, Valuation};
use crate::solver::{Answer, Halt, Solver};
use crate::words::{Export, Substitution, Word, Words};

/// A product with a constant of fewer set bits is only a few sums.
const MIN_HARD_BITS: u32 = 5;
/// The constraints between operators of one kind grow with the square of their number.
const MAX_ABSTRACTED: usize = 48;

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

    /// A SAT solver cannot see that two multipliers with equal operands agree. So it is first told
    /// little else of them (Ackermann).
    fn solve(&self, condition: Word) -> Result<Option<Solution>, Halt> {
        let words = self.words;
        let condition = without_writes(words, condition, &self.cells);
        let abstracted = self.abstracted(condition);
        let Some(mut solution) = self.solve_exactly(abstracted)? else { return Ok(None) };
        let mut valuation = Valuation::new(&Scene::new(0, Word::FALSE, solution.clone()), 0, []);
        if abstracted != condition && !valuation.holds(words, condition) {
            return self.solve_exactly(condition);
        }
        let variables = words.variables(&[condition]).into_iter();
        solution.extend(variables.map(|variable| (variable, valuation.datum(words, variable))));
        Ok(Some(solution))
    }

    fn abstracted(&self, condition: Word) -> Word {
        let (words, mut kinds) = (self.words, BTreeMap::<_, Vec<_>>::new());
        for word in words.cone(&[condition]).into_iter().filter(|word| word.is_machine_sized()) {
            let Some((op, [a, b, _])) = words.view(word) else { continue };
            let is_hard = match op {
                Op::Mul => b.known().is_none_or(|factor| factor.count_ones() >= MIN_HARD_BITS),
                _ => matches!(op, Op::Udiv | Op::Urem | Op::Sdiv | Op::Srem),
            };
            if is_hard {
                kinds.entry((op.name(), word.width())).or_default().push((word, op, [a, b]));
            }
        }
        let free = |&(word, ..): &(Word, Op, [Word; 2])| {
            (word, words.state_like("abstracted".into(), word))
        };
        let mut images: Substitution = kinds.values().flatten().map(free).collect();
        let mut parts = vec![words.substitute(condition, &mut images)];
        for terms in kinds.values().map(|terms| &terms[..terms.len().min(MAX_ABSTRACTED)]) {
            for (position, &(word, op, [a, b])) in terms.iter().enumerate() {
                let [result, dividend, divisor] =
                    [word, a, b].map(|it| words.substitute(it, &mut images));
                let is_too_large = match op {
                    Op::Udiv => words.less(dividend, result),
                    Op::Urem => words
                        .or(words.less(dividend, result), words.not(words.less(result, divisor))),
                    _ => Word::FALSE,
                };
                parts.push(words.or(words.is(divisor, 0), words.not(is_too_large)));
                for &(other, _, [c, d]) in &terms[..position] {
                    let [word, other, a, b, c, d] =
                        [word, other, a, b, c, d].map(|it| words.substitute(it, &mut images));
                    let are_equal = |c, d| words.and(words.equal(a, c), words.equal(b, d));
                    let is_same = words
                        .or(are_equal(c, d), words.and((op == Op::Mul).into(), are_equal(d, c)));
                    parts.push(words.or(words.not(is_same), words.equal(word, other)));
                    // Strength reduction rests on `(x + k) * y == x * y + k * y`.
                    let orders = [[a, b, c, d], [a, b, d, c], [b, a, c, d], [b, a, d, c]];
                    for [x, y, z, w] in orders.into_iter().filter(|_| op == Op::Mul) {
                        let Some(k) = words.subtract(x, z).known().filter(|&k| k != 0) else {
                            continue;
                        };
                        let is_sum = words.equal(word, words.weighted_sum(other, [(y, k)]));
                        parts.push(words.or(words.differ(y, w), is_sum));
                    }
                }
            }
        }
        words.all(parts)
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
