//! What engines find.

use btor2::{Term, Terms, Trace};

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
}
