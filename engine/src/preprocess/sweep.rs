//! SAT sweeping: merges gates that compute one function of the leaves.
//!
//! Simulation proposes the pairs, and each counterexample refines them (Kuehlmann, "Dynamic
//! Transition Relation Simplification for Bounded Property Checking"). Every later query gains.

use std::sync::Arc;

use fastrand::Rng;
use runtime::{Budget, Work, tunable};

use super::classes::Classes;
use crate::solver::aig::{Gate, Lanes, Lit, Var, all_lanes};
use crate::solver::cone::{Cnf, ConeSolver};
use crate::system::Netlist;

tunable! {
    /// After this many ticks, no more gates are compared.
    ALLOWANCE: "sweep.ticks" = 30_000_000, 0..=u64::MAX;
    /// Two gates count as different after so many conflicts.
    CONFLICTS_PER_QUERY: "sweep.conflicts" = 50, 1..=u64::MAX;
}
const RANDOM_ROUNDS: usize = 16;
/// The lanes given to one counterexample, with different values for the leaves that it leaves open.
const LANES_PER_PATTERN: u32 = 4;

pub fn sweep(netlist: Netlist, random: &mut Rng, budget: &Budget) -> Work<Netlist> {
    let circuit = &netlist.circuit;
    let allowance = budget.allow(ALLOWANCE.get());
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
            match solver.can_differ(var.lit(), leader, CONFLICTS_PER_QUERY.count(), budget)? {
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
