//! The built-in solver: our bit-blaster on CaDiCaL, with array lemmas on demand.

use btor2::{Term, TermMap, Terms, Value};
use runtime::{Budget, Work};

use super::arrays::Arrays;
use super::bits::BitSolver;
use super::{Solver, Workload};
use crate::options::Options;
use crate::solver::aig::Blaster;
use crate::solver::cadical::Sat;

pub struct Builtin {
    bits: BitSolver,
    facts: Vec<Term>,
    arrays: Arrays,
}

impl Builtin {
    pub fn new(workload: Workload, options: &Options, budget: &Budget) -> Self {
        let bits = BitSolver {
            blaster: Blaster::default(),
            sat: Sat::new(workload, options, budget),
            budget: budget.clone(),
        };
        Self { bits, facts: Vec::new(), arrays: Arrays::default() }
    }
}

impl Solver for Builtin {
    fn assert(&mut self, terms: &mut Terms, fact: Term) -> Work<()> {
        self.facts.push(fact);
        let fact = self.bits.literals(terms, &[fact])?[0];
        self.bits.sat.assert(&self.bits.blaster.circuit, fact)
    }

    fn check(&mut self, terms: &mut Terms, assumptions: &[Term]) -> Work<bool> {
        let assumed = self.bits.literals(terms, assumptions)?;
        while self.bits.sat.solve(&self.bits.blaster.circuit, &assumed)? {
            if !self.bits.blaster.has_arrays {
                return Ok(true);
            }
            let roots = self.facts.iter().chain(assumptions).copied().collect();
            let lemmas = self.arrays.violated_lemmas(terms, roots, &mut self.bits)?;
            if lemmas.is_empty() {
                return Ok(true);
            }
            for lemma in lemmas {
                let clause = self.bits.literals(terms, &lemma)?;
                self.bits.sat.add_clause(&self.bits.blaster.circuit, &clause)?;
            }
        }
        Ok(false)
    }

    fn values(&mut self, terms: &Terms, wanted: &[Term]) -> Work<Vec<Value>> {
        if !self.bits.blaster.has_arrays
            && wanted.iter().all(|&term| !self.arrays.is_below(terms, term))
        {
            return wanted.iter().map(|&term| Ok(self.bits.value(terms, term)?.into())).collect();
        }
        // Only the reads that the facts need have the right bits, so the rest is computed afresh.
        let mut values = TermMap::default();
        let mut of_variable = |variable| match terms.sort(variable) {
            sort if sort.is_array() => self.arrays.value(terms, variable),
            _ if self.bits.blaster.bits(variable).is_empty() => {
                Value::zero(terms, terms.sort(variable))
            }
            _ => self.bits.blasted_value(variable).into(),
        };
        Ok(wanted
            .iter()
            .map(|&term| terms.evaluate(term, &mut values, &mut of_variable).clone())
            .collect())
    }

    fn core(&mut self, terms: &Terms, assumptions: &[Term]) -> Work<Vec<Term>> {
        let assumed = self.bits.literals(terms, assumptions)?.into_iter().zip(assumptions);
        Ok(assumed
            .filter(|&(lit, _)| self.bits.sat.is_in_core(lit))
            .map(|(_, &term)| term)
            .collect())
    }
}
