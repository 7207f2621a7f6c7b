//! Exact reachability with bit-vector decision diagrams.
//!
//! Sets of states grow ring by ring, from the initial states or from the bad ones, until the two
//! meet or nothing is new. Depth costs little; wide relations between words cost too much.

mod clusters;
mod cover;
mod encode;
mod invariants;
mod layout;
mod machine;
mod narrow_bmc;
mod order;
mod room;
mod search;
mod translate;
mod traps;
mod words;

use btor2::Terms;
pub use cover::cube;
pub use invariants::cluster_invariants;
use layout::Layout;
pub use layout::{Packer, bit_at};
use machine::Machine;
pub use narrow_bmc::{has_narrow_inputs, narrow_bmc};
pub use room::Collector;
use search::Conclusion;
pub use search::Direction;

use crate::budget::{Budget, Stop, Work};
use crate::circuit::Netlist;
use crate::evidence::Finding;
use crate::proof::confirm;
use crate::race::Context;

pub type Forest = bvdd::Forest<Budget>;

/// `terms` is the arena that names the netlist's leaves. The diagrams may have `room` edges.
pub fn reachability(
    netlist: &Netlist,
    mut terms: Terms,
    direction: Direction,
    room: usize,
    context: &Context,
) -> Work<Finding> {
    let budget = &context.budget;
    if !fits(netlist) {
        return Err(Stop::Declined("the model has too many bits for diagrams".into()));
    }
    let traps = traps::find(netlist, budget)?;
    let allowed =
        netlist.circuit.factors(netlist.constraints.iter().copied().chain(traps.avoided()));
    let layout = Layout::new(netlist, &order::arrange(netlist, &allowed, budget)?);
    let mut forest = Forest::with_meter(room, budget.clone());
    let machine = Machine::new(&mut forest, netlist, &layout, &traps, &allowed)?;
    match search::search(&mut forest, &machine, direction, context)? {
        Conclusion::BoundCleared => Ok(Finding::BoundCleared),
        Conclusion::Path(states) => {
            translate::trace(&forest, netlist, &layout, &states, budget).map(Finding::Trace)
        }
        Conclusion::Invariant(set) => {
            let inside = translate::condition(&forest, set, netlist, &layout, &mut terms, budget)?;
            drop(forest);
            let trapped = traps.condition(&mut terms);
            let invariant = terms.or(inside, trapped);
            confirm(netlist.to_system(terms), vec![invariant], context)
        }
    }
}

/// Whether there are enough variables for the netlist's bits.
fn fits(netlist: &Netlist) -> bool {
    2 * (netlist.latches.len() + netlist.inputs.len()) <= 8 * bvdd::Var::LIMIT
}

impl bvdd::Meter for Budget {
    fn spend(&mut self, steps: usize) -> bool {
        const TICKS_PER_STEP: usize = 10;
        Budget::spend(self, TICKS_PER_STEP * steps).is_ok()
    }
}

impl From<bvdd::Error> for Stop {
    fn from(error: bvdd::Error) -> Self {
        match error {
            bvdd::Error::Interrupted => Self::Cancelled,
            _ => Self::Declined(error.to_string()),
        }
    }
}
