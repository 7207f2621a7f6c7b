//! Stabilising constraints (Claessen and Sörensson, "A Liveness Checking Algorithm that Counts").
//!
//! A signal that can only fall keeps its value in any loop. Assuming so may show the same of others.
//! If a fair step needs such a signal to have one value, then it has that value all through the loop.

use std::sync::Arc;

use btor2::{Term, Terms};
use fastrand::Rng;
use runtime::{Budget, Work, tunable};

use crate::certify::confirm_ranking;
use crate::context::Context;
use crate::solver::aig::{Circuit, Gate, Lanes, Lit, all_lanes, lanes_of};
use crate::solver::cone::{Cnf, ConeSolver};
use crate::system::{Netlist, Recurrence, Signal, Signals, State};

tunable! {
    /// The ticks after which no more stabilising signals are looked for.
    ALLOWANCE: "stabilise.ticks" = 60_000_000, 0..=u64::MAX;
    /// In a netlist with more gates, only the latches are tried.
    MAX_GATES: "stabilise.max-gates" = 20_000, 0..=u64::MAX;
}
const CONFLICTS_PER_QUERY: usize = 300;

/// A netlist with what is known of its fair loops.
#[derive(Clone)]
pub struct Stabilised {
    /// It has the gates of the literals below too.
    pub netlist: Netlist,
    /// The arena that names its leaves.
    pub terms: Terms,
    /// Holds of each state on a fair loop.
    pub mask: Lit,
    /// Holds of each step on a fair loop. It says that `mask` holds and `rank` does not fall.
    pub stays: Lit,
    /// The fair steps that stay.
    pub fair: Lit,
    /// No step raises it.
    rank: Vec<Lit>,
}

/// An invariant, and a rank for the steps that stay.
#[derive(Default)]
pub struct Proof {
    pub helpers: Vec<State>,
    pub conjuncts: Vec<Term>,
    pub rank: Vec<Term>,
}

impl Stabilised {
    /// One of which nothing is known.
    pub fn plain(netlist: Netlist, terms: Terms) -> Self {
        let (mask, stays, fair) = (Lit::TRUE, Lit::TRUE, netlist.bad);
        Self { netlist, terms, mask, stays, fair, rank: Vec::new() }
    }

    /// Looks for stabilising signals. `fair` is false if they leave no fair step.
    pub fn new(netlist: Netlist, terms: Terms, context: &Context) -> Work<Self> {
        let (signals, budget) = (Signals::new(&netlist), &context.budget);
        let mut candidates = Vec::from_iter(netlist.latch_signals());
        if netlist.circuit.size() <= MAX_GATES.count() {
            let gates = netlist.circuit.gates().filter(|&(_, gate)| gate != Gate::Leaf);
            candidates.extend(gates.filter_map(|(var, _)| signals.get(var.lit())));
        }
        let circuit = signals.circuit;
        let kept = candidates.iter().flat_map(|it| [it.now, it.next]).chain(netlist.conditions());
        let kept = Vec::from_iter(netlist.leaves().map(|(var, _)| var.lit()).chain(kept));
        let cnf = Arc::new(Cnf::new(&circuit, &kept, false, budget)?);
        let mut search = Search {
            solver: ConeSolver::new(Arc::clone(&cnf)),
            cnf,
            lanes: vec![0; circuit.size()],
            circuit,
            assumed: Vec::new(),
            candidates: candidates.into_iter().map(Candidate::new).collect(),
            random: Rng::with_seed(context.options().seed),
            found: Self::plain(netlist, terms),
            budget,
        };
        search.run()?;
        Ok(search.finish())
    }

    /// Whether there is anything to tell it from [`Stabilised::plain`].
    pub fn is_gain(&self) -> bool {
        self.stays != Lit::TRUE
    }

    /// The proof, if no fair step is left.
    pub fn settled(&self, context: &Context) -> Work<Option<Recurrence>> {
        let prove = || {
            self.conclude(&self.netlist, self.terms.clone(), &[], context, |_, _| {
                Ok(Proof::default())
            })
        };
        (self.fair == Lit::FALSE).then(prove).transpose()
    }

    /// Checks the whole proof, of which `rest` gives the lower part. `netlist` is this one with any
    /// further gates, of which `rest` gets the terms of those that are `wanted`.
    pub fn conclude(
        &self,
        netlist: &Netlist,
        terms: Terms,
        wanted: &[Lit],
        context: &Context,
        rest: impl FnOnce(&mut Terms, &[Term]) -> Work<Proof>,
    ) -> Work<Recurrence> {
        let (mut system, mut upper) = netlist.to_system_with(terms, &[&self.rank, wanted].concat());
        let wanted = upper.split_off(self.rank.len());
        let Proof { helpers, conjuncts, rank } = rest(&mut system.terms, &wanted)?;
        confirm_ranking(system, helpers, conjuncts, [upper, rank].concat(), context)
    }
}

struct Search<'a> {
    /// The netlist's, with the next value of each candidate.
    circuit: Circuit,
    cnf: Arc<Cnf>,
    solver: ConeSolver,
    /// The pairs of literals that are equal on a fair loop.
    assumed: Vec<[Lit; 2]>,
    candidates: Vec<Candidate>,
    lanes: Vec<Lanes>,
    random: Rng,
    found: Stabilised,
    budget: &'a Budget,
}

