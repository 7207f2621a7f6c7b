//! Exact reachability with bit-vector decision diagrams.
//!
//! Sets of states grow ring by ring, from the initial states or from the bad ones, until the two
//! meet or nothing is new. Depth costs little; wide relations between words cost too much. (Burch,
//! Clarke, McMillan, Dill and Hwang, "Symbolic Model Checking: 10^20 States and Beyond".)

mod clusters;
mod cover;
mod encode;
mod fair_cycles;
mod invariants;
mod layout;
mod machine;
mod narrow_bmc;
mod node_limit;
mod order;
mod search;
mod translate;
mod words;

use btor2::Terms;
pub use cover::cube;
pub use fair_cycles::fair_cycles;
pub use invariants::cluster_invariants;
use layout::Layout;
pub use layout::{Packer, bit_at};
use machine::Machine;
pub use narrow_bmc::{has_narrow_inputs, narrow_bmc};
pub use node_limit::Collector;
use runtime::{Budget, Stop, Work};
pub use search::Direction;
use search::Termination;

use crate::certify::confirm;
use crate::context::Context;
use crate::system::{Finding, Netlist, Traps};

pub type Forest = bvdd::Forest<Budget>;

/// `terms` is the arena that names the netlist's leaves. The diagrams may have `limit` edges.
pub fn reachability(
    netlist: &Netlist,
    mut terms: Terms,
    direction: Direction,
    limit: usize,
    context: &Context,
) -> Work<Finding> {
    let budget = &context.budget;
    let traps = Traps::find(netlist, budget)?;
    let (mut forest, machine, layout) = prepare(netlist, &traps, limit, budget)?;
    match search::search(&mut forest, &machine, direction, context)? {
        Termination::SafeToBound => Ok(Finding::SafeToBound),
        Termination::Path(states) => {
            translate::trace(&forest, netlist, &layout, &states, budget).map(Finding::Trace)
        }
        Termination::Invariant(set) => {
            let inside = translate::condition(&forest, set, netlist, &layout, &mut terms, budget)?;
            drop(forest);
            let trapped = traps.condition(&mut terms);
            let invariant = terms.or(inside, trapped);
            confirm(netlist.to_system(terms), vec![invariant], context)
        }
    }
}

fn prepare(
    netlist: &Netlist,
    traps: &Traps,
    limit: usize,
    budget: &Budget,
) -> Work<(Forest, Machine, Layout)> {
    if !fits(netlist) {
        return Err(Stop::Declined("the model has too many bits for diagrams".into()));
    }
    let allowed =
        netlist.circuit.factors(netlist.constraints.iter().copied().chain(traps.avoided()));
    let layout = Layout::new(netlist, &order::arrange(netlist, &allowed, budget)?);
    let mut forest = Forest::with_meter(limit, budget.clone());
    let machine = Machine::new(&mut forest, netlist, &layout, traps, &allowed)?;
    Ok((forest, machine, layout))
}

/// Whether there are enough variables for the netlist's bits.
fn fits(netlist: &Netlist) -> bool {
    2 * (netlist.latches.len() + netlist.inputs.len()) <= 8 * bvdd::Var::LIMIT
}
