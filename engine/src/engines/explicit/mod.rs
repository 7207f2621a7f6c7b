//! Explicit-state search: breadth first, with each state on its own.
//!
//! It suits programs, which have much logic in a step and few states. Inputs start out unknown, and
//! get a value only where ternary simulation shows that the step depends on them.

mod ternary;

use std::collections::VecDeque;

use btor2::{Term, Terms, Trace};
use runtime::{Budget, Stop, Work, tunable};
use rustc_hash::{FxHashMap, FxHashSet};

use self::ternary::Ternary;
use crate::certify::{Hints, confirm_with};
use crate::context::Context;
use crate::solver::aig::{Lanes, Lit};
use crate::system::{Finding, Netlist, PackedState, Traps};

tunable! {
    /// The search is given up when so many steps are waiting for more of their inputs.
    MAX_OPEN_STEPS: "explicit.open-steps" = 10_000, 0..=u64::MAX;
    /// The same for so many states.
    MAX_STATES: "explicit.states" = 3_000_000, 0..=u64::MAX;
    /// A proof with more states is dropped. Its check would take minutes, and most of the time.
    MAX_CHECKED_STATES: "explicit.checked-states" = 20_000, 0..=u64::MAX;
}

/// The steps from one state whose free leaves have these values.
#[derive(Clone)]
struct Step {
    /// The position of the state. There is none for the initial states.
    from: Option<usize>,
    choices: Vec<Lit>,
}

struct Search<'a> {
    netlist: &'a Netlist,
    /// What holds of a step that is worth taking.
    onward: Vec<Lit>,
    ternary: Ternary<'a>,
    /// In the order of their finding, each with a step that leads there.
    states: Vec<(PackedState, Step)>,
    seen: FxHashSet<PackedState>,
    open: VecDeque<Step>,
    budget: &'a Budget,
}

/// `terms` is the arena that names the netlist's leaves.
pub fn explicit(netlist: &Netlist, mut terms: Terms, context: &Context) -> Work<Finding> {
    let (budget, ternary) = (&context.budget, Ternary::new(&netlist.circuit));
    let traps = Traps::find(netlist, budget)?;
    let (onward, open) =
        (traps.avoided().collect(), [Step { from: None, choices: Vec::new() }].into());
    let (states, seen) = Default::default();
    let mut search = Search { netlist, onward, ternary, states, seen, open, budget };
    if let Some(last) = search.run()? {
        return Ok(Finding::Trace(search.trace(&last)));
    }
    if search.seen.len() > MAX_CHECKED_STATES.count() {
        return Err(Stop::Declined("the states are too many to check one by one".into()));
    }
    let mut states = Vec::from_iter(search.seen);
    let resets =
        netlist.latches.iter().filter_map(|it| Some(terms.equal(it.name, it.init?.into())));
    let resets = Vec::from_iter(resets);
    let parts = [
        terms.all(resets),
        traps.condition(&mut terms),
        is_among(netlist, &mut states, &mut terms, budget)?,
    ];
    let invariant = terms.any(parts);
    let case = |state: &PackedState| {
        let latches = netlist.latches.iter().enumerate();
        latches.map(|(at, latch)| terms.equal(latch.name, state.bit(at).into())).collect()
    };
    let cases = Vec::from_iter(states.iter().map(case));
    confirm_with(
        netlist.to_system(terms),
        vec![invariant],
        Hints { cases, ..Hints::default() },
        context,
    )
}