#[derive(Clone, Copy)]
struct Candidate {
    signal: Signal,
    knowledge: Knowledge,
    /// For the values false and true: whether this pass has seen what rules out the next finding.
    /// That is a change to the value, or else a fair step with it.
    is_seen: [bool; 2],
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Knowledge {
    None,
    Stable,
    Constant,
}

impl Candidate {
    fn new(signal: Signal) -> Self {
        Self { signal, knowledge: Knowledge::None, is_seen: [false; 2] }
    }

    /// The two literals that together rule out the next finding for `value`.
    fn refutation(&self, value: bool, fair: Lit) -> [Lit; 2] {
        let Signal { now, next, .. } = self.signal;
        match self.knowledge {
            Knowledge::None => [now ^ value, next ^ !value],
            Knowledge::Stable | Knowledge::Constant => [now ^ !value, fair],
        }
    }
}

impl Search<'_> {
    fn run(&mut self) -> Work<()> {
        for constraint in self.found.netlist.constraints.clone() {
            self.assume(constraint, Lit::TRUE);
        }
        let allowance = self.budget.allow(ALLOWANCE.get());
        loop {
            if !self.is_possible(&[self.found.fair])? {
                self.found.fair = Lit::FALSE;
                return Ok(());
            }
            let known = self.assumed.len();
            for position in 0..self.candidates.len() {
                if !allowance.is_spent() {
                    self.examine(position)?;
                }
            }
            if self.assumed.len() == known {
                return Ok(());
            }
            // Signals often stabilise in the order of their making, or against it.
            self.candidates.reverse();
            self.candidates.retain(|candidate| candidate.knowledge != Knowledge::Constant);
            self.candidates.iter_mut().for_each(|candidate| candidate.is_seen = [false; 2]);
        }
    }

    fn examine(&mut self, position: usize) -> Work<()> {
        let Signal { now, next, .. } = self.candidates[position].signal;
        if self.candidates[position].knowledge == Knowledge::None {
            match [self.is_refuted(position, false)?, self.is_refuted(position, true)?] {
                [true, true] => return Ok(()),
                [false, false] => {}
                [falls, _] => {
                    let bit = self.circuit.and(self.found.mask, now ^ !falls);
                    let changes = self.circuit.xor(now, next);
                    self.found.stays = self.circuit.and(self.found.stays, !changes);
                    self.found.rank.push(bit);
                    self.assume(now, next);
                }
            }
            let candidate = &mut self.candidates[position];
            (candidate.knowledge, candidate.is_seen) = (Knowledge::Stable, [false; 2]);
        }
        for value in [false, true] {
            if !self.is_refuted(position, value)? {
                self.candidates[position].knowledge = Knowledge::Constant;
                if self.is_possible(&[now ^ !value])? {
                    self.found.mask = self.circuit.and(self.found.mask, now ^ value);
                    self.assume(now ^ value, Lit::TRUE);
                }
                break;
            }
        }
        Ok(())
    }

    fn is_refuted(&mut self, position: usize, value: bool) -> Work<bool> {
        let candidate = self.candidates[position];
        Ok(candidate.is_seen[usize::from(value)]
            || self.is_possible(&candidate.refutation(value, self.found.fair))?)
    }

    /// Whether a step of a fair loop may meet `conditions`, as far as is known.
    fn is_possible(&mut self, conditions: &[Lit]) -> Work<bool> {
        let assumptions = Vec::from_iter(conditions.iter().map(|&lit| self.cnf.image(lit)));
        self.solver.narrow();
        let answer =
            self.solver.solve_within(CONFLICTS_PER_QUERY, &assumptions, None, self.budget)?;
        if answer == Some(true) {
            self.simulate()?;
        }
        Ok(answer != Some(false))
    }

    /// Tries the solver's model and some of its neighbours on all candidates.
    fn simulate(&mut self) -> Work<()> {
        self.budget.spend(self.circuit.size() / 4 + self.candidates.len())?;
        for (var, _) in self.found.netlist.leaves() {
            let [a, b, c, d] = [(); 4].map(|()| self.random.u64(..));
            let flips = a & b & c & d & (a.rotate_left(7) & b.rotate_left(17) | !0 << 32) & !0xf;
            let value = self.solver.value(self.cnf.image(var.lit()));
            self.lanes[var.index()] = value.map_or(a, |value| all_lanes(value) ^ flips);
        }
        self.lanes.resize(self.circuit.size(), 0);
        self.circuit.simulate(&mut self.lanes);
        let of = |lit| lanes_of(&self.lanes, lit);
        let broken = self.assumed.iter().fold(0, |broken, &[a, b]| broken | of(a) ^ of(b));
        for candidate in &mut self.candidates {
            for value in [false, true] {
                let [a, b] = candidate.refutation(value, self.found.fair);
                candidate.is_seen[usize::from(value)] |= of(a) & of(b) & !broken != 0;
            }
        }
        Ok(())
    }

    fn assume(&mut self, a: Lit, b: Lit) {
        self.assumed.push([a, b]);
        let [a, b] = [a, b].map(|lit| self.cnf.image(lit));
        self.solver.add_clause([a, !b]);
        self.solver.add_clause([!a, b]);
    }

    fn finish(self) -> Stabilised {
        let (mut found, mut circuit) = (self.found, self.circuit);
        found.stays = circuit.and(found.stays, found.mask);
        found.fair = circuit.and(found.fair, found.stays);
        found.netlist.circuit = circuit;
        found
    }
}
