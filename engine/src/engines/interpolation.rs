//! Interpolation (McMillan, "Interpolation and SAT-Based Model Checking").
//!
//! If no bad state lies within k steps after a step from the states R, an interpolant covers the image
//! of R and keeps that far from the bad states. R grows by such covers until it is closed, or until one
//! is too coarse and k has to grow. A cover is a circuit, so it can say in a few gates what takes IC3
//! many clauses.

use btor2::Terms;
use runtime::{Stop, Work, tunable};

use super::bmc::Bmc;
use crate::certify::confirm;
use crate::context::Context;
use crate::solver::aig::{Circuit, Gate, Lit};
use crate::solver::{Sat, Workload, interpolant};
use crate::system::{Finding, Netlist};

tunable! {
    /// Covers with more gates than this together are given up for a greater depth.
    MAX_GATES: "interpolation.gates" = 1_000_000, 0..=u64::MAX;
}
const GATE_TICKS: usize = 5;

/// `terms` is the arena that names the netlist's leaves.
pub fn interpolation(netlist: &Netlist, terms: Terms, context: &Context) -> Work<Finding> {
    let mut bmc = Bmc::new(netlist.to_system(terms.clone()), context);
    let mut depth = 0;
    loop {
        context.budget.report(depth);
        if let Some(trace) = bmc.search(depth + 2)? {
            return Ok(Finding::Trace(trace));
        }
        let mut covers = Covers::new(netlist, depth, context)?;
        if let Some(reached) = covers.close()? {
            let mut system = netlist.to_system(terms);
            let names =
                covers.latches.iter().zip(&netlist.latches).map(|(it, own)| (it.var(), own.name));
            let gates = covers.circuit.to_terms(names, &mut system.terms);
            let invariant = gates.term(reached, &mut system.terms);
            return confirm(system, vec![invariant], context);
        }
        // So many steps from reset are safe too.
        depth += covers.count.max(1);
    }
}

/// Sets of states, each of which covers the image of the one before.
struct Covers<'a> {
    netlist: &'a Netlist,
    /// Holds the sets, over these leaves.
    circuit: Circuit,
    latches: Vec<Lit>,
    count: usize,
    /// Holds the first step from the leaves `before` to those `after`, and a failure after it.
    unrolled: Circuit,
    before: Vec<Lit>,
    after: Vec<Lit>,
    step: Vec<Lit>,
    failure: Lit,
    context: &'a Context,
}

impl<'a> Covers<'a> {
    /// A failure is a bad state up to `depth` steps after the first.
    fn new(netlist: &'a Netlist, depth: usize, context: &'a Context) -> Work<Self> {
        let (mut circuit, mut unrolled) = (Circuit::default(), Circuit::default());
        let leaves =
            |circuit: &mut Circuit| Vec::from_iter(netlist.latches.iter().map(|_| circuit.leaf()));
        let (latches, before, after) =
            (leaves(&mut circuit), leaves(&mut unrolled), leaves(&mut unrolled));

        let (mut state, mut allowed, mut failure) = (after.clone(), Lit::TRUE, Lit::FALSE);
        for _ in 0..=depth {
            context.budget.spend(GATE_TICKS * netlist.circuit.size())?;
            let images = netlist.copy_step(&mut unrolled, &state, |_, _| None);
            allowed = netlist
                .constraints
                .iter()
                .fold(allowed, |all, it| unrolled.and(all, it.through(&images)));
            let fails = unrolled.and(allowed, netlist.bad.through(&images));
            failure = unrolled.or(failure, fails);
            state = netlist.next_state(&images);
        }
        let images = netlist.copy_step(&mut unrolled, &before, |_, _| None);
        let mut step = Vec::from_iter(netlist.constraints.iter().map(|it| it.through(&images)));
        step.extend(
            after
                .iter()
                .zip(netlist.next_state(&images))
                .map(|(&it, next)| !unrolled.xor(it, next)),
        );
        Ok(Self {
            netlist,
            circuit,
            latches,
            count: 0,
            unrolled,
            before,
            after,
            step,
            failure,
            context,
        })
    }

    /// An inductive invariant, unless the covers lead to a bad state.
    fn close(&mut self) -> Work<Option<Lit>> {
        let (options, budget) = (self.context.options(), &self.context.budget);
        let resets = self.netlist.latches.iter().zip(&self.latches);
        let resets = Vec::from_iter(resets.filter_map(|(latch, &leaf)| Some(leaf ^ !latch.init?)));
        let mut frontier = self.circuit.all(&resets);
        let shared = Vec::from_iter(self.after.iter().copied().zip(self.latches.iter().copied()));
        let (mut reached, mut sat) = (frontier, Sat::new(Workload::ManyEasy, options, budget));
        let mut copies = [&[Lit::FALSE], &self.before[..]].concat();
        while self.circuit.size() < MAX_GATES.count() {
            budget.spend(GATE_TICKS * (self.circuit.size() - copies.len()))?;
            for (_, gate) in self.circuit.gates().skip(copies.len()) {
                debug_assert!(gate != Gate::Leaf, "the leaves come first");
                copies.push(self.unrolled.add(gate.map(|lit| lit.through(&copies))));
            }
            let a = [&self.step[..], &[frontier.through(&copies)]].concat();
            let parts = [&a[..], &[self.failure]];
            let cover =
                interpolant(&self.unrolled, parts, &shared, &mut self.circuit, options, budget)?;
            let Some(cover) = cover else { return Ok(None) };
            if !sat.solve(&self.circuit, &[cover, !reached])? {
                return Ok(Some(reached));
            }
            (frontier, reached) = (cover, self.circuit.or(reached, cover));
            self.count += 1;
        }
        Err(Stop::Declined("the interpolants are too large".into()))
    }
}
