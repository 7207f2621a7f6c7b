//! Automata for temporal properties (IEEE 1800 clause 16 and annex F).
//!
//! What an attempt still asks for is a conjunction of clauses, and so is what all attempts ask for
//! together. A state is one such clause, and any number of states are active at once. Nothing is
//! guessed, so one automaton serves for assertions, assumptions and covers.

mod progression;
mod sequences;

use btor2::Term;
use rustc_hash::FxHashMap;

use self::progression::{Clause, Obligation, Progression};
use self::sequences::Letter;
use crate::circuit::{Circuit, with_stack};
use crate::clocks::without_not;
use crate::tree::Formula;

const MAX_STATES: usize = 10_000;

#[derive(Default)]
pub struct Automaton {
    /// For each state, whether an attempt fails if it stays in such states for ever.
    pub is_transient: Vec<bool>,
    /// Whether one can.
    pub has_liveness: bool,
    pub transitions: Vec<Transition>,
    /// Whether an attempt can fail because its clock stops.
    pub needs_ticks: bool,
}

pub struct Transition {
    /// `None` is the start of an attempt.
    pub from: Option<usize>,
    pub guard: Term,
    /// `None` is its failure.
    pub to: Option<usize>,
}

/// Why there is no result.
pub enum Halt {
    /// It depends on this atom.
    Undecided(usize),
    TooLarge,
    /// A state would wait for both a weak and a strong obligation without a bound.
    Mixed,
}

struct Builder<'a> {
    progression: Progression<'a>,
    circuit: &'a mut Circuit,
    /// Each atom as a term that is no negation, and whether it is the negation of that.
    atoms: Vec<(Term, bool)>,
    states: Vec<Clause>,
    numbers: FxHashMap<Clause, usize>,
    automaton: Automaton,
}

/// The automaton that shows where the formula fails, or if `is_negated` where it succeeds.
pub fn automaton(
    formula: &Formula,
    is_negated: bool,
    atoms: &[Term],
    circuit: &mut Circuit,
) -> Result<Automaton, Halt> {
    let constant = |&atom: &Term| circuit.as_constant(atom).map(|it| !it.is_zero());
    let values = Vec::from_iter(atoms.iter().map(constant));
    let mut builder = Builder {
        progression: Progression::new(formula),
        atoms: atoms.iter().map(|&atom| without_not(atom, circuit)).collect(),
        circuit,
        states: Vec::new(),
        numbers: FxHashMap::default(),
        automaton: Automaton::default(),
    };
    let start = Obligation { property: formula.root, is_negated, thread: None };
    builder.add_transitions(None, &Clause::from([start]), &values, Term::TRUE)?;
    let mut done = 0;
    while let Some(clause) = builder.states.get(done).cloned() {
        builder.add_transitions(Some(done), &clause, &values, Term::TRUE)?;
        done += 1;
    }
    Ok(builder.automaton)
}

impl Builder<'_> {
    /// Splits on an atom only when the result turns out to depend on it.
    fn add_transitions(
        &mut self,
        from: Option<usize>,
        clause: &Clause,
        values: &[Option<bool>],
        guard: Term,
    ) -> Result<(), Halt> {
        match self.progression.of_clause(clause, Letter::Values(values)) {
            Ok(clauses) => clauses.into_iter().try_for_each(|clause| {
                let to = (!clause.is_empty()).then(|| self.state(clause)).transpose()?;
                self.automaton.transitions.push(Transition { from, guard, to });
                Ok(())
            }),
            Err(Halt::Undecided(atom)) => [true, false].into_iter().try_for_each(|value| {
                let term = self.atoms[atom].0;
                let decide = |(&(own, is_negated), &old): (&(Term, bool), &Option<bool>)| {
                    if own == term { Some(value != is_negated) } else { old }
                };
                let values = Vec::from_iter(self.atoms.iter().zip(values).map(decide));
                let literal = if value { term } else { self.circuit.not(term) };
                let guard = self.circuit.and(guard, literal);
                with_stack(|| self.add_transitions(from, clause, &values, guard))
            }),
            Err(halt) => Err(halt),
        }
    }

    fn state(&mut self, clause: Clause) -> Result<usize, Halt> {
        if let Some(&number) = self.numbers.get(&clause) {
            return Ok(number);
        }
        if self.states.len() == MAX_STATES {
            return Err(Halt::TooLarge);
        }
        let Self { progression, automaton, .. } = self;
        let [is_weak, is_strong] = [false, true].map(|strength| {
            clause
                .iter()
                .any(|it| progression.is_strong(it) == strength && !progression.is_bounded(it))
        });
        if is_weak && is_strong {
            return Err(Halt::Mixed);
        }
        automaton.is_transient.push(!is_weak);
        automaton.has_liveness |= is_strong;
        automaton.needs_ticks |= is_strong || clause.iter().all(|it| progression.is_strong(it));
        self.numbers.insert(clause.clone(), self.states.len());
        self.states.push(clause);
        Ok(self.states.len() - 1)
    }
}
