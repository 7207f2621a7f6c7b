//! One concrete execution, which notices when it has gone round a fair loop.

use btor2::Trace;
use runtime::{Budget, Work};
use rustc_hash::FxHashMap;

use crate::engines::ic3::Obligation;
use crate::solver::aig::{Lanes, Lit, Var, all_lanes, lanes_of};
use crate::system::{Netlist, PackedState, Recurrence};

pub struct Execution<'a> {
    netlist: &'a Netlist,
    /// The atoms of IC3 that come before those of the inputs.
    atom_count: usize,
    /// One more than the steps.
    states: Vec<PackedState>,
    steps: Vec<Step>,
    first_visits: FxHashMap<PackedState, usize>,
    lanes: Vec<Lanes>,
    budget: &'a Budget,
}

struct Step {
    /// The positions of the inputs that are set.
    inputs: Vec<usize>,
    /// The last step up to this one that is fair.
    last_fair: Option<usize>,
}

impl<'a> Execution<'a> {
    /// One that has not begun.
    pub fn new(netlist: &'a Netlist, observers: usize, budget: &'a Budget) -> Self {
        let (states, steps, first_visits) = Default::default();
        let (atom_count, lanes) =
            (netlist.latches.len() + observers, vec![0; netlist.circuit.size()]);
        Self { netlist, atom_count, states, steps, first_visits, lanes, budget }
    }

    /// The number of states so far.
    pub fn length(&self) -> usize {
        self.states.len()
    }

    pub fn truncate(&mut self, length: usize) {
        for (position, state) in (length..).zip(self.states.drain(length..)) {
            if self.first_visits.get(&state) == Some(&position) {
                self.first_visits.remove(&state);
            }
        }
        self.steps.truncate(length.saturating_sub(1));
    }

    /// The last state as a cube, or the initial states if it has not begun.
    pub fn cube(&self) -> Vec<Lit> {
        let latches = self.netlist.latches.iter().enumerate();
        let value = |position, init| self.states.last().map_or(init, |it| Some(it.bit(position)));
        latches
            .filter_map(|(at, latch)| Some(Var::new(1 + at).is(value(at, latch.init)?)))
            .collect()
    }

    /// Goes along a path of IC3 to its bad state, unless it closes a lasso on the way. The path
    /// starts in [`Execution::cube`]. What it leaves open is zero, which makes for short loops.
    pub fn follow(&mut self, path: &Obligation<Vec<Lit>>) -> Work<Option<Recurrence>> {
        if self.states.is_empty() {
            let latches = self.netlist.latches.iter().enumerate();
            let is_set = |at: usize| path.cube.has(Var::new(1 + at).lit());
            self.arrive(PackedState::new(
                latches.map(|(at, latch)| latch.init.unwrap_or_else(|| is_set(at))),
            ));
        }
        for obligation in path.path().filter(|it| it.successor.is_some()) {
            let set = obligation.step.iter().filter(|lit| !lit.is_negated());
            self.step(set.map(|lit| lit.var().index() - 1 - self.atom_count).collect())?;
            if let lasso @ Some(_) = self.lasso() {
                return Ok(lasso);
            }
        }
        Ok(None)
    }

    fn lasso(&self) -> Option<Recurrence> {
        let start = self.first_visits[self.states.last()?];
        (self.steps.last()?.last_fair >= Some(start))
            .then(|| Recurrence::Lasso { trace: self.trace(), start })
    }

    fn arrive(&mut self, state: PackedState) {
        self.first_visits.entry(state.clone()).or_insert(self.states.len());
        self.states.push(state);
    }

    /// Takes a step on which the inputs at these positions are set.
    fn step(&mut self, set: Vec<usize>) -> Work<()> {
        let Netlist { circuit, inputs, latches, bad, .. } = self.netlist;
        let (now, lanes) = (self.steps.len(), &mut self.lanes);
        self.budget.spend(circuit.size() / 4 + latches.len())?;
        inputs.iter().for_each(|input| lanes[input.var.index()] = 0);
        set.iter().for_each(|&position| lanes[inputs[position].var.index()] = Lanes::MAX);
        for (position, latch) in latches.iter().enumerate() {
            lanes[latch.var.index()] = all_lanes(self.states[now].bit(position));
        }
        circuit.simulate(lanes);
        let earlier = self.steps.last().and_then(|step| step.last_fair);
        let last_fair = (lanes_of(lanes, *bad) != 0).then_some(now).or(earlier);
        self.steps.push(Step { inputs: set, last_fair });
        let state = PackedState::new(latches.iter().map(|latch| lanes_of(lanes, latch.next) != 0));
        self.arrive(state);
        Ok(())
    }

    fn trace(&self) -> Trace {
        let Netlist { inputs, latches, .. } = self.netlist;
        let set =
            |step: &Step| step.inputs.iter().map(|&at| (inputs[at].name, true.into())).collect();
        let mut trace = Trace { steps: self.steps.iter().map(set).collect() };
        let free = latches.iter().enumerate().filter(|(_, latch)| latch.init.is_none());
        trace.steps[0].extend(free.map(|(at, latch)| (latch.name, self.states[0].bit(at).into())));
        trace
    }
}
