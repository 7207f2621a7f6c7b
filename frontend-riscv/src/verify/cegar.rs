//! Counterexample-guided abstraction refinement (Clarke et al., CAV 2000).
//!
//! A model starts without the file's constant tables and the targets of indirect jumps, as most
//! questions need few of them. Each counterexample is replayed on the interpreter. It is either
//! real, or shows what the next model has to have, or comes to something that is not modelled.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use btor2::word::Words;
use btor2::{Model, Trace};
use engine::{Context, Verdict};
use runtime::{Stop, Work, lock};

use super::Outcome;
use crate::encode::{GOAL, Obligation, pinned};
use crate::execute::interpreter::Witness;
use crate::execute::refinement::{Incompleteness, Refinements};
use crate::execute::replay::Replay;
use crate::machine::Unmodelled;
use crate::query::Query;
use crate::solver;

/// A jump with more targets than this, each found by the solver, goes just anywhere.
const MAX_LEARNT_TARGETS: usize = 256;

/// One task's refinement loop. Clones share only the notes.
#[derive(Clone)]
pub struct Cegar {
    pub query: Arc<Query>,
    pub bound: Option<usize>,
    pub refinements: Refinements,
    /// The causes of incompleteness that no longer matter.
    dismissed: BTreeSet<Incompleteness>,
    pub notes: Arc<Mutex<Notes>>,
}

/// What is known of a question even if no task decides it.
#[derive(Default)]
pub struct Notes {
    /// Why no model can be proved safe. From then on, only the goal is looked for.
    pub obstacle: Option<String>,
    /// Whether the same holds because a run calls a function without code.
    pub has_called: bool,
    /// Why the first task to give up has done so.
    pub gave_up: Option<String>,
    /// How far the search has got, or where a proof on the product program has got stuck.
    pub stuck_at: Option<String>,
    /// The last step up to which nothing happens.
    pub cleared: Option<usize>,
    /// The last model that was put to the engine.
    pub model: Option<Arc<Model>>,
    pub warnings: Vec<String>,
}

/// A call that reaches the goal on the interpreter.
pub struct Found {
    pub witness: Witness,
    pub step: usize,
    pub trace: Trace,
    /// What it has taken to find it.
    pub refinements: Refinements,
}

/// What one model has come to.
pub enum Round {
    /// If that is safe, no run that the model follows reaches the goal.
    Decided(Outcome<Box<Found>>),
    /// The model has to be built again.
    Refined,
    /// A run goes on for longer than the model, or than the bound, allows.
    TooLong,
}

impl Cegar {
    pub fn new(query: Arc<Query>, bound: Option<usize>) -> Self {
        let (refinements, dismissed, notes) = Default::default();
        Self { query, bound, refinements, dismissed, notes }
    }

    /// Asks the engine about `obligation` until a trace stands up to its replay or none is left. Runs
    /// with the `ignored` cause are left aside. `steps` is the last step of a model that has state.
    pub fn check(
        &mut self,
        obligation: &Obligation,
        ignored: Option<Incompleteness>,
        steps: Option<usize>,
        task: &Context,
    ) -> Work<Round> {
        lock(&self.notes).model = Some(Arc::clone(&obligation.model));
        loop {
            let matters =
                |cause: &Incompleteness| !self.dismissed.contains(cause) && ignored != Some(*cause);
            let model = if obligation.incomplete.keys().all(matters) {
                Arc::clone(&obligation.model)
            } else {
                let kept = obligation.incomplete.iter().filter(|(cause, _)| matters(cause));
                obligation
                    .asking(kept.map(|(_, &term)| term).chain([obligation.model.bads[GOAL].term]))
            };
            let mut outcome = match obligation.is_stateless {
                true => solver::decide_stateless(task, &model)?,
                false => solver::decide(task, &model, steps)?,
            };
            lock(&self.notes).warnings.append(&mut outcome.warnings);
            let decided = |verdict, model| {
                Ok(Round::Decided(Outcome {
                    configuration: outcome.configuration,
                    model: Some(model),
                    ..Outcome::new(verdict, outcome.backend)
                }))
            };
            let model = Arc::clone(&obligation.model);
            let trace = match outcome.verdict {
                Verdict::Reachable { trace, .. } => trace,
                Verdict::Proved { vacuous, certificate, .. } => {
                    return decided(self.safe(vacuous, certificate), model);
                }
                Verdict::Unreachable { vacuous } => {
                    return decided(self.safe(vacuous, None), model);
                }
                Verdict::Unknown { reason, cleared } => {
                    return decided(Verdict::Unknown { reason, cleared }, model);
                }
            };
            let (mut incomplete, is_goal) = obligation.outcome(&trace);
            incomplete.retain(matters);
            match self.analyse(obligation, trace, is_goal, incomplete)? {
                Some(Round::Decided(Outcome { verdict, model: Some(model), .. })) => {
                    return decided(verdict, model);
                }
                Some(round) => return Ok(round),
                None => {}
            }
        }
    }

