//! How often each atom has been in a lemma lately. Active atoms are the ones worth keeping.

use crate::solver::aig::Lit;

/// How much more a lemma counts than the one before it.
const GROWTH: f64 = 1.0 / 0.99;
const RESCALE_AT: f64 = 1e100;

pub struct Activity {
    scores: Vec<f64>,
    increment: f64,
}

impl Activity {
    pub fn new() -> Self {
        Self { scores: Vec::new(), increment: 1.0 }
    }

    pub fn resize(&mut self, atom_limit: usize) {
        self.scores.resize(atom_limit, 0.0);
    }

    pub fn bump(&mut self, lemma: &[Lit]) {
        self.increment *= GROWTH;
        if self.increment > RESCALE_AT {
            self.scores
                .iter_mut()
                .chain([&mut self.increment])
                .for_each(|score| *score /= RESCALE_AT);
        }
        for lit in lemma {
            self.scores[lit.var().index()] += self.increment;
        }
    }

    /// Puts the most active literals first.
    pub fn sort(&self, literals: &mut [Lit]) {
        // Scores are not negative, so their bits order them.
        literals.sort_by_key(|lit| std::cmp::Reverse(self.scores[lit.var().index()].to_bits()));
    }

    pub fn sorted(&self, literals: &[Lit]) -> Vec<Lit> {
        let mut literals = literals.to_vec();
        self.sort(&mut literals);
        literals
    }
}
