//! Sets of states, as conjunctions of literals.

use std::ops::Deref;

use crate::solver::aig::Lit;

/// Sorted literals, with a signature that rules out most subset tests at once.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cube {
    signature: u128,
    literals: Box<[Lit]>,
}

impl Cube {
    pub fn new(mut literals: Vec<Lit>) -> Self {
        literals.sort_unstable();
        debug_assert!(literals.is_sorted_by(|a, b| a.var() < b.var()), "a cube names an atom once");
        let signature =
            literals.iter().fold(0, |signature, lit| signature | 1 << (lit.index() % 127));
        Self { signature, literals: literals.into() }
    }

    /// Whether every state of `other` is in this cube.
    #[inline]
    pub fn subsumes(&self, other: &Self) -> bool {
        self.signature & !other.signature == 0 && self.len() <= other.len() && {
            let mut rest = other.iter();
            self.iter().all(|lit| rest.find(|&other| other >= lit) == Some(lit))
        }
    }

    pub fn has(&self, lit: Lit) -> bool {
        self.binary_search(&lit).is_ok()
    }
}

impl Deref for Cube {
    type Target = [Lit];

    fn deref(&self) -> &[Lit] {
        &self.literals
    }
}