    /// The model's steps are not the question's, so only the question's bound tells the two apart.
    fn safe(&self, vacuous: bool, certificate: Option<Box<Model>>) -> Verdict<Box<Found>> {
        match self.bound {
            Some(_) => Verdict::Unreachable { vacuous },
            None => Verdict::Proved { vacuous, certificate, invariant: None },
        }
    }

    /// The unwinding assertion. `None` if no run goes on past the unrolling.
    pub fn check_exhaustion(
        &mut self,
        obligation: &Obligation,
        task: &Context,
    ) -> Work<Option<Round>> {
        let Some(&exhausted) = obligation.incomplete.get(&Incompleteness::Exhausted) else {
            return Ok(None);
        };
        let Some(trace) = solver::find_state(task, &obligation.asking([exhausted]))? else {
            return Ok(None);
        };
        let round = self.analyse(obligation, trace, false, vec![Incompleteness::Exhausted])?;
        Ok(round.or(Some(Round::TooLong)))
    }

    /// The outcome for a call that random testing has found, with a model of only that call.
    pub fn confirm(
        &mut self,
        witness: &Witness,
        step: usize,
        task: &Context,
    ) -> Work<Option<Outcome<Box<Found>>>> {
        Ok(match self.check(&pinned(&self.query, witness, step), None, None, task)? {
            Round::Decided(outcome @ Outcome { verdict: Verdict::Reachable { .. }, .. }) => {
                Some(outcome)
            }
            _ => None,
        })
    }

    /// Replays a trace. `None` if it has shown an obstacle, and the same model is to be asked again.
    fn analyse(
        &mut self,
        obligation: &Obligation,
        trace: Trace,
        is_goal: bool,
        incomplete: Vec<Incompleteness>,
    ) -> Work<Option<Round>> {
        let (words, witness, query) = (Words::default(), obligation.witness(&trace), &*self.query);
        let last = trace.steps.len().saturating_mul(obligation.stride);
        let replay = Replay::new(&words, query, &witness, last);
        let longest = replay.runs.iter().map(|run| run.steps).max();
        let is_in_bound = |step: Option<usize>| self.bound.is_none_or(|bound| step <= Some(bound));
        if let Some(step) = replay
            .goal()
            .filter(|&step| (is_goal || query.process().is_some()) && is_in_bound(Some(step)))
        {
            // The trace may end at a doubt, or where the model has stopped following the run.
            let (model, trace) = match is_goal {
                true => (Arc::clone(&obligation.model), trace),
                false => {
                    (pinned(query, &witness, step).model, Trace { steps: vec![Default::default()] })
                }
            };
            let found = Found {
                witness: witness.clone(),
                step,
                trace,
                refinements: self.refinements.clone(),
            };
            let verdict = Verdict::Reachable { property: GOAL, trace: Box::new(found) };
            let outcome = Outcome { model: Some(model), ..Outcome::new(verdict, "bmc") };
            return Ok(Some(Round::Decided(outcome)));
        }
        let refinements = &mut self.refinements;
        let has_room = refinements.jumps.values().all(|targets| targets.len() < MAX_LEARNT_TARGETS);
        if replay.learn_constants(obligation.array_reads(&trace), &witness, refinements)
            || has_room && incomplete.iter().any(|&cause| replay.learn_way(cause, refinements))
        {
            tracing::debug!(?incomplete, "a spurious counterexample refines the model");
            return Ok(Some(Round::Refined));
        } else if incomplete.contains(&Incompleteness::Exhausted)
            || !obligation.is_stateless && obligation.stride > 1 && !is_in_bound(longest)
        {
            return Ok(Some(Round::TooLong));
        }
        let is_call =
            |it: &Incompleteness| matches!(it, Incompleteness::Doubt(_, Unmodelled::Call));
        if incomplete.iter().any(is_call) {
            lock(&self.notes).has_called = true;
            self.dismissed.extend(obligation.incomplete.keys().copied().filter(is_call));
            return Ok(None);
        }
        let endless = (!has_room)
            .then(|| format!("an indirect jump has more than {MAX_LEARNT_TARGETS} targets"));
        let doubt = incomplete.iter().find_map(|&cause| {
            let Incompleteness::Doubt(site, cause) = cause else { return None };
            let place = query.sides[site.side].program.place(site.address);
            Some(format!("a run comes to {cause} at {place}"))
        });
        match doubt.or(replay.unmodelled()).or(endless) {
            Some(obstacle) if !incomplete.is_empty() => {
                tracing::debug!("there can be no proof: {obstacle}");
                lock(&self.notes).obstacle.get_or_insert(obstacle);
                self.dismissed.extend(incomplete.into_iter().chain([Incompleteness::Unmodelled]));
                Ok(None)
            }
            _ => {
                let ends: Vec<_> =
                    replay.runs.iter().map(|run| (run.steps, run.pc, &run.stop)).collect();
                tracing::debug!(is_goal, ?incomplete, ?ends, "the replay ends otherwise");
                Err(Stop::Internal("a trace of the model is no run of the program".into()))
            }
        }
    }
}
