//! Changes random inputs until they meet the constraints.
//!
//! The objective of flipping a broken constraint is traced back through its gates to the inputs, in
//! all lanes at once, as in the backtrace of PODEM (Goel). Objectives may clash, so this is tried a
//! few times.

use fastrand::Rng;
use runtime::{Budget, Work};
use rustc_hash::FxHashSet;

use crate::solver::aig::{Gate, Lanes, Lit, Var, all_lanes, lanes_of};
use crate::system::Netlist;

const ATTEMPTS: usize = 8;

/// When a gate can be changed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Freedom {
    Never,
    /// It reads a latch without an initial value.
    AtFirst,
    Always,
}

pub struct Repairer<'a> {
    netlist: &'a Netlist,
    /// The constraints, and the next values of those that are latches. Synthesis tools pass each
    /// assumption through one, and it can be met only a step ahead.
    goals: Vec<Lit>,
    /// Their cone, fan-in first.
    cone: Vec<(Var, Gate)>,
    freedoms: Vec<Freedom>,
    objectives: Vec<Lanes>,
}

impl<'a> Repairer<'a> {
    pub fn new(netlist: &'a Netlist) -> Self {
        let circuit = &netlist.circuit;
        let mut freedoms = vec![Freedom::Never; circuit.size()];
        netlist.inputs.iter().for_each(|input| freedoms[input.var.index()] = Freedom::Always);
        for latch in netlist.latches.iter().filter(|latch| latch.init.is_none()) {
            freedoms[latch.var.index()] = Freedom::AtFirst;
        }
        let factors = FxHashSet::from_iter(circuit.factors(netlist.constraints.iter().copied()));
        let ahead = netlist.latches.iter().filter_map(|latch| {
            let value =
                [false, true].into_iter().find(|&it| factors.contains(&latch.var.is(it)))?;
            Some(latch.next ^ !value)
        });
        let goals = Vec::from_iter(netlist.constraints.iter().copied().chain(ahead));
        let is_needed = circuit.cone(goals.iter().copied(), |_| None);
        let cone: Vec<_> = circuit.gates().filter(|(var, _)| is_needed[var.index()]).collect();
        for (var, gate) in &cone {
            let inherited = gate.fanin().iter().map(|lit| freedoms[lit.var().index()]);
            freedoms[var.index()] = inherited.fold(freedoms[var.index()], Freedom::max);
        }
        Self { netlist, goals, cone, freedoms, objectives: vec![0; circuit.size()] }
    }

    /// Changes the free leaves among `lanes`. Returns the lanes that then meet the constraints.
    pub fn repair(
        &mut self,
        lanes: &mut [Lanes],
        is_first_step: bool,
        random: &mut Rng,
        budget: &Budget,
    ) -> Work<Lanes> {
        let needed = if is_first_step { Freedom::AtFirst } else { Freedom::Always };
        for attempt in 0.. {
            budget.spend(self.cone.len() / 2)?;
            for &(var, gate) in self.cone.iter().filter(|(_, gate)| *gate != Gate::Leaf) {
                lanes[var.index()] = gate.simulate(lanes);
            }
            let is_met = self.goals.iter().all(|&goal| lanes_of(lanes, goal) == Lanes::MAX);
            if is_met || attempt == ATTEMPTS {
                return Ok(self.netlist.allowed(lanes));
            }
            for &goal in &self.goals {
                self.objectives[goal.var().index()] |= !lanes_of(lanes, goal);
            }
            self.backtrace(lanes, needed, random);
        }
        unreachable!("the attempts are counted")
    }

    fn backtrace(&mut self, lanes: &mut [Lanes], needed: Freedom, random: &mut Rng) {
        let is_free = |lit: Lit| self.freedoms[lit.var().index()] >= needed;
        for &(var, gate) in self.cone.iter().rev() {
            let objective = std::mem::take(&mut self.objectives[var.index()]);
            if objective == 0 || !is_free(var.lit()) {
                continue;
            }
            let mut pass =
                |lit: Lit, lanes: Lanes| self.objectives[lit.var().index()] |= objective & lanes;
            // The lanes in which the first of two is asked to change.
            let mut first_of = |a, b| match (is_free(a), is_free(b)) {
                (true, true) => random.u64(..),
                (is_first_free, _) => all_lanes(is_first_free),
            };
            match gate {
                Gate::Leaf => lanes[var.index()] ^= objective,
                Gate::And([a, b]) => {
                    let (first, holds) = (first_of(a, b), lanes[var.index()]);
                    pass(a, holds & first | !lanes_of(lanes, a));
                    pass(b, holds & !first | !lanes_of(lanes, b));
                }
                Gate::Xor([a, b]) => {
                    let first = first_of(a, b);
                    pass(a, first);
                    pass(b, !first);
                }
                Gate::Ite([select, a, b]) => {
                    let takes_a = lanes_of(lanes, select);
                    let switch = takes_a & first_of(select, a) | !takes_a & first_of(select, b);
                    let switch = switch & (lanes_of(lanes, a) ^ lanes_of(lanes, b));
                    pass(select, switch);
                    pass(a, takes_a & !switch);
                    pass(b, !takes_a & !switch);
                }
            }
        }
    }
}