impl Search<'_> {
    /// A step that is bad, if there is one.
    fn run(&mut self) -> Work<Option<Step>> {
        let mut expanded = 0;
        loop {
            if self.open.len() > MAX_OPEN_STEPS.count() || self.states.len() > MAX_STATES.count() {
                return Err(Stop::Declined("the states are too many to list".into()));
            }
            while self.open.len() < Lanes::BITS as usize && expanded < self.states.len() {
                self.open.push_back(Step { from: Some(expanded), choices: Vec::new() });
                expanded += 1;
            }
            let batch =
                Vec::from_iter(self.open.drain(..self.open.len().min(Lanes::BITS as usize)));
            if batch.is_empty() {
                return Ok(None);
            }
            self.simulate(&batch)?;
            for (lane, step) in batch.into_iter().enumerate() {
                if let bad @ Some(_) = self.follow(step, lane)? {
                    return Ok(bad);
                }
            }
        }
    }

    fn simulate(&mut self, batch: &[Step]) -> Work<()> {
        let Netlist { circuit, latches, .. } = self.netlist;
        self.budget.spend(circuit.size() / 2 + batch.len() * (5 + latches.len() / 2))?;
        self.netlist.leaves().for_each(|(leaf, _)| self.ternary.forget(leaf));
        for (lane, step) in batch.iter().enumerate() {
            for (position, latch) in latches.iter().enumerate() {
                let value =
                    step.from.map_or(latch.init, |from| Some(self.states[from].0.bit(position)));
                value.into_iter().for_each(|it| self.ternary.assume(latch.var.is(it), lane));
            }
            step.choices.iter().for_each(|&lit| self.ternary.assume(lit, lane));
        }
        self.ternary.simulate();
        Ok(())
    }

    /// Notes where a simulated step leads, or splits it on a leaf. Gives it back if it is bad.
    fn follow(&mut self, step: Step, lane: usize) -> Work<Option<Step>> {
        let Netlist { latches, constraints, bad, .. } = self.netlist;
        let value = |lit: &Lit| self.ternary.value(*lit, lane);
        let fails = |lit: &Lit| value(lit) == Some(false);
        if constraints.iter().any(fails) || fails(bad) && self.onward.iter().any(fails) {
            return Ok(None);
        } else if self.netlist.conditions().all(|lit| value(&lit) == Some(true)) {
            return Ok(Some(step));
        }
        let nexts = latches.iter().map(|latch| latch.next);
        let mut needed = self.netlist.conditions().chain(self.onward.iter().copied()).chain(nexts);
        if let Some(unknown) = needed.find(|lit| value(lit).is_none()) {
            let (leaf, length) = self.ternary.unknown_leaf(unknown, lane);
            self.budget.spend(20 + length)?;
            let cases = [false, true].map(|it| [&step.choices[..], &[leaf.is(it)]].concat());
            self.open.extend(cases.map(|choices| Step { from: step.from, choices }));
            return Ok(None);
        }
        let state = PackedState::new(latches.iter().map(|latch| value(&latch.next) == Some(true)));
        if self.seen.insert(state.clone()) {
            self.states.push((state, step));
        }
        Ok(None)
    }

    fn trace(&self, last: &Step) -> Trace {
        let names = FxHashMap::from_iter(self.netlist.leaves());
        let value = |lit: &Lit| (names[&lit.var()], (!lit.is_negated()).into());
        let path = std::iter::successors(Some(last), |step| Some(&self.states[step.from?].1));
        let mut steps = Vec::from_iter(path.map(|step| step.choices.iter().map(value).collect()));
        steps.reverse();
        Trace { steps }
    }
}

/// The condition that the state is one of these, as a decision tree with its equal parts shared.
fn is_among(
    netlist: &Netlist,
    states: &mut [PackedState],
    terms: &mut Terms,
    budget: &Budget,
) -> Work<Term> {
    // Each entry is a state that stands for all with the same earlier latches, and their subtree.
    states.sort();
    let mut level = Vec::from_iter(states.iter().map(|state| (state, Term::TRUE)));
    for (position, latch) in netlist.latches.iter().enumerate().rev() {
        budget.spend(10 * level.len())?;
        let siblings =
            level.chunk_by(|a, b| a.0.first_difference(b.0).is_none_or(|at| at >= position));
        let parent = |children: &[(&'_ PackedState, Term)]| {
            let child = |value| children.iter().find(|it| it.0.bit(position) == value);
            let [then, otherwise] =
                [true, false].map(|it| child(it).map_or(Term::FALSE, |it| it.1));
            terms.ite(latch.name, then, otherwise)
        };
        level = Vec::from_iter(
            siblings.clone().map(|children| children[0].0).zip(siblings.map(parent)),
        );
    }
    Ok(level.first().map_or(Term::FALSE, |&(_, tree)| tree))
}
