//! The order of the latches and inputs. The size of a diagram depends on little else.
//!
//! A walk from the property gives a first order. Then each gate and leaf is pulled towards its
//! neighbours in the circuit, as in FORCE (Aloul, Markov and Sakallah).

use std::collections::VecDeque;

use runtime::{Budget, Work};

use crate::solver::aig::{Gate, Lit, Var};
use crate::system::Netlist;

const ROUNDS: usize = 200;
/// How hard a variable holds on to its place, where a sole user pulls with 1. It damps swings.
const INERTIA: f64 = 0.2;

/// Every leaf, once. `allowed` are the conditions on a step.
///
/// Inputs that constrain each other mostly choose one action among many, and come first.
pub fn arrange(netlist: &Netlist, allowed: &[Lit], budget: &Budget) -> Work<Vec<Var>> {
    let circuit = &netlist.circuit;
    let mut leaves = settle(netlist, walk(netlist), budget)?;
    let mut has_latch = vec![false; circuit.size()];
    netlist.latches.iter().for_each(|latch| has_latch[latch.var.index()] = true);
    for (var, gate) in circuit.gates() {
        has_latch[var.index()] |= gate.fanin().iter().any(|lit| has_latch[lit.var().index()]);
    }
    let on_inputs = allowed.iter().copied().filter(|lit| !has_latch[lit.var().index()]);
    let is_choice = circuit.cone(on_inputs, |_| None);
    leaves.sort_by_key(|leaf| !is_choice[leaf.index()]);
    Ok(leaves)
}

/// The leaves depth first within a step, and breadth first over the steps.
fn walk(netlist: &Netlist) -> Vec<Var> {
    let mut next_of = vec![None; netlist.circuit.size()];
    netlist.latches.iter().for_each(|latch| next_of[latch.var.index()] = Some(latch.next));
    let (mut leaves, mut seen) = (Vec::new(), vec![false; netlist.circuit.size()]);
    seen[Lit::FALSE.var().index()] = true;
    let mut roots: VecDeque<Lit> = netlist.conditions().collect();
    let mut unread = netlist.leaves().map(|(var, _)| var.lit());
    let mut pending = Vec::new();
    while let Some(var) =
        pending.pop().or_else(|| roots.pop_front().or_else(|| unread.next())).map(Lit::var)
    {
        match netlist.circuit[var] {
            _ if std::mem::replace(&mut seen[var.index()], true) => {}
            Gate::Leaf => {
                leaves.push(var);
                roots.extend(next_of[var.index()]);
            }
            gate => pending.extend(gate.fanin().iter().rev()),
        }
    }
    leaves
}

fn settle(netlist: &Netlist, mut leaves: Vec<Var>, budget: &Budget) -> Work<Vec<Var>> {
    let links = links(netlist);
    let mut places = vec![0.0; netlist.circuit.size()];
    let spread = |leaves: &[Var], places: &mut [f64]| {
        leaves.iter().enumerate().for_each(|(rank, leaf)| places[leaf.index()] = rank as f64);
    };
    spread(&leaves, &mut places);
    for (var, gate) in netlist.circuit.gates().filter(|&(_, gate)| gate != Gate::Leaf) {
        let fanin = gate.fanin().iter().map(|lit| places[lit.var().index()]);
        places[var.index()] = fanin.sum::<f64>() / gate.fanin().len() as f64;
    }
    for _ in 0..ROUNDS {
        budget.spend(links.len())?;
        let mut pulls: Vec<_> = places.iter().map(|place| (INERTIA * place, INERTIA)).collect();
        for &([a, b], weight) in &links {
            pulls[a] = (pulls[a].0 + weight * places[b], pulls[a].1 + weight);
            pulls[b] = (pulls[b].0 + weight * places[a], pulls[b].1 + weight);
        }
        places = pulls.into_iter().map(|(sum, weight)| sum / weight).collect();
        leaves.sort_by(|a, b| places[a.index()].total_cmp(&places[b.index()]));
        spread(&leaves, &mut places);
    }
    Ok(leaves)
}

/// Each wire with its weight. A signal that goes everywhere says little about any one place.
fn links(netlist: &Netlist) -> Vec<([usize; 2], f64)> {
    let mut wires: Vec<(Var, Lit)> = netlist.latches.iter().map(|l| (l.var, l.next)).collect();
    for (var, gate) in netlist.circuit.gates() {
        wires.extend(gate.fanin().iter().map(|&lit| (var, lit)));
    }
    let mut fanout = vec![0.0; netlist.circuit.size()];
    wires.iter().for_each(|(_, source)| fanout[source.var().index()] += 1.0);
    let link = |(user, source): (Var, Lit)| {
        ([user.index(), source.var().index()], f64::sqrt(fanout[source.var().index()]).recip())
    };
    wires.into_iter().map(link).collect()
}
