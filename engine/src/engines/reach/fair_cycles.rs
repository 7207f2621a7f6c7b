//! Fair cycles by a nested fixpoint (Emerson and Lei, "Efficient Model Checking in Fragments of the
//! Propositional Mu-Calculus").
//!
//! The *hull* starts as the reachable states. Each round keeps those that can take a fair step into
//! it. What is left holds a lasso; if nothing is, the round that drops a state is its rank.

use btor2::{Sort, Terms};
use bvdd::Diagram;
use runtime::Work;

use super::machine::Machine;
use super::search::{Direction, Termination, search};
use super::{Forest, prepare, translate};
use crate::certify::confirm_ranking;
use crate::context::Context;
use crate::system::{Latch, Netlist, Recurrence, Traps};

/// A step is fair where `netlist` calls it bad. The diagrams may have `limit` edges.
pub fn fair_cycles(
    netlist: &Netlist,
    mut terms: Terms,
    limit: usize,
    context: &Context,
) -> Work<Recurrence> {
    let (mut flagged, name, budget) =
        (netlist.clone(), terms.variable(Sort::BOOL), &context.budget);
    let var = flagged.circuit.leaf().var();
    flagged.latches.push(Latch { var, name, word: name, init: Some(false), next: netlist.bad });
    flagged.bad = var.lit();
    let traps = Traps::find(netlist, budget)?;
    let (mut forest, mut machine, layout) = prepare(&flagged, &traps, limit, budget)?;
    let (forest, initial, after_fair) = (&mut forest, machine.initial, machine.bad);
    machine.kept = vec![initial, after_fair];

    let reached = closure(forest, &mut machine, Direction::Forward, initial, context)?;
    let mut hulls = vec![forest.exists(reached, &[layout.bit(var)].into_iter().collect())?];
    while let Some(&hull) = hulls.last().filter(|hull| !hull.is_empty()) {
        machine.within = hull;
        machine.kept.push(hull);
        let entries = forest.and(hull, after_fair)?;
        let sources = forest.preimage(&machine.steps, entries)?;
        let sources = forest.and(sources, hull)?;
        let smaller = closure(forest, &mut machine, Direction::Backward, sources, context)?;
        if smaller == hull {
            let (states, start) = lasso(forest, &mut machine, initial, after_fair, context)?;
            let mut trace = translate::trace(forest, &flagged, &layout, &states, budget)?;
            trace.steps.pop();
            return Ok(Recurrence::Lasso { trace, start });
        }
        hulls.push(smaller);
    }

    let trapped = traps.condition(&mut terms);
    let mut rank = Vec::new();
    for &hull in hulls.iter().rev() {
        let is_inside = translate::condition(forest, hull, netlist, &layout, &mut terms, budget)?;
        rank.push(terms.ite(trapped, false.into(), is_inside));
    }
    let invariant = terms.or(rank[rank.len() - 1], trapped);
    confirm_ranking(netlist.to_system(terms), Vec::new(), vec![invariant], rank, context)
}

/// The states that are reached from `seed`, or that reach it.
fn closure(
    forest: &mut Forest,
    machine: &mut Machine,
    direction: Direction,
    seed: Diagram,
    context: &Context,
) -> Work<Diagram> {
    (machine.initial, machine.bad) = match direction {
        Direction::Forward => (seed, Diagram::EMPTY),
        Direction::Backward => (Diagram::EMPTY, seed),
    };
    let Termination::Invariant(set) = search(forest, machine, direction, context)? else {
        unreachable!("no path has an end in the empty set")
    };
    Ok(if direction == Direction::Forward { set } else { forest.not(set)? })
}

/// The states of a lasso in the hull, and the position at which the last was visited before.
fn lasso(
    forest: &mut Forest,
    machine: &mut Machine,
    initial: Diagram,
    after_fair: Diagram,
    context: &Context,
) -> Work<(Vec<Diagram>, usize)> {
    let (mut states, mut from) = (Vec::new(), initial);
    loop {
        let goal = forest.and(after_fair, machine.within)?;
        let onwards = path(forest, machine, from, goal, context)?;
        states.extend(onwards.expect("the hull always has a further fair step"));
        let start = states.len() - 1;
        from = forest.image(&machine.steps, states[start])?;
        // If it cannot come back, it has gone down to a later strongly connected component.
        if let Some(back) = path(forest, machine, from, states[start], context)? {
            return Ok(([states, back].concat(), start));
        }
    }
}

fn path(
    forest: &mut Forest,
    machine: &mut Machine,
    from: Diagram,
    to: Diagram,
    context: &Context,
) -> Work<Option<Vec<Diagram>>> {
    (machine.initial, machine.bad) = (from, to);
    let Termination::Path(states) = search(forest, machine, Direction::Forward, context)? else {
        return Ok(None);
    };
    machine.kept.extend(&states);
    Ok(Some(states))
}
