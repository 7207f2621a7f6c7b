//! Checks proofs, and writes them down as certificates or as text.

mod frame;
mod history;
mod inductive;
mod infix;
mod mapping;
mod obligations;
mod quantify;
mod ranked;
mod ranking;
mod universals;
mod witness_circuit;

pub use history::with_history;
pub use inductive::{Hints, confirm, confirm_with, failed_check};
pub use infix::infix;
pub use mapping::{Link, Mapping};
pub use ranking::{confirm_ranking, ranked_circuit};
pub use witness_circuit::{check_certificate, failed_obligation, witness_circuit};

/// For the sake of a certificate that other tools read, no proof quantifies over the cells of an array with an index this narrow.
pub const MAX_CERTIFIED_INDEX_WIDTH: u32 = 10;
