//! Steps a netlist on random inputs.

use btor2::Trace;
use fastrand::Rng;
use runtime::{Budget, Work};

use super::repair::Repairer;
use super::stimulus::Stimulus;
use crate::solver::aig::{Lanes, Var, all_lanes, lanes_of};
use crate::system::Netlist;

pub enum End {
    /// This lane is in a bad state.
    Bad(u32),
    /// Every lane breaks a constraint.
    Dead,
    Safe,
}

/// 64 executions. The same seed gives the same ones, so they need not be recorded.
pub struct Walk<'a> {
    netlist: &'a Netlist,
    pub lanes: Vec<Lanes>,
    nexts: Vec<Lanes>,
    random: Rng,
    stimulus: Stimulus,
    repairer: Repairer<'a>,
    /// By step: the lanes that broke a constraint, and the one whose state they went on from.
    revivals: Vec<(Lanes, u32)>,
    budget: &'a Budget,
}

impl<'a> Walk<'a> {
    pub fn new(netlist: &'a Netlist, seed: u64, length: usize, budget: &'a Budget) -> Self {
        let mut random = Rng::with_seed(seed);
        let mut lanes = vec![0; netlist.circuit.size()];
        netlist.reset(&mut lanes, &mut random);
        let stimulus = Stimulus::new(netlist.inputs.len(), length, &mut random);
        let (nexts, revivals) = (Vec::new(), Vec::new());
        let repairer = Repairer::new(netlist);
        Self { netlist, lanes, nexts, random, stimulus, repairer, revivals, budget }
    }

    pub fn run(&mut self, length: usize) -> Work<End> {
        for _ in 0..length {
            let alive = self.choose_inputs()?;
            match alive & lanes_of(&self.lanes, self.netlist.bad) {
                _ if alive == 0 => return Ok(End::Dead),
                0 => self.step(alive),
                bad => return Ok(End::Bad(bad.trailing_zeros())),
            }
        }
        Ok(End::Safe)
    }

    /// A lane that comes back to its state of an earlier step, with a bad step in between, and that
    /// step. The state to come back to moves up at each power of two, as in Brent's algorithm.
    pub fn find_loop(&mut self, length: usize) -> Work<Option<(u32, usize)>> {
        let latches = &self.netlist.latches;
        let (mut start, mut saved, mut unbroken, mut was_bad) = (0, Vec::new(), 0, 0);
        for step in 0..length {
            if (step + 1).is_power_of_two() {
                saved = Vec::from_iter(latches.iter().map(|latch| self.lanes[latch.var.index()]));
                (start, unbroken, was_bad) = (step, Lanes::MAX, 0);
            }
            let alive @ 1.. = self.choose_inputs()? else { break };
            (unbroken, was_bad) =
                (unbroken & alive, was_bad | lanes_of(&self.lanes, self.netlist.bad));
            self.step(alive);
            let differences =
                latches.iter().zip(&saved).map(|(it, old)| self.lanes[it.var.index()] ^ old);
            if let closed @ 1.. =
                differences.fold(unbroken & was_bad, |same, differs| same & !differs)
            {
                return Ok(Some((closed.trailing_zeros(), start)));
            }
        }
        Ok(None)
    }

    /// From this step on, the inputs repeat with the `period`. That leads every lane into a loop.
    pub fn repeating_from(mut self, step: usize, period: usize) -> Self {
        self.stimulus.repeat_from(step, period);
        self
    }

    /// Takes steps while some lane can, and gives the lanes that are bad at each.
    pub fn failures(&mut self, length: usize) -> Work<Vec<Lanes>> {
        let mut bads = Vec::new();
        while bads.len() < length
            && let alive @ 1.. = self.choose_inputs()?
        {
            bads.push(alive & lanes_of(&self.lanes, self.netlist.bad));
            self.step(alive);
        }
        Ok(bads)
    }

    /// Takes steps while some lane can, and shows `visit` each state that it comes to.
    pub fn wander(&mut self, steps: usize, mut visit: impl FnMut(&[Lanes])) -> Work<()> {
        for _ in 0..steps {
            match self.choose_inputs()? {
                0 => break,
                alive => self.step(alive),
            }
            visit(&self.lanes);
        }
        Ok(())
    }

    /// Takes one step from these values of the leaves. Each lane fills the gaps in its own way.
    pub fn jump(&mut self, value: impl Fn(Var) -> Option<bool>) {
        for (var, _) in self.netlist.leaves() {
            self.lanes[var.index()] = value(var).map_or_else(|| self.random.u64(..), all_lanes);
        }
        self.netlist.circuit.simulate(&mut self.lanes);
        self.step(Lanes::MAX);
    }

    /// Evaluates the current step, and returns the lanes that meet the constraints.
    fn choose_inputs(&mut self) -> Work<Lanes> {
        let Netlist { circuit, inputs, latches, .. } = self.netlist;
        self.budget.spend(10 + (circuit.size() + latches.len()) / 4 + inputs.len())?;
        for (input, value) in inputs.iter().zip(self.stimulus.next(&mut self.random)) {
            self.lanes[input.var.index()] = *value;
        }
        let is_first = self.revivals.is_empty();
        let alive =
            self.repairer.repair(&mut self.lanes, is_first, &mut self.random, self.budget)?;
        circuit.simulate(&mut self.lanes);
        Ok(alive)
    }

    fn step(&mut self, alive: Lanes) {
        let start = self.random.u32(..Lanes::BITS);
        let donor = (start + alive.rotate_right(start).trailing_zeros()) % Lanes::BITS;
        self.revivals.push((!alive, donor));
        let latches = &self.netlist.latches;
        self.nexts.clear();
        self.nexts.extend(latches.iter().map(|latch| lanes_of(&self.lanes, latch.next)));
        for (latch, next) in latches.iter().zip(&self.nexts) {
            self.lanes[latch.var.index()] =
                next & alive | all_lanes(next >> donor & 1 == 1) & !alive;
        }
    }

    /// For each step so far, the lane that led to `lane`.
    pub fn ancestry(&self, mut lane: u32) -> Vec<u32> {
        let mut path = vec![lane];
        for &(dead, donor) in self.revivals.iter().rev() {
            lane = if dead >> lane & 1 == 1 { donor } else { lane };
            path.push(lane);
        }
        path.reverse();
        path
    }

    pub fn retrace(mut self, path: &[u32]) -> Work<Trace> {
        let mut trace = Trace::default();
        for &lane in path {
            let alive = self.choose_inputs()?;
            let leaves = self.netlist.leaves();
            let free = if trace.steps.is_empty() { usize::MAX } else { self.netlist.inputs.len() };
            let is_set = |(var, _): &(Var, _)| self.lanes[var.index()] >> lane & 1 == 1;
            let set = leaves.take(free).filter(is_set);
            trace.steps.push(set.map(|(_, name)| (name, true.into())).collect());
            self.step(alive);
        }
        Ok(trace)
    }
}
