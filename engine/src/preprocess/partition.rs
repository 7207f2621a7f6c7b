//! Splits classes of signals by simulating a netlist, from reset or from a solver's counterexample.

use fastrand::Rng;
use runtime::{Budget, Work};

use super::classes::Classes;
use crate::solver::aig::{Lanes, Lit, all_lanes};
use crate::system::Netlist;

/// How many steps that split nothing end a simulation.
const PATIENCE_FROM_RESET: usize = 24;
const PATIENCE_FROM_COUNTEREXAMPLE: usize = 2;

pub struct Partition<'a> {
    pub netlist: &'a Netlist,
    pub classes: Classes,
    pub budget: &'a Budget,
    lanes: Vec<Lanes>,
    random: &'a mut Rng,
}

impl<'a> Partition<'a> {
    /// Starts from one class, whose `members` are chosen by the values of a first step.
    pub fn new(
        netlist: &'a Netlist,
        members: impl FnOnce(&[Lanes]) -> Vec<Lit>,
        random: &'a mut Rng,
        budget: &'a Budget,
    ) -> Work<Self> {
        let mut lanes = vec![0; netlist.circuit.size()];
        netlist.inputs.iter().for_each(|input| lanes[input.var.index()] = random.u64(..));
        netlist.reset(&mut lanes, random);
        netlist.circuit.simulate(&mut lanes);
        let classes = Classes::new(lanes.len(), members(&lanes));
        let mut partition = Self { netlist, classes, budget, lanes, random };
        partition.simulate(PATIENCE_FROM_RESET)?;
        Ok(partition)
    }

    /// Simulates a counterexample, with random values where it leaves leaves open, and goes on from
    /// there. Each of its `steps` has, by variable, the literal whose `value` a leaf takes.
    pub fn follow(&mut self, steps: &[&[Lit]], value: impl Fn(Lit) -> Option<bool>) -> Work<()> {
        let (netlist, salt) = (self.netlist, self.random.u64(..));
        // Leaves that were merged must get the same values.
        let lanes = |leaf: Lit| {
            let open = || Rng::with_seed(salt ^ (leaf.var().index() as u64) << 32).u64(..);
            value(leaf).map_or_else(|| open() ^ all_lanes(leaf.is_negated()), all_lanes)
        };
        for (var, _) in netlist.leaves() {
            self.lanes[var.index()] = lanes(steps[0][var.index()]);
        }
        netlist.circuit.simulate(&mut self.lanes);
        for step in &steps[1..] {
            netlist.advance(&mut self.lanes);
            for at in netlist.inputs.iter().map(|input| input.var.index()) {
                self.lanes[at] = lanes(step[at]);
            }
            netlist.circuit.simulate(&mut self.lanes);
        }
        self.simulate(PATIENCE_FROM_COUNTEREXAMPLE)
    }

    /// Splits by the simulated step, and steps on for as long as that splits classes.
    fn simulate(&mut self, patience: usize) -> Work<()> {
        let (netlist, mut idle_steps, mut allowed) = (self.netlist, 0, Lanes::MAX);
        loop {
            self.budget.spend(netlist.circuit.size() / 2 + 3 * netlist.latches.len())?;
            idle_steps = if self.classes.refine(&self.lanes, allowed) { 0 } else { idle_steps + 1 };
            allowed &= netlist.allowed(&self.lanes);
            if idle_steps == patience || allowed == 0 || self.classes.is_empty() {
                return Ok(());
            }
            netlist.advance(&mut self.lanes);
            netlist.inputs.iter().for_each(|it| self.lanes[it.var.index()] = self.random.u64(..));
            netlist.circuit.simulate(&mut self.lanes);
        }
    }
}
