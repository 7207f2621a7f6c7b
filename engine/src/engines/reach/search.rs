//! Breadth-first search over sets of states.

use bvdd::Diagram;
use runtime::Work;

use super::Forest;
use super::cover::cube;
use super::machine::Machine;
use super::node_limit::Collector;
use crate::context::Context;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From the initial states.
    Forward,
    /// From the bad states.
    Backward,
}

pub enum Termination {
    /// Single states, from an initial one to a bad one.
    Path(Vec<Diagram>),
    Invariant(Diagram),
    SafeToBound,
}

pub fn search(
    forest: &mut Forest,
    machine: &Machine,
    direction: Direction,
    context: &Context,
) -> Work<Termination> {
    let (mut frontier, goal) = match direction {
        Direction::Forward => (machine.initial, machine.bad),
        Direction::Backward => (machine.bad, machine.initial),
    };
    let (mut rings, mut reached) = (Vec::new(), Diagram::EMPTY);
    let mut collector = Collector::default();
    while !frontier.is_empty() {
        context.budget.report(rings.len());
        if !forest.is_disjoint(frontier, goal)? {
            let met = forest.and(frontier, goal)?;
            return retrace(forest, machine, direction, &rings, met).map(Termination::Path);
        }
        rings.push(frontier);
        context.raise_safe_depth(rings.len());
        if context.is_bound_safe() {
            return Ok(Termination::SafeToBound);
        }
        reached = forest.or(reached, frontier)?;
        collector.tidy(forest, machine.diagrams().chain(rings.iter().copied()).chain([reached]));
        let neighbours = step(forest, machine, direction, frontier)?;
        let neighbours = forest.and(neighbours, machine.within)?;
        frontier = forest.minus(neighbours, reached)?;
    }
    Ok(Termination::Invariant(match direction {
        Direction::Forward => reached,
        Direction::Backward => forest.not(reached)?,
    }))
}

fn step(
    forest: &mut Forest,
    machine: &Machine,
    direction: Direction,
    states: Diagram,
) -> Work<Diagram> {
    Ok(match direction {
        Direction::Forward => forest.image(&machine.steps, states)?,
        Direction::Backward => forest.preimage(&machine.steps, states)?,
    })
}

/// Walks back through the rings from a state of `met`, which lies just beyond the last.
fn retrace(
    forest: &mut Forest,
    machine: &Machine,
    direction: Direction,
    rings: &[Diagram],
    met: Diagram,
) -> Work<Vec<Diagram>> {
    let is_forward = direction == Direction::Forward;
    let opposite = if is_forward { Direction::Backward } else { Direction::Forward };
    let mut path = vec![one_state(forest, machine, met)?];
    let mut collector = Collector::default();
    for &ring in rings.iter().rev() {
        collector.tidy(forest, machine.diagrams().chain(rings.iter().chain(&path).copied()));
        let neighbours = step(forest, machine, opposite, path[path.len() - 1])?;
        let candidates = forest.and(neighbours, ring)?;
        path.push(one_state(forest, machine, candidates)?);
    }
    if is_forward {
        path.reverse();
    }
    Ok(path)
}

fn one_state(forest: &mut Forest, machine: &Machine, states: Diagram) -> Work<Diagram> {
    let member = forest.pick(states).expect("each ring is next to the one before it");
    cube(forest, machine.state.iter().map(|&bit| (bit, super::translate::value(&member, bit))))
}
