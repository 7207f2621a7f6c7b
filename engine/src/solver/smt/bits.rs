//! Bit-blasting into CaDiCaL.

use btor2::{BitVec, Term, Terms};
use runtime::{Budget, Work};

use crate::solver::aig::{Blaster, Lit};
use crate::solver::cadical::Sat;

/// Solves terms as if every read and every equality of arrays were a free variable.
pub struct BitSolver {
    pub blaster: Blaster,
    pub sat: Sat,
    pub budget: Budget,
}

impl BitSolver {
    /// The value of any bit-vector in the last model.
    pub fn value(&mut self, terms: &Terms, term: Term) -> Work<BitVec> {
        self.blaster.blast(terms, term, &self.budget)?;
        Ok(self.blasted_value(term))
    }

    pub fn holds(&mut self, terms: &Terms, condition: Term) -> Work<bool> {
        let lit = self.blaster.condition(terms, condition, &self.budget)?;
        Ok(self.sat.value(&self.blaster.circuit, lit))
    }

    pub fn blasted_value(&mut self, term: Term) -> BitVec {
        BitVec::from_bits(
            self.blaster.bits(term).iter().map(|&bit| self.sat.value(&self.blaster.circuit, bit)),
        )
    }

    pub fn literals(&mut self, terms: &Terms, conditions: &[Term]) -> Work<Vec<Lit>> {
        conditions
            .iter()
            .map(|&condition| self.blaster.condition(terms, condition, &self.budget))
            .collect()
    }
}
