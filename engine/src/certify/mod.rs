//! Checks proofs, and writes them down as certificates or as text.

mod history;
mod inductive;
mod infix;
mod mapping;
mod obligations;
mod quantify;
mod witness_circuit;

pub use history::with_history;
pub use inductive::{confirm, failed_check};
pub use infix::infix;
pub use mapping::Link;
pub use witness_circuit::{check_certificate, failed_obligation, witness_circuit};
