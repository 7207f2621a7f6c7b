//! Latch correspondence: merges latches that stay constant, equal or opposite.
//!
//! Simulation proposes classes; each round assumes them in one step and asks whether they hold in
//! the next (van Eijk, "Sequential Equivalence Checking Based on Structural Similarities"). A
//! counterexample is simulated onwards, which splits more.

use std::sync::Arc;

use btor2::{Term, Terms};
use fastrand::Rng;
use runtime::{Allowance, Budget, Work, tunable};

use super::classes::Classes;
use super::partition::Partition;
use super::reconstruction::Reconstruction;
use crate::solver::aig::Lit;
use crate::solver::cone::{Cnf, ConeSolver};
use crate::system::Netlist;

tunable! {
    /// In a netlist with more gates, no pass asks a solver. Making its clauses would take all their ticks.
    pub MAX_SOLVED_GATES: "passes.max-solved-gates" = 150_000, 0..=u64::MAX;
    /// After this many ticks, latches count as different unless their next values are one gate.
    SOLVING_ALLOWANCE: "latch-correspondence.solving-ticks" = 40_000_000, 0..=u64::MAX;
    /// The ticks for a first run without a solver, which is enough for most latches that merge.
    STRUCTURAL_ALLOWANCE: "latch-correspondence.structural-ticks" = 15_000_000, 0..=u64::MAX;
    /// After this many ticks, the pass gives up.
    TOTAL_ALLOWANCE: "latch-correspondence.ticks" = 70_000_000, 0..=u64::MAX;
    /// Two latches count as different after so many conflicts.
    CONFLICTS_PER_QUERY: "latch-correspondence.conflicts" = 200, 1..=u64::MAX;
}
const REBUILD_TICKS: usize = 8;

pub fn latch_correspondence(
    netlist: Netlist,
    terms: &mut Terms,
    reconstruction: &mut Reconstruction,
    random: &mut Rng,
    budget: &Budget,
) -> Work<Netlist> {
    let mut netlist =
        merge(netlist, [0, STRUCTURAL_ALLOWANCE.get()], terms, reconstruction, random, budget)?;
    if netlist.circuit.size() <= MAX_SOLVED_GATES.count() {
        let allowances = [SOLVING_ALLOWANCE.get(), TOTAL_ALLOWANCE.get()];
        netlist = merge(netlist, allowances, terms, reconstruction, random, budget)?;
    }
    Ok(netlist)
}

fn merge(
    netlist: Netlist,
    allowances: [u64; 2],
    terms: &mut Terms,
    reconstruction: &mut Reconstruction,
    random: &mut Rng,
    budget: &Budget,
) -> Work<Netlist> {
    let size = netlist.circuit.size();
    let initially_false =
        netlist.latches.iter().filter_map(|latch| Some(latch.var.lit() ^ latch.init?));
    let allowances = allowances.map(|ticks| budget.allow(ticks));
    let members = |_: &_| initially_false.chain([Lit::FALSE]).collect();
    let mut partition = Partition::new(&netlist, members, random, budget)?;
    if !converge(&mut partition, allowances)? {
        return Ok(netlist);
    }

    let classes = partition.classes;
    let mut names = vec![Term::FALSE; size];
    netlist.leaves().for_each(|(var, name)| names[var.index()] = name);
    for latch in &netlist.latches {
        if let Some(leader) = classes.leader(latch.var.lit()) {
            let difference = terms.xor(latch.name, names[leader.var().index()]);
            reconstruction.rely_on(terms.equal(difference, leader.is_negated().into()));
        }
    }
    Ok(netlist.merged(|var| classes.leader(var.lit())))
}

/// Splits the classes until they are inductive. False if that leaves none, or takes too long.
fn converge(partition: &mut Partition, [solving, total]: [Allowance; 2]) -> Work<bool> {
    let (netlist, budget) = (partition.netlist, partition.budget);
    while !partition.classes.is_empty() && !total.is_spent() {
        budget.spend(REBUILD_TICKS * netlist.circuit.size())?;
        let (circuit, images) = netlist.merged_circuit(|var| partition.classes.leader(var.lit()));
        let mut nexts = vec![Lit::FALSE; images.len()];
        netlist
            .latches
            .iter()
            .for_each(|latch| nexts[latch.var.index()] = latch.next.through(&images));
        let pair = |classes: &Classes, lit: Lit| {
            let pair = [lit, classes.leader(lit)?].map(|lit| lit.through(&nexts));
            (pair[0] != pair[1]).then_some(pair)
        };
        let latches = || netlist.latches.iter().map(|latch| latch.var.lit());
        let unproved: Vec<Lit> =
            latches().filter(|&lit| pair(&partition.classes, lit).is_some()).collect();
        if unproved.is_empty() {
            return Ok(true);
        } else if solving.is_spent() {
            partition.classes.split_by(|lit| lit.through(&nexts));
            continue;
        }

        let constraints = netlist.constraints.iter().map(|lit| lit.through(&images));
        let compared =
            unproved.iter().flat_map(|&lit| [Some(lit), partition.classes.leader(lit)]).flatten();
        let mut kept: Vec<Lit> = netlist.leaves().map(|(var, _)| images[var.index()]).collect();
        kept.extend(constraints.clone().chain(compared.map(|lit| lit.through(&nexts))));
        let cnf = Arc::new(Cnf::new(&circuit, &kept, false, budget)?);
        let mut solver = ConeSolver::new(Arc::clone(&cnf));
        constraints.for_each(|constraint| solver.add_clause([cnf.image(constraint)]));

        let leaders: Vec<Option<Lit>> =
            unproved.iter().map(|&lit| partition.classes.leader(lit)).collect();
        let mut is_stable = true;
        for (lit, leader) in unproved.into_iter().zip(leaders) {
            // A latch whose class has split waits for the next round.
            let Some(pair) =
                pair(&partition.classes, lit).filter(|_| partition.classes.leader(lit) == leader)
            else {
                continue;
            };
            let [a, b] = pair.map(|lit| cnf.image(lit));
            let can_differ = solver.can_differ(a, b, CONFLICTS_PER_QUERY.count(), budget)?;
            is_stable &= can_differ == Some(false);
            if can_differ == Some(true) {
                partition.follow(&[&images], |leaf| solver.value(cnf.image(leaf)))?;
            }
            if can_differ != Some(false) && partition.classes.leader(lit) == leader {
                partition.classes.split_by(|member| member.var() == lit.var());
            }
            if solving.is_spent() {
                is_stable = false;
                break;
            }
        }
        if is_stable {
            return Ok(true);
        }
    }
    Ok(false)
}
