//! Gates that read only latches, as further state for lemmas to speak of.
//!
//! One literal on a comparator or a parity says what takes many cubes of latches (Dureja, Gurfinkel,
//! Ivrii and Vizel, "IC3 with Internal Signals").

use super::netlist::Netlist;
use crate::solver::aig::{Circuit, Gate, Lit};

/// A function of the state, with its value at reset and in the next step.
#[derive(Clone, Copy)]
pub struct Signal {
    pub now: Lit,
    pub init: Option<bool>,
    pub next: Lit,
}

impl Netlist {
    pub fn latch_signals(&self) -> impl Iterator<Item = Signal> {
        let latches = self.latches.iter();
        latches.map(|latch| Signal { now: latch.var.lit(), init: latch.init, next: latch.next })
    }
}

/// The gates of a netlist that read only latches, in a circuit that has their next values too.
pub struct Signals<'a> {
    netlist: &'a Netlist,
    pub circuit: Circuit,
    /// By variable, for a function of the state: its value at reset, and in the next step.
    shifted: Vec<Option<[Lit; 2]>>,
}

impl<'a> Signals<'a> {
    pub fn new(netlist: &'a Netlist) -> Self {
        let (mut circuit, mut at_reset) = (netlist.circuit.clone(), Circuit::default());
        let mut shifted: Vec<Option<[Lit; 2]>> = vec![None; circuit.size()];
        for latch in &netlist.latches {
            let init = latch.init.map_or_else(|| at_reset.leaf(), Lit::from);
            shifted[latch.var.index()] = Some([init, latch.next]);
        }
        for (var, gate) in netlist.circuit.gates().filter(|&(_, gate)| gate != Gate::Leaf) {
            if gate.fanin().iter().all(|lit| shifted[lit.var().index()].is_some()) {
                let at = |time: usize| {
                    let of = |lit: Lit| shifted[lit.var().index()].map(|both| both[time]);
                    gate.map(|lit| of(lit).unwrap_or(lit) ^ lit.is_negated())
                };
                shifted[var.index()] = Some([at_reset.add(at(0)), circuit.add(at(1))]);
            }
        }
        Self { netlist, circuit, shifted }
    }

    /// `now` as a signal, if it is a function of the state.
    pub fn get(&self, now: Lit) -> Option<Signal> {
        let [init, next] = self.shifted[now.var().index()]?.map(|lit| lit ^ now.is_negated());
        Some(Signal { now, init: init.as_constant(), next })
    }

    /// The gates worth a literal: known at reset, and more than a part of one other signal.
    pub fn internal(&self) -> Vec<Signal> {
        let gates = || self.netlist.circuit.gates().filter(|&(_, gate)| gate != Gate::Leaf);
        let mut uses = vec![0; self.shifted.len()];
        self.netlist.roots().for_each(|root| uses[root.var().index()] += 2);
        for (var, gate) in gates() {
            let weight = if self.shifted[var.index()].is_some() { 1 } else { 2 };
            gate.fanin().iter().for_each(|lit| uses[lit.var().index()] += weight);
        }
        let shared = gates().filter(|(var, _)| uses[var.index()] >= 2);
        shared.filter_map(|(var, _)| self.get(var.lit())).filter(|s| s.init.is_some()).collect()
    }
}
