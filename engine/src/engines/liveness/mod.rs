//! Liveness on gates: can *fair* steps, those that a netlist calls bad, go on for ever?
//!
//! Each engine gives a lasso or a rank that every fair step lowers. `stabilise` finds the top bits
//! of the rank, and leaves fewer fair steps for `k_liveness` and `rlive` to account for.

mod execution;
mod k_liveness;
mod rlive;
mod stabilise;
#[cfg(test)]
mod tests;

pub use k_liveness::k_liveness;
pub use rlive::rlive;
pub use stabilise::Stabilised;

use runtime::Work;

use crate::context::Context;
use crate::engines::ic3::{BitRelation, Style};
use crate::solver::aig::{Lit, Var};
use crate::system::{Netlist, Signal};

/// The relation of `netlist`. Its atoms are the latches, and then the `observers` of them.
fn relation(netlist: &Netlist, observers: &[Signal], context: &Context) -> Work<BitRelation> {
    let atoms = Vec::from_iter(netlist.latch_signals().chain(observers.iter().copied()));
    let style = Style { shares_lemmas: true, ..Style::USUAL };
    BitRelation::new(netlist, None, &atoms, style, context)
}

/// The atom of the observer at this position.
fn observer(netlist: &Netlist, position: usize) -> Lit {
    Var::new(1 + netlist.latches.len() + position).lit()
}
