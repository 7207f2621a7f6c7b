//! A system unrolled into a solver, on demand.
//!
//! A state at a later step is its `next` term one step earlier, not a variable tied to it. So
//! constants flow through the steps, and only what a question needs is ever built.

mod copies;
mod propagate;

use std::collections::BTreeMap;

use btor2::{Op, Term, TermMap, Terms, Trace, Value};
use runtime::{Budget, Work};

use self::copies::Copies;
use crate::context::Context;
use crate::solver::Workload;
use crate::solver::smt::{Solver, new_solver};
use crate::system::words::{State, System};

const TERM_TICKS: usize = 15;

/// Where an unrolling starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    Reset,
    Anywhere,
}

pub struct Unrolling {
    /// The system, whose arena also holds the unrolled terms.
    pub system: System,
    start: Start,
    states: TermMap<State>,
    solver: Box<dyn Solver>,
    budget: Budget,
    /// The position in a step's table of each term that has been asked for at any step.
    slots: TermMap<u32>,
    /// By slot.
    holds_variable: Vec<bool>,
    steps: Vec<Step>,
}

#[derive(Default)]
struct Step {
    copies: Copies,
    /// The variables that are free at this step, each with its copy.
    free: Vec<(Term, Term)>,
    /// The constraints, once they have been used to simplify the copies.
    propagated: Option<Term>,
}

impl Unrolling {
    pub fn new(system: System, start: Start, workload: Workload, context: &Context) -> Self {
        Self {
            states: system.states_by_var(),
            system,
            start,
            solver: new_solver(context, workload),
            budget: context.budget.clone(),
            slots: TermMap::default(),
            holds_variable: Vec::new(),
            steps: Vec::new(),
        }
    }

    pub fn terms(&mut self) -> &mut Terms {
        &mut self.system.terms
    }

    /// The copy at `step` of a term over the system's variables.
    pub fn at(&mut self, root: Term, step: usize) -> Work<Term> {
        self.step(step);
        let mut pending = vec![(root, step)];
        while let Some(&(term, step)) = pending.last() {
            if self.copy(term, step).is_none() {
                match self.build(term, step) {
                    Ok(copy) => self.record(term, step, copy)?,
                    Err(missing) => {
                        self.budget.spend(1)?;
                        pending.push(missing);
                        continue;
                    }
                }
            }
            pending.pop();
        }
        Ok(self.copy(root, step).expect("the root was built last"))
    }

    /// Whether the constraints hold at `step`.
    pub fn allowed(&mut self, step: usize) -> Work<Term> {
        let copies = self.all_at(&self.system.constraints.clone(), step)?;
        Ok(self.terms().all(copies))
    }

    pub fn bad(&mut self, step: usize) -> Work<Term> {
        self.at(self.system.bad, step)
    }

    pub fn all_at(&mut self, terms: &[Term], step: usize) -> Work<Vec<Term>> {
        terms.iter().map(|&term| self.at(term, step)).collect()
    }

    /// Makes the constraints hold at `step`.
    pub fn constrain(&mut self, step: usize) -> Work<()> {
        let allowed = self.allowed(step)?;
        self.assert(allowed)
    }

    pub fn assert(&mut self, fact: Term) -> Work<()> {
        self.solver.assert(&mut self.system.terms, fact)
    }

    pub fn refute(&mut self, falsehood: Term) -> Work<()> {
        let fact = self.terms().not(falsehood);
        self.assert(fact)
    }

    pub fn check(&mut self, assumptions: &[Term]) -> Work<bool> {
        Ok(!assumptions.contains(&Term::FALSE)
            && self.solver.check(&mut self.system.terms, assumptions)?)
    }

    /// After a satisfiable check: the values of unrolled terms.
    pub fn values(&mut self, wanted: &[Term]) -> Work<Vec<Value>> {
        self.solver.values(&self.system.terms, wanted)
    }

    /// After an unsatisfiable check: those of its `assumptions` that it needed.
    pub fn core(&mut self, assumptions: &[Term]) -> Work<Vec<Term>> {
        if assumptions.contains(&Term::FALSE) {
            return Ok(vec![Term::FALSE]);
        }
        self.solver.core(&self.system.terms, assumptions)
    }

    /// After a satisfiable check: the execution from step 0 to `last`.
    pub fn trace(&mut self, last: usize) -> Work<Trace> {
        let copies: Vec<Term> = self
            .steps
            .iter()
            .take(last + 1)
            .flat_map(|step| &step.free)
            .map(|&(_, copy)| copy)
            .collect();
        let mut values = self.values(&copies)?.into_iter();
        let listed = |step: &Step| {
            step.free.iter().map(|&(variable, _)| variable).zip(&mut values).collect()
        };
        let mut steps: Vec<BTreeMap<Term, Value>> =
            self.steps.iter().take(last + 1).map(listed).collect();
        steps.resize_with(last + 1, BTreeMap::new);
        Ok(Trace { steps })
    }

    /// The copy of `term`, or what must be built before it.
    fn build(&mut self, term: Term, step: usize) -> Result<Term, (Term, usize)> {
        let needed = |term, step| self.copy(term, step).ok_or((term, step));
        let mut node = self.system.terms[term];
        match node.op {
            Op::Const(_) => Ok(term),
            Op::Var(_) => match (self.states.get(term), step.checked_sub(1)) {
                (Some(&State { next: Some(next), .. }), Some(earlier)) => needed(next, earlier),
                (Some(&State { init: Some(init), .. }), None) if self.start == Start::Reset => {
                    needed(init, 0)
                }
                _ => {
                    let copy = self.system.terms.variable(node.sort);
                    self.steps[step].free.push((term, copy));
                    Ok(copy)
                }
            },
            op => {
                // What a constant makes irrelevant is not built.
                match (op, needed(node.args[0], step)?) {
                    (Op::Ite, Term::TRUE) => return needed(node.args[1], step),
                    (Op::Ite, Term::FALSE) => return needed(node.args[2], step),
                    (Op::And, Term::FALSE) => return Ok(Term::FALSE),
                    _ => {}
                }
                for operand in &mut node.args[..op.arity()] {
                    *operand = needed(*operand, step)?;
                }
                Ok(self.system.terms.build(op, node.operands()))
            }
        }
    }

    fn step(&mut self, step: usize) -> &mut Step {
        if self.steps.len() <= step {
            self.steps.resize_with(step + 1, Step::default);
        }
        &mut self.steps[step]
    }

    fn copy(&self, term: Term, step: usize) -> Option<Term> {
        self.steps[step].copies.get(*self.slots.get(term)?)
    }

    fn record(&mut self, term: Term, step: usize, copy: Term) -> Work<()> {
        if !self.slots.contains(term) {
            self.slots.insert(term, self.holds_variable.len() as u32);
            self.holds_variable.push(self.system.terms.is_variable(term));
        }
        self.steps[step].copies.insert(self.slots[term], copy, self.holds_variable.len());
        self.budget.spend(TERM_TICKS)
    }
}
