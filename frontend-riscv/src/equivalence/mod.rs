//! Proves two functions equivalent by induction on their product program (Churchill, Padon, Sharma
//! and Aiken, "Semantic Program Alignment for Equivalence Checking", PLDI 2019).
//!
//! An invariant that relates the two states is mostly a few equations, where one about either
//! function alone would have to say what it computes.
//!
//! ```text
//! graph:     each side is cut at its entry, its end, loop heads and skipped calls
//! placement: the locals that callees get to see lie at one address for both
//! run:        random tests leave a trace through the cut points of each side
//! align:     how far one side has to go for each step of the other, by those traces
//! guess:     candidate invariants at each pair of cut points, by those traces too
//! induction: the solver checks each step, through any calls; a counterexample is one more trace to learn from
//! ```
//!
//! Runs on numbers only ever lead to guesses. A proof rests on `graph`, `callees`, `lookahead`,
//! `aliasing`, `induction` and the engine's `Prover`.

mod aliasing;
mod align;
mod callees;
mod coverage;
mod graph;
mod guess;
mod induction;
mod lookahead;
mod placement;
mod run;
mod search;
mod templates;

pub use callees::may_help;
pub use search::{ProofSearch, Theorem};
