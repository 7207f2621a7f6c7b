//! Latch correspondence: merges latches that stay constant, equal or opposite.
//!
//! Simulation proposes classes; each round assumes them in one step and asks whether they hold in
//! the next (van Eijk, "Sequential Equivalence Checking Based on Structural Similarities"). A
//! counterexample is simulated onwards, which splits more.

use std::sync::Arc;

use btor2::{Term, Terms};
use fastrand::Rng;
use runtime::{Budget, Work, tunable};

use super::classes::Classes;
use super::reconstruction::Reconstruction;
use crate::solver::aig::{Lanes, Lit, all_lanes};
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
/// How many steps that split nothing end a simulation.
const PATIENCE_FROM_RESET: usize = 24;
const PATIENCE_FROM_COUNTEREXAMPLE: usize = 2;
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
    let classes = Classes::new(size, initially_false.chain([Lit::FALSE]).collect());
    let mut search = Search { netlist: &netlist, classes, lanes: vec![0; size], random, budget };
    if !search.converge(allowances)? {
        return Ok(netlist);
    }

    let classes = search.classes;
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

struct Search<'a> {
    netlist: &'a Netlist,
    classes: Classes,
    lanes: Vec<Lanes>,
    random: &'a mut Rng,
    budget: &'a Budget,
}

impl Search<'_> {
    /// Splits the classes until they are inductive. False if that leaves none, or takes too long.
    fn converge(&mut self, allowances: [u64; 2]) -> Work<bool> {
        let (netlist, budget) = (self.netlist, self.budget);
        let [solving, total] = allowances.map(|ticks| budget.allow(ticks));
        self.randomize_inputs();
        netlist.reset(&mut self.lanes, self.random);
        self.simulate(PATIENCE_FROM_RESET)?;

        while !self.classes.is_empty() && !total.is_spent() {
            budget.spend(REBUILD_TICKS * netlist.circuit.size())?;
            let (circuit, images) = netlist.merged_circuit(|var| self.classes.leader(var.lit()));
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
                latches().filter(|&lit| pair(&self.classes, lit).is_some()).collect();
            if unproved.is_empty() {
                return Ok(true);
            } else if solving.is_spent() {
                self.classes.split_by(|lit| lit.through(&nexts));
                continue;
            }

            let constraints = netlist.constraints.iter().map(|lit| lit.through(&images));
            let compared =
                unproved.iter().flat_map(|&lit| [Some(lit), self.classes.leader(lit)]).flatten();
            let mut kept: Vec<Lit> = netlist.leaves().map(|(var, _)| images[var.index()]).collect();
            kept.extend(constraints.clone().chain(compared.map(|lit| lit.through(&nexts))));
            let cnf = Arc::new(Cnf::new(&circuit, &kept, false, budget)?);
            let mut solver = ConeSolver::new(Arc::clone(&cnf));
            constraints.for_each(|constraint| solver.add_clause([cnf.image(constraint)]));

            let leaders: Vec<Option<Lit>> =
                unproved.iter().map(|&lit| self.classes.leader(lit)).collect();
            let mut is_stable = true;
            for (lit, leader) in unproved.into_iter().zip(leaders) {
                // A latch whose class has split waits for the next round.
                let Some(pair) =
                    pair(&self.classes, lit).filter(|_| self.classes.leader(lit) == leader)
                else {
                    continue;
                };
                let [a, b] = pair.map(|lit| cnf.image(lit));
                let can_differ = solver.can_differ(a, b, CONFLICTS_PER_QUERY.count(), budget)?;
                is_stable &= can_differ == Some(false);
                if can_differ == Some(true) {
                    self.follow(|leaf| solver.value(cnf.image(leaf)), &images)?;
                }
                if can_differ != Some(false) && self.classes.leader(lit) == leader {
                    self.classes.split_by(|member| member.var() == lit.var());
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

    /// Simulates from a counterexample, with random values where it leaves leaves open.
    fn follow(&mut self, value: impl Fn(Lit) -> Option<bool>, images: &[Lit]) -> Work<()> {
        let salt = self.random.u64(..);
        for (var, _) in self.netlist.leaves() {
            // Latches that were merged must get the same values.
            let leaf = images[var.index()];
            let open = || {
                Rng::with_seed(salt ^ (leaf.var().index() as u64) << 32).u64(..)
                    ^ all_lanes(leaf.is_negated())
            };
            self.lanes[var.index()] = value(leaf).map_or_else(open, all_lanes);
        }
        self.simulate(PATIENCE_FROM_COUNTEREXAMPLE)
    }

    /// Steps on from the leaves' lanes for as long as that splits classes.
    fn simulate(&mut self, patience: usize) -> Work<()> {
        let Netlist { circuit, latches, .. } = self.netlist;
        let (mut idle_steps, mut allowed) = (0, Lanes::MAX);
        while idle_steps < patience && allowed != 0 && !self.classes.is_empty() {
            self.budget.spend(circuit.size() / 2 + 3 * latches.len())?;
            circuit.simulate(&mut self.lanes);
            allowed &= self.netlist.allowed(&self.lanes);
            self.netlist.advance(&mut self.lanes);
            idle_steps = if self.classes.refine(&self.lanes, allowed) { 0 } else { idle_steps + 1 };
            self.randomize_inputs();
        }
        Ok(())
    }

    fn randomize_inputs(&mut self) {
        for input in &self.netlist.inputs {
            self.lanes[input.var.index()] = self.random.u64(..);
        }
    }
}
