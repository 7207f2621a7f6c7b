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

use super::classes::Classes;
use super::reconstruction::Reconstruction;
use crate::solver::aig::{Circuit, Gate, Lanes, Lit, Var, all_lanes};
use crate::solver::cone::{Cnf, ConeSolver};
use crate::system::{Netlist, Start};

tunable! {
    /// Two signals count as different after so many conflicts.
    CONFLICTS_PER_QUERY: "signal-correspondence.conflicts" = 1000, 1..=u64::MAX;
}
/// How many steps that split nothing end a simulation.
const PATIENCE_FROM_RESET: usize = 32;
const PATIENCE_FROM_COUNTEREXAMPLE: usize = 2;
const GATE_TICKS: usize = 8;

pub fn signal_correspondence(
    netlist: &Netlist,
    terms: &mut Terms,
    reconstruction: &mut Reconstruction,
    random: &mut Rng,
    budget: &Budget,
) -> Work<Netlist> {
    let (circuit, mut lanes) = (&netlist.circuit, vec![0; netlist.circuit.size()]);
    netlist.reset(&mut lanes, random);
    circuit.simulate(&mut lanes);
    let members = circuit.gates().map(|(var, _)| var.lit() ^ (lanes[var.index()] & 1 == 1));
    let classes = Classes::new(circuit.size(), members.collect());
    let mut search = Search { netlist, classes, lanes, random, budget };
    search.simulate(Lanes::MAX, PATIENCE_FROM_RESET)?;
    while search.split(Start::Reset)? {}
    while search.split(Start::Anywhere)? {}

    let gates = circuit.to_terms(netlist.leaves(), terms);
    for (var, _) in circuit.gates() {
        if let Some(leader) = search.classes.leader(var.lit()) {
            let [own, leader] = [var.lit(), leader].map(|lit| gates.term(lit, terms));
            reconstruction.rely_on(terms.equal(own, leader));
        }
    }
    Ok(netlist.merged(|var| search.classes.leader(var.lit())))
}

struct Search<'a> {
    netlist: &'a Netlist,
    classes: Classes,
    lanes: Vec<Lanes>,
    random: &'a mut Rng,
    budget: &'a Budget,
}

/// One step, with each signal replaced by its leader.
struct Step {
    images: Vec<Lit>,
    /// By variable, for a leaf: the literal whose value it has in a counterexample.
    leaves: Vec<Lit>,
    /// Each variable whose own gate is not that of its leader, with both.
    claims: Vec<(Var, [Lit; 2])>,
}

