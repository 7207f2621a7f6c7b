//! Counterexamples to justice: traces whose last step leads back to an earlier state.
//!
//! Only the states that the property can see must come back. Any others are just driven along, so
//! the execution goes on for ever whatever they do.

use rustc_hash::FxHashSet;

use crate::sim::{check_constraints, check_shape};
use crate::{Model, ReplayError, Simulator, State, Term, TermMap, Trace, Value};

/// How many terms may be simulated in the search for a loop in every state.
const MAX_CLOSING_WORK: usize = 1 << 26;

impl Model {
    /// The conditions that all hold again and again where this `justice` line is violated.
    pub fn recurring(&self, justice: usize) -> Vec<Term> {
        let fairness = self.fairness.iter().map(|line| line.term);
        self.justice[justice].conditions.iter().copied().chain(fairness).collect()
    }

    /// The states that carry over from step to step.
    pub fn memory(&self) -> Vec<Term> {
        let carried = self.states.iter().filter(|state| state.next.is_some());
        carried.map(|state| state.signal.term).collect()
    }

    /// The part of [`Model::memory`] that can influence this `justice` line or a constraint.
    pub fn memory_of(&self, justice: usize) -> Vec<Term> {
        let next_of = |state: &State| Some((state.signal.term, state.next?));
        let nexts: TermMap<Term> = self.states.iter().filter_map(next_of).collect();
        let constraints = self.constraints.iter().map(|line| line.term);
        let roots = self.recurring(justice).into_iter().chain(constraints);
        let mut cone = self.terms.cone_through(roots, |variable| nexts.get(variable).copied());
        cone.retain(|&term| nexts.contains(term));
        cone
    }
}

/// Checks that `trace` violates this `justice` line, and gives the step that follows its last one.
pub fn replay_lasso(model: &Model, justice: usize, trace: &Trace) -> Result<usize, ReplayError> {
    check_shape(model, trace)?;
    let loop_in = |memory: Vec<Term>| fair_loop(model, justice, trace, &memory);
    loop_in(model.memory()).or_else(|_| loop_in(model.memory_of(justice)))
}

/// `trace` with the steps from `start` on repeated until it is a fair lasso in all of `memory`.
///
/// That can take exponentially many rounds, so the search may give up. It does too once `may_spend`
/// refuses the terms of a round.
pub fn close_loop(
    model: &Model,
    justice: usize,
    mut trace: Trace,
    start: usize,
    memory: &[Term],
    mut may_spend: impl FnMut(usize) -> bool,
) -> Option<Trace> {
    let (round, stem) = (repeatable_steps(model, &trace, start), trace.clone());
    let mut simulator = Simulator::new(model, &stem);
    (0..start).for_each(|_| simulator.advance());
    // Brent's method: the state before each round is compared with one from a power of two ago.
    let state = |at: &mut Simulator| Vec::from_iter(memory.iter().map(|&it| at.value(it).clone()));
    let mut anchor = state(&mut simulator);
    for rounds in 1_usize.. {
        round.steps.iter().for_each(|_| simulator.advance());
        let now = state(&mut simulator);
        if now == anchor {
            break;
        } else if rounds.is_power_of_two() {
            anchor = now;
        }
        let work = round.steps.len() * model.terms.count();
        if rounds * work > MAX_CLOSING_WORK || !may_spend(work) {
            return None;
        }
        simulator.go_on_with(&round);
        trace.steps.extend_from_slice(&round.steps);
    }
    fair_loop(model, justice, &trace, memory).is_ok().then_some(trace)
}

/// The steps from `start` on. A state without `next` is listed even where its `init` gave it.
fn repeatable_steps(model: &Model, trace: &Trace, start: usize) -> Trace {
    let mut steps = trace.steps[start..].to_vec();
    if start == 0 {
        let mut simulator = Simulator::new(model, trace);
        for state in model.states.iter().filter(|state| state.next.is_none()) {
            steps[0].insert(state.signal.term, simulator.value(state.signal.term).clone());
        }
    }
    Trace { steps }
}

/// The first step to which `memory` comes back, which gives the loop the most steps.
fn fair_loop(
    model: &Model,
    justice: usize,
    trace: &Trace,
    memory: &[Term],
) -> Result<usize, ReplayError> {
    let conditions = model.recurring(justice);
    let mut last_held = vec![None; conditions.len()];
    let mut simulator = Simulator::new(model, trace);
    let mut state = Vec::from_iter(memory.iter().map(|&it| simulator.value(it).clone()));
    // What each step overwrites, so that one simulation shows every earlier state.
    let mut overwritten = Vec::<Vec<(usize, Value)>>::new();
    for step in 0..trace.steps.len() {
        check_constraints(model, &mut simulator, step)?;
        for (last, &condition) in last_held.iter_mut().zip(&conditions) {
            *last = simulator.value(condition).is_true().then_some(step).or(*last);
        }
        simulator.advance();
        let changes = state.iter_mut().enumerate().filter_map(|(at, old)| {
            let new = simulator.value(memory[at]);
            (new != old).then(|| (at, std::mem::replace(old, new.clone())))
        });
        overwritten.push(changes.collect());
    }
    let (mut differing, mut start) = (FxHashSet::default(), None);
    for (step, changes) in overwritten.into_iter().enumerate().rev() {
        for (at, old) in changes {
            _ = if old == state[at] { differing.remove(&at) } else { differing.insert(at) };
        }
        start = differing.is_empty().then_some(step).or(start);
    }
    let start = start.ok_or(ReplayError::NoLoop)?;
    match last_held.iter().all(|&last| last >= Some(start)) {
        true => Ok(start),
        false => Err(ReplayError::UnfairLoop { start }),
    }
}
