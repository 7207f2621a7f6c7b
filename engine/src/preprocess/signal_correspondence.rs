//! Signal correspondence: merges gates and latches that agree in every reachable state, under any
//! inputs (van Eijk, "Sequential Equivalence Checking Based on Structural Similarities").
//!
//! Simulation proposes classes, and induction splits them. Each step is built with every signal
//! replaced by its leader, which leaves most proofs trivial (Mony, Baumgartner, Paruthi and Kanzelman,
//! "Exploiting Suspected Redundancy without Proving It"). It can take long, so it runs beside the engines.

use std::sync::Arc;

use btor2::Terms;
use fastrand::Rng;
use runtime::{Budget, Work, tunable};

use super::partition::Partition;
use super::reconstruction::Reconstruction;
use crate::solver::aig::{Circuit, Gate, Lanes, Lit, Var};
use crate::solver::cone::{Cnf, ConeSolver};
use crate::system::{Netlist, Start};

tunable! {
    /// Two signals count as different after so many conflicts.
    CONFLICTS_PER_QUERY: "signal-correspondence.conflicts" = 1000, 1..=u64::MAX;
}
const GATE_TICKS: usize = 8;

/// The induction assumes the classes in so many steps.
pub fn signal_correspondence(
    netlist: &Netlist,
    depth: usize,
    terms: &mut Terms,
    reconstruction: &mut Reconstruction,
    random: &mut Rng,
    budget: &Budget,
) -> Work<Netlist> {
    let circuit = &netlist.circuit;
    let members = |lanes: &[Lanes]| {
        circuit.gates().map(|(var, _)| var.lit() ^ (lanes[var.index()] & 1 == 1)).collect()
    };
    let mut partition = Partition::new(netlist, members, random, budget)?;
    for step in 0..depth {
        while split(&mut partition, Start::Reset, step)? {}
    }
    while split(&mut partition, Start::Anywhere, depth)? {}

    let gates = circuit.to_terms(netlist.leaves(), terms);
    for (var, _) in circuit.gates() {
        if let Some(leader) = partition.classes.leader(var.lit()) {
            let [own, leader] = [var.lit(), leader].map(|lit| gates.term(lit, terms));
            reconstruction.rely_on_induction(terms.equal(own, leader), depth);
        }
    }
    Ok(netlist.merged(|var| partition.classes.leader(var.lit())))
}

/// One step, with each signal replaced by its leader.
struct Step {
    images: Vec<Lit>,
    /// By variable, for a leaf: the literal whose value it has in a counterexample.
    leaves: Vec<Lit>,
    /// Each variable whose own gate is not that of its leader, with both.
    claims: Vec<(Var, [Lit; 2])>,
}

/// Splits the classes that can fail after so many steps in which all hold. False if none can.
fn split(partition: &mut Partition, start: Start, depth: usize) -> Work<bool> {
    let (netlist, budget, mut circuit) = (partition.netlist, partition.budget, Circuit::default());
    let init = |init: Option<bool>| init.filter(|_| start == Start::Reset);
    let state =
        netlist.latches.iter().map(|it| init(it.init).map_or_else(|| circuit.leaf(), Lit::from));
    let (mut state, mut steps, mut premises) = (Vec::from_iter(state), Vec::new(), Vec::new());
    for time in 0..depth {
        let step = step(partition, &mut circuit, &state, true)?;
        premises.extend(netlist.constraints.iter().map(|it| [it.through(&step.images), Lit::TRUE]));
        // A free leaf that has given way to its leader needs no tie to it.
        let tied = step.claims.iter().filter(|it| time > 0 || netlist.circuit[it.0] != Gate::Leaf);
        premises.extend(tied.map(|&(_, pair)| pair));
        state = netlist.next_state(&step.images);
        steps.push(step);
    }
    steps.push(step(partition, &mut circuit, &state, false)?);
    let claims = &steps[depth].claims;
    let sources = Vec::from_iter(steps.iter().map(|step| &step.leaves[..]));
    let leaves = sources.iter().flat_map(|it| netlist.leaves().map(|(var, _)| it[var.index()]));
    let pairs = premises.iter().chain(claims.iter().map(|(_, pair)| pair));
    let kept = Vec::from_iter(leaves.chain(pairs.flatten().copied()));
    let cnf = Arc::new(Cnf::new(&circuit, &kept, false, budget)?);
    let mut solver = ConeSolver::new(Arc::clone(&cnf));
    for [a, b] in premises.into_iter().map(|pair| pair.map(|lit| cnf.image(lit))) {
        solver.add_clause([a, !b]);
        solver.add_clause([!a, b]);
    }

    let leaders = Vec::from_iter(claims.iter().map(|(var, _)| partition.classes.leader(var.lit())));
    let mut has_split = false;
    for (&(var, pair), leader) in claims.iter().zip(leaders) {
        // A signal whose class has split waits for the next round.
        if partition.classes.leader(var.lit()) != leader {
            continue;
        }
        let [a, b] = pair.map(|lit| cnf.image(lit));
        match solver.can_differ(a, b, CONFLICTS_PER_QUERY.count(), budget)? {
            Some(false) => solver.add_equivalence(a, b),
            Some(true) => {
                partition.follow(&sources, |lit| solver.value(cnf.image(lit)))?;
                has_split = true;
            }
            None => has_split |= partition.classes.split_by(|member| member.var() == var),
        }
    }
    Ok(has_split)
}

fn step(
    partition: &Partition,
    circuit: &mut Circuit,
    state: &[Lit],
    is_premise: bool,
) -> Work<Step> {
    partition.budget.spend(GATE_TICKS * partition.netlist.circuit.size())?;
    let mut claims = Vec::new();
    let images = partition.netlist.copy_step(circuit, state, |var, images| {
        let pair = [images[var.index()], partition.classes.leader(var.lit())?.through(images)];
        claims.extend((pair[0] != pair[1]).then_some((var, pair)));
        Some(pair[1])
    });
    let mut leaves = images.clone();
    claims.iter().filter(|_| !is_premise).for_each(|&(var, [own, _])| leaves[var.index()] = own);
    Ok(Step { images, leaves, claims })
}
