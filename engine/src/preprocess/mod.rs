//! Passes that make a system smaller or simpler, each with its [`Reconstruction`].
//!
//! To add a pass, give it a file here, have it note in the reconstruction what its new variables
//! stand for and which invariants it relies on, and call it below or in `portfolio/pipeline.rs`.

mod abstract_operators;
mod ackermann;
mod blast;
mod classes;
mod dead_states;
mod flatten;
mod input_elimination;
mod latch_correspondence;
mod narrow_data;
mod narrow_inputs;
mod partition;
mod push_reads;
mod reconstruction;
mod selectors;
mod signal_correspondence;
mod state_correspondence;
mod sweep;
mod sweep_words;

pub use abstract_operators::{OperatorTables, is_hard_operator};
pub use ackermann::ackermann;
pub use blast::blast;
use btor2::Terms;
pub use dead_states::spread_liveness;
pub use flatten::{MAX_ARRAY_GATES, flatten};
pub use input_elimination::eliminate_inputs;
use latch_correspondence::{MAX_SOLVED_GATES, latch_correspondence};
pub use narrow_data::narrow_data;
pub use narrow_inputs::narrow_inputs;
pub use push_reads::push_reads;
pub use reconstruction::Reconstruction;
use runtime::{Budget, Work};
pub use selectors::Selectors;
pub use signal_correspondence::signal_correspondence;
pub use state_correspondence::merge_states;
use sweep::sweep;
pub use sweep_words::sweep_words;

use crate::options::Options;
use crate::system::{Netlist, System};

/// A system without arrays as a reduced netlist, with the arena that names its leaves.
pub fn to_netlist(
    system: System,
    reconstruction: &mut Reconstruction,
    seed: u64,
    budget: &Budget,
) -> Work<(Netlist, Terms)> {
    let random = &mut fastrand::Rng::with_seed(seed);
    let (netlist, mut terms) = budget.pass("bit-blasting", system.size(), || {
        let (netlist, terms) = blast(system, reconstruction, budget)?;
        let size = netlist.size();
        Ok(((netlist, terms), size))
    })?;
    let netlist = netlist.pass("latch correspondence", budget, |netlist| {
        latch_correspondence(netlist, &mut terms, reconstruction, random, budget)
    })?;
    if netlist.circuit.size() > MAX_SOLVED_GATES.count() {
        return Ok((netlist, terms));
    }
    Ok((netlist.pass("SAT sweeping", budget, |netlist| sweep(netlist, random, budget))?, terms))
}

/// Every pass from words to gates in one go. Gives none for a system with a large array.
pub fn reduce_to_netlist(
    mut system: System,
    options: &Options,
    reconstruction: &mut Reconstruction,
    budget: &Budget,
) -> Work<Option<(Netlist, Terms)>> {
    sweep_words(&mut system, budget)?;
    merge_states(&mut system, options.certificate, reconstruction, budget)?;
    flatten(&mut system, MAX_ARRAY_GATES.get(), reconstruction, budget)?;
    if system.has_arrays() {
        return Ok(None);
    }
    to_netlist(system, reconstruction, options.seed, budget).map(Some)
}
