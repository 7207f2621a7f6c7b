//! What engines find.

use btor2::{Term, TermMap, Terms, Trace};

use crate::system::words::State;

/// An engine's answer about the system that it was given.
pub enum Finding {
    /// An execution that ends in a bad state.
    Trace(Trace),
    /// No bad state is reached. The proof has been checked; it is here if it has a certificate.
    Safe(Result<Box<Invariant>, Uncertified>),
    /// No bad state is reached within the question's bound.
    SafeToBound,
}

/// Why a proof cannot be put as an invariant of the model.
#[derive(Clone, Copy, Debug)]
pub struct Uncertified(pub &'static str);

/// Conditions that together hold in every reachable state, by induction, and exclude the bad ones.
pub struct Invariant {
    /// An extension of the system's arena.
    pub terms: Terms,
    pub conjuncts: Vec<Term>,
    /// States that the conjuncts need besides the system's. They only observe it.
    pub helpers: Vec<State>,
    /// The number of steps that the induction assumes: 1 for an ordinary invariant.
    pub depth: usize,
    pub universals: Universals,
}

/// States that start with any value and keep it, and that no step reads. A condition on them that
/// holds in an execution holds there for all their values, so an induction may assume it of others.
#[derive(Clone, Default)]
pub struct Universals {
    pub variables: Vec<Term>,
    /// The other values that the proof needs. Each has one term for each variable.
    pub instances: Vec<Vec<Term>>,
}

impl Invariant {
    /// One of depth 1, without helpers.
    pub fn new(terms: Terms, conjuncts: Vec<Term>) -> Self {
        Self { terms, conjuncts, helpers: Vec::new(), depth: 1, universals: Universals::default() }
    }

    /// Puts an `image` in the place of each term that it states, apart from the helpers' variables.
    pub fn rewrite(&mut self, mut image: impl FnMut(&mut Terms, Term) -> Term) {
        let definitions = self.helpers.iter_mut().flat_map(|it| [&mut it.init, &mut it.next]);
        let instances = self.universals.instances.iter_mut().flatten();
        for root in definitions.flatten().chain(&mut self.conjuncts).chain(instances) {
            *root = image(&mut self.terms, *root);
        }
    }
}

impl Universals {
    /// The `conditions`, as they are and for each instance.
    pub fn instantiate(&self, terms: &mut Terms, conditions: &[Term]) -> Vec<Term> {
        let mut all = conditions.to_vec();
        for values in &self.instances {
            let pairs = self.variables.iter().copied().zip(values.iter().copied());
            let images = &mut TermMap::from_iter(pairs);
            for &condition in conditions {
                all.extend(Some(terms.substitute(condition, images)).filter(|&it| it != condition));
            }
        }
        all
    }
}

/// A proof that no execution has endlessly many *fair* steps, which are those that a system calls bad.
pub struct Ranking {
    /// It has depth 1, and need not exclude anything.
    pub invariant: Invariant,
    /// The bits of a number, most significant first. They read only states. Under the invariant no
    /// step raises it, and each fair one lowers it.
    pub rank: Vec<Term>,
}

/// An engine's answer to whether fair steps can go on for ever.
pub enum Recurrence {
    /// The state after the last step is that of step `start`, and a fair step lies in between.
    Lasso { trace: Trace, start: usize },
    /// They cannot. The proof has been checked.
    Ranked(Box<Ranking>),
}