impl Search<'_> {
    /// Splits the classes that fail at reset, or else after a step in which all hold. False if none does.
    fn split(&mut self, start: Start) -> Work<bool> {
        let (netlist, budget, mut circuit) = (self.netlist, self.budget, Circuit::default());
        let init = |init: Option<bool>| init.filter(|_| start == Start::Reset);
        let state = netlist
            .latches
            .iter()
            .map(|it| init(it.init).map_or_else(|| circuit.leaf(), Lit::from));
        let state = Vec::from_iter(state);
        let mut steps = vec![self.step(&mut circuit, &state, start == Start::Anywhere)?];
        let mut premises = Vec::new();
        if start == Start::Anywhere {
            let Step { images, claims, .. } = &steps[0];
            premises.extend(netlist.constraints.iter().map(|it| [it.through(images), Lit::TRUE]));
            // A leaf that has given way to its leader needs no tie to it.
            let gates = claims.iter().filter(|(var, _)| netlist.circuit[*var] != Gate::Leaf);
            premises.extend(gates.map(|&(_, pair)| pair));
            steps.push(self.step(&mut circuit, &netlist.next_state(images), false)?);
        }
        let claims = &steps[steps.len() - 1].claims;
        let leaves =
            steps.iter().flat_map(|step| netlist.leaves().map(|(var, _)| step.leaves[var.index()]));
        let pairs = premises.iter().chain(claims.iter().map(|(_, pair)| pair));
        let kept = Vec::from_iter(leaves.chain(pairs.flatten().copied()));
        let cnf = Arc::new(Cnf::new(&circuit, &kept, false, budget)?);
        let mut solver = ConeSolver::new(Arc::clone(&cnf));
        for [a, b] in premises.into_iter().map(|pair| pair.map(|lit| cnf.image(lit))) {
            solver.add_clause([a, !b]);
            solver.add_clause([!a, b]);
        }

        let leaders = Vec::from_iter(claims.iter().map(|(var, _)| self.classes.leader(var.lit())));
        let mut has_split = false;
        for (&(var, pair), leader) in claims.iter().zip(leaders) {
            // A signal whose class has split waits for the next round.
            if self.classes.leader(var.lit()) != leader {
                continue;
            }
            let [a, b] = pair.map(|lit| cnf.image(lit));
            match solver.can_differ(a, b, CONFLICTS_PER_QUERY.count(), budget)? {
                Some(false) => solver.add_equivalence(a, b),
                Some(true) => {
                    self.follow(&steps, |lit| solver.value(cnf.image(lit)))?;
                    has_split = true;
                }
                None => has_split |= self.classes.split_by(|member| member.var() == var),
            }
        }
        Ok(has_split)
    }

    fn step(&self, circuit: &mut Circuit, state: &[Lit], is_premise: bool) -> Work<Step> {
        self.budget.spend(GATE_TICKS * self.netlist.circuit.size())?;
        let mut claims = Vec::new();
        let images = self.netlist.copy_step(circuit, state, |var, images| {
            let pair = [images[var.index()], self.classes.leader(var.lit())?.through(images)];
            claims.extend((pair[0] != pair[1]).then_some((var, pair)));
            Some(pair[1])
        });
        let mut leaves = images.clone();
        claims
            .iter()
            .filter(|_| !is_premise)
            .for_each(|&(var, [own, _])| leaves[var.index()] = own);
        Ok(Step { images, leaves, claims })
    }

    /// Simulates a counterexample, with random values where it leaves leaves open, and goes on from there.
    fn follow(&mut self, steps: &[Step], value: impl Fn(Lit) -> Option<bool>) -> Work<()> {
        let (netlist, salt) = (self.netlist, self.random.u64(..));
        // Leaves that were merged must get the same values.
        let lanes = |leaf: Lit| {
            let open = || Rng::with_seed(salt ^ (leaf.var().index() as u64) << 32).u64(..);
            value(leaf).map_or_else(|| open() ^ all_lanes(leaf.is_negated()), all_lanes)
        };
        for (var, _) in netlist.leaves() {
            self.lanes[var.index()] = lanes(steps[0].leaves[var.index()]);
        }
        netlist.circuit.simulate(&mut self.lanes);
        for step in &steps[1..] {
            netlist.advance(&mut self.lanes);
            netlist
                .inputs
                .iter()
                .for_each(|it| self.lanes[it.var.index()] = lanes(step.leaves[it.var.index()]));
            netlist.circuit.simulate(&mut self.lanes);
        }
        self.simulate(Lanes::MAX, PATIENCE_FROM_COUNTEREXAMPLE)
    }

    /// Splits by the simulated step, and steps on for as long as that splits classes.
    fn simulate(&mut self, mut allowed: Lanes, patience: usize) -> Work<()> {
        let (netlist, mut idle_steps) = (self.netlist, 0);
        while idle_steps < patience && allowed != 0 {
            self.budget.spend(netlist.circuit.size())?;
            idle_steps = if self.classes.refine(&self.lanes, allowed) { 0 } else { idle_steps + 1 };
            allowed &= netlist.allowed(&self.lanes);
            netlist.advance(&mut self.lanes);
            netlist.inputs.iter().for_each(|it| self.lanes[it.var.index()] = self.random.u64(..));
            netlist.circuit.simulate(&mut self.lanes);
        }
        Ok(())
    }
}
