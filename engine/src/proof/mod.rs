//! Checks proofs, and writes them down as certificates.

mod certificate;
mod history;
mod inductive;
mod simulation;

pub use certificate::{failed_obligation, witness_circuit};
pub use history::with_history;
pub use inductive::{confirm, failed_check};
