//! Passes that make a system smaller or simpler, and note their way back.

mod ackermann;
mod blast;
mod classes;
mod flatten;
mod merge_latches;
mod merge_states;
mod narrow_data;
mod push_reads;
mod sweep;

use btor2::Terms;

pub use ackermann::ackermann;
pub use blast::blast;
pub use flatten::{MAX_ARRAY_GATES, flatten};
pub use merge_states::merge_states;
pub use narrow_data::narrow_data;
pub use push_reads::{push_reads, pushed_read};

use crate::Options;
use crate::budget::{Budget, Work};
use crate::circuit::Netlist;
use crate::system::System;
use crate::way_back::WayBack;

/// A system without arrays as a reduced netlist, with the arena that names its leaves.
pub fn to_netlist(
    system: System,
    way_back: &mut WayBack,
    seed: u64,
    budget: &Budget,
) -> Work<(Netlist, Terms)> {
    let mut random = fastrand::Rng::with_seed(seed);
    let (netlist, mut terms) = blast(system, way_back, budget)?;
    let netlist = merge_latches::merge_latches(netlist, &mut terms, way_back, &mut random, budget)?;
    Ok((sweep::sweep(netlist, &mut random, budget)?, terms))
}

/// Every pass from words to gates in one go. Gives none for a system with a large array.
pub fn reduce_to_netlist(
    mut system: System,
    options: &Options,
    way_back: &mut WayBack,
    budget: &Budget,
) -> Work<Option<(Netlist, Terms)>> {
    merge_states(&mut system, options.certificate, way_back, budget)?;
    flatten(&mut system, MAX_ARRAY_GATES, way_back, budget)?;
    if system.has_arrays() {
        return Ok(None);
    }
    to_netlist(system, way_back, options.seed, budget).map(Some)
}
