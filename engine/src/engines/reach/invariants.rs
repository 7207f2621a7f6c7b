//! The values that clusters of latches never take, as lemmas for the other engines.

use bvdd::{Bit, Diagram};
use runtime::{Budget, Stop, Work};
use rustc_hash::FxHashSet;

use super::clusters::{Cluster, Clusters};
use super::cover::cubes_outside;
use super::layout::Layout;
use super::machine::Machine;
use super::node_limit::Collector;
use super::{Forest, order};
use crate::context::Context;
use crate::solver::aig::{Lit, Var};
use crate::system::{Netlist, Traps};

/// What one cluster may take: edges, ticks for its images, free bits around it, and clauses.
const NODE_LIMIT: usize = 100_000;
const ALLOWANCE: u64 = 2_000_000;
const MAX_INPUTS: usize = 200;
const MAX_CUBES: usize = 300;

/// The clusters nearest to the property come first, and the far ones seldom help.
const TOTAL_ALLOWANCE: u64 = 25_000_000;

/// Publishes the invariant of each cluster as soon as it is known.
pub fn cluster_invariants(netlist: &Netlist, context: &Context) -> Work<()> {
    let budget = &context.budget;
    let mut clusters = Clusters::new(netlist, budget)?;
    let mut published = FxHashSet::default();
    let allowance = budget.allow(TOTAL_ALLOWANCE);
    while let Some(cluster) = clusters.next()?.filter(|_| !allowance.is_spent()) {
        match unreached(&cluster, budget) {
            Ok(cubes) => {
                let cubes = cubes.into_iter().flatten();
                netlist.lemmas.publish(cubes.filter(|cube| published.insert(cube.clone())));
            }
            Err(Stop::Declined(_)) => {}
            Err(stop) => return Err(stop),
        }
    }
    Ok(())
}

/// Cubes that cover all that the cluster does not reach, unless that is too costly.
fn unreached(cluster: &Cluster, budget: &Budget) -> Work<Option<Vec<Vec<Lit>>>> {
    let Cluster { netlist, positions } = cluster;
    if netlist.inputs.len() > MAX_INPUTS || netlist.latches.iter().all(|l| l.init.is_none()) {
        return Ok(None);
    }
    let allowed = &netlist.constraints;
    let layout = Layout::new(netlist, &order::arrange(netlist, allowed, budget)?);
    let mut forest = Forest::with_meter(NODE_LIMIT, budget.clone());
    let machine = Machine::new(&mut forest, netlist, &layout, &Traps::default(), allowed)?;
    let Some(reached) = reached(&mut forest, &machine, budget)? else { return Ok(None) };
    forest.collect([reached]);

    let literal = |(bit, value): (Bit, bool)| {
        let latch = machine.state.iter().position(|&state| state == bit);
        Var::new(1 + positions[latch.expect("a set of states tests only latches")]).is(value)
    };
    let literals = |cube: Vec<_>| {
        let mut literals: Vec<Lit> = cube.into_iter().map(literal).collect();
        literals.sort_unstable();
        literals
    };
    let cubes = cubes_outside(&mut forest, reached, MAX_CUBES)?;
    Ok(cubes.map(|cubes| cubes.into_iter().map(literals).collect()))
}

fn reached(forest: &mut Forest, machine: &Machine, budget: &Budget) -> Work<Option<Diagram>> {
    let (allowance, mut collector) = (budget.allow(ALLOWANCE), Collector::default());
    let (mut reached, mut frontier) = (Diagram::EMPTY, machine.initial);
    while !frontier.is_empty() && !allowance.is_spent() {
        reached = forest.or(reached, frontier)?;
        collector.tidy(forest, machine.diagrams().chain([reached, frontier]));
        let successors = forest.image(&machine.steps, frontier)?;
        frontier = forest.minus(successors, reached)?;
    }
    Ok(frontier.is_empty().then_some(reached))
}
