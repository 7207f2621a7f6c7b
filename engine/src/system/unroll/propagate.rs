//! Constraint propagation: simplifies the rest of an unrolling by the constraints of one step.
//!
//! A constraint that raises the reset input makes constants of every register after it. The solver
//! would find that too, but only after all the logic behind them had been built.

use btor2::{Op, Term};
use runtime::Work;
use rustc_hash::FxHashMap;

use super::Unrolling;
use crate::system::words::conjuncts;

/// Each round simplifies the constraints by the last one's findings, which may bare more.
const MAX_ROUNDS: usize = 3;

impl Unrolling {
    /// As [`Unrolling::allowed`]. Copies at this step and later then mean what they should only
    /// where the result holds. Steps must come in order, before anything later is built.
    pub fn propagate_constraints(&mut self, step: usize) -> Work<Term> {
        if let Some(allowed) = self.steps.get(step).and_then(|step| step.propagated) {
            return Ok(allowed);
        }
        let (mut allowed, mut used) = (self.allowed(step)?, Vec::new());
        for _ in 0..MAX_ROUNDS {
            let facts = self.replace_variables(step, allowed)?;
            if facts.is_empty() {
                break;
            }
            used.extend(facts);
            allowed = self.allowed(step)?;
        }
        used.push(allowed);
        let allowed = self.terms().all(used);
        self.step(step).propagated = Some(allowed);
        Ok(allowed)
    }

    /// Gives variables the simpler copies that `condition` offers. Returns the conjuncts used.
    fn replace_variables(&mut self, step: usize, condition: Term) -> Work<Vec<Term>> {
        let terms = &self.system.terms;
        let mut simpler = FxHashMap::default();
        for fact in conjuncts(terms, condition) {
            let [a, b, _] = terms[fact].args;
            let is_simpler = |a: Term, b: Term| {
                terms.as_constant(a).is_some()
                    || terms.as_constant(b).is_none() && terms.is_variable(b)
            };
            let (old, new) = match terms[fact].op {
                Op::Not => (a, Term::FALSE),
                Op::Eq if is_simpler(a, b) => (b, a),
                Op::Eq if is_simpler(b, a) => (a, b),
                _ => (fact, Term::TRUE),
            };
            if terms.as_constant(old).is_none() {
                simpler.entry(old).or_insert((new, fact));
            }
        }
        if simpler.is_empty() {
            return Ok(Vec::new());
        }
        let copies = self.steps[step].copies.as_dense(self.holds_variable.len());
        self.budget.spend(copies.len())?;
        let mut used = Vec::new();
        for (copy, _) in copies.iter_mut().zip(&self.holds_variable).filter(|(_, is)| **is) {
            if let Some(&(new, fact)) = copy.and_then(|old| simpler.get(&old)) {
                *copy = Some(new);
                used.push(fact);
            }
        }
        if !used.is_empty() {
            let derived = copies.iter_mut().zip(&self.holds_variable).filter(|(_, is)| !**is);
            derived.for_each(|(copy, _)| *copy = None);
        }
        Ok(used)
    }
}
