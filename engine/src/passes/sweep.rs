//! SAT sweeping: merges gates that compute one function of the leaves.

use std::sync::Arc;

use fastrand::Rng;

use super::classes::Classes;
use crate::budget::{Budget, Work};
use crate::circuit::{Gate, Lanes, Lit, Netlist, Var, all_lanes};
use crate::cone_sat::{Cnf, ConeSolver};

const ALLOWANCE: u64 = 30_000_000;
const CONFLICTS_PER_QUERY: usize = 50;
const RANDOM_ROUNDS: usize = 16;
/// The lanes given to one counterexample, with different values for the leaves that it leaves open.
const LANES_PER_PATTERN: u32 = 4;

pub fn sweep(netlist: Netlist, random: &mut Rng, budget: &Budget) -> Work<Netlist> {
    let circuit = &netlist.circuit;
    let allowance = budget.allow(ALLOWANCE);
    let mut lanes: Vec<Lanes> = vec![0; circuit.size()];
    circuit.simulate(&mut lanes);
    let members = circuit.gates().map(|(var, _)| var.lit() ^ (lanes[var.index()] != 0));
    let mut classes = Classes::new(circuit.size(), members.collect());
    let mut refine = |classes: &mut Classes, lanes: &mut [Lanes]| {
        circuit.simulate(lanes);
        classes.refine(lanes, Lanes::MAX);
        netlist.leaves().for_each(|(var, _)| lanes[var.index()] = random.u64(..));
        budget.spend(circuit.size())
    };
    for _ in 0..=RANDOM_ROUNDS {
        refine(&mut classes, &mut lanes)?;
    }

    // With every variable kept, each has the same number in the clauses as in the circuit.
    let everything: Vec<Lit> = circuit.gates().map(|(var, _)| var.lit()).collect();
    let mut solver = ConeSolver::new(Arc::new(Cnf::new(circuit, &everything, false, budget)?));
    let mut replacements: Vec<Option<Lit>> = vec![None; circuit.size()];
    let mut pending: Vec<Var> =
        circuit.gates().rev().filter(|&(_, gate)| gate != Gate::Leaf).map(|(var, _)| var).collect();
    let mut refuted = Vec::new();
    while let Some(var) = pending.pop().filter(|_| !allowance.is_spent()) {
        if let Some(leader) = classes.leader(var.lit()) {
            match solver.can_differ(var.lit(), leader, CONFLICTS_PER_QUERY, budget)? {
                Some(false) => {
                    solver.add_equivalence(var.lit(), leader);
                    replacements[var.index()] = Some(leader);
                }
                Some(true) => {
                    let mask = ((1 << LANES_PER_PATTERN) - 1)
                        << (LANES_PER_PATTERN * refuted.len() as u32);
                    for lit in solver.model() {
                        let lanes = &mut lanes[lit.var().index()];
                        *lanes = *lanes & !mask | all_lanes(!lit.is_negated()) & mask;
                    }
                    refuted.push(var);
                }
                None => {}
            }
        }
        if refuted.len() as u32 == Lanes::BITS / LANES_PER_PATTERN
            || pending.is_empty() && !refuted.is_empty()
        {
            refine(&mut classes, &mut lanes)?;
            pending.extend(refuted.drain(..).rev());
        }
    }
    Ok(netlist.merged(|var| replacements[var.index()]))
}
