//! Asks the engine about one model, until a trace stands up to its replay or none is left.

use std::collections::BTreeSet;
use std::sync::Arc;

use btor2::{Model, Trace};

use super::replay::Replay;
use crate::Error;
use crate::interpreter::Witness;
use crate::layers::{GOAL, Obligation, pinned};
use crate::lessons::{Gap, Lessons};
use crate::machine::Stop;
use crate::setting::Setting;
use crate::solver::{Answer, Halt, Proof, Solved, Solver};
use crate::words::Words;

/// A jump with more targets than this, each found by the solver, goes just anywhere.
const MAX_LEARNT_TARGETS: usize = 256;

/// What the search for one answer has found out so far.
pub struct Inquiry<'a> {
    pub setting: &'a Setting<'a>,
    pub bound: Option<usize>,
    pub lessons: Lessons,
    /// Why there can be no proof. From then on, only the goal is looked for.
    pub obstacle: Option<String>,
    /// Where a proof in lockstep has got stuck, or else what it takes for granted.
    pub doubt: Option<String>,
    pub premises: Vec<String>,
    /// The gaps that no longer matter.
    dismissed: BTreeSet<Gap>,
    /// The last model that was put to the engine, and who answered.
    pub model: Option<Arc<Model>>,
    pub backend: &'static str,
    pub warnings: Vec<String>,
}

/// A call that reaches the goal on the interpreter.
pub struct Found {
    pub witness: Witness,
    pub step: usize,
    pub model: Arc<Model>,
    pub trace: Trace,
}

pub enum Settled {
    Found(Box<Found>),
    /// No run that the model follows reaches the goal.
    Clear(Proof),
    /// The model has to be built again.
    Learnt,
    /// A run goes on for longer than the model, or than the bound, allows.
    TooLong,
}

impl<'a> Inquiry<'a> {
    pub fn new(setting: &'a Setting, bound: Option<usize>, backend: &'static str) -> Self {
        Self {
            setting,
            bound,
            lessons: Lessons::default(),
            obstacle: None,
            doubt: None,
            premises: Vec::new(),
            dismissed: BTreeSet::new(),
            model: None,
            backend,
            warnings: Vec::new(),
        }
    }

    /// With `ignores_exhaustion`, runs that go on past the unrolling are left aside. `steps` is
    /// the last step to look at, for a model that has state.
    pub fn settle(
        &mut self,
        obligation: &Obligation,
        solver: Solver,
        steps: Option<usize>,
        ignores_exhaustion: bool,
    ) -> Result<Settled, Halt> {
        self.model = Some(Arc::clone(&obligation.model));
        loop {
            let matters = |gap: &Gap| {
                !(self.dismissed.contains(gap) || ignores_exhaustion && *gap == Gap::Exhausted)
            };
            let model = if obligation.gaps.keys().all(matters) {
                Arc::clone(&obligation.model)
            } else {
                let gaps =
                    obligation.gaps.iter().filter(|(gap, _)| matters(gap)).map(|(_, &term)| term);
                obligation.asking(gaps.chain([obligation.model.bads[GOAL].term]))
            };
            let Solved { answer, backend, warnings } = if obligation.is_stateless {
                solver.decide_stateless(&model)
            } else {
                solver.decide(&model, steps)
            }?;
            self.backend = backend;
            self.warnings.extend(warnings);
            let trace = match answer {
                Answer::Safe(proof) => return Ok(Settled::Clear(proof)),
                Answer::Trace(trace) => trace,
            };
            let (mut gaps, is_goal) = obligation.outcome(&trace);
            gaps.retain(matters);
            if let Some(settled) = self.judge(obligation, trace, is_goal, gaps)? {
                return Ok(settled);
            }
        }
    }

    /// Asks only whether a run goes on past the unrolling.
    pub fn check_exhaustion(
        &mut self,
        obligation: &Obligation,
        solver: Solver,
    ) -> Result<Option<Settled>, Halt> {
        let Some(&exhausted) = obligation.gaps.get(&Gap::Exhausted) else {
            return Ok(Some(Settled::Clear(Proof::default())));
        };
        self.model = Some(Arc::clone(&obligation.model));
        Ok(match solver.find_state(&obligation.asking([exhausted]))? {
            Answer::Safe(proof) => Some(Settled::Clear(proof)),
            Answer::Trace(trace) => self.judge(obligation, trace, false, vec![Gap::Exhausted])?,
        })
    }

    /// `None` if the trace has shown an obstacle, and the same model is to be asked again.
    fn judge(
        &mut self,
        obligation: &Obligation,
        trace: Trace,
        is_goal: bool,
        gaps: Vec<Gap>,
    ) -> Result<Option<Settled>, Halt> {
        let (words, witness) = (Words::default(), obligation.witness(&trace));
        let replay = Replay::new(
            &words,
            self.setting,
            &witness,
            trace.steps.len().saturating_mul(obligation.stride),
        );
        let longest = replay.runs.iter().map(|run| run.steps).max();
        let is_in_bound = |step: Option<usize>| self.bound.is_none_or(|bound| step <= Some(bound));
        let is_process = self.setting.process().is_some();
        if let Some(step) =
            replay.goal().filter(|&step| (is_goal || is_process) && is_in_bound(Some(step)))
        {
            // On numbers, the check of indices sees arrays that it may not see on terms.
            let (model, trace) = if is_goal {
                (Arc::clone(&obligation.model), trace)
            } else {
                let one_step = Trace { steps: vec![Default::default()] };
                (pinned(self.setting, &witness, step).model, one_step)
            };
            let found = Found { witness: witness.clone(), step, model, trace };
            return Ok(Some(Settled::Found(Box::new(found))));
        } else if replay.learn_constants(obligation, &trace, &witness, &mut self.lessons) {
            return Ok(Some(Settled::Learnt));
        }
        let has_room =
            self.lessons.jumps.values().all(|targets| targets.len() < MAX_LEARNT_TARGETS);
        if has_room && gaps.iter().any(|&gap| replay.learn_way(gap, &mut self.lessons)) {
            return Ok(Some(Settled::Learnt));
        } else if gaps.contains(&Gap::Exhausted)
            || !obligation.is_stateless && obligation.stride > 1 && !is_in_bound(longest)
        {
            return Ok(Some(Settled::TooLong));
        }
        let endless = (!has_room)
            .then(|| format!("an indirect jump has more than {MAX_LEARNT_TARGETS} targets"));
        match replay.unmodelled().or(endless) {
            Some(obstacle) if !gaps.is_empty() => {
                self.obstacle.get_or_insert(obstacle);
                self.dismissed.extend(gaps.into_iter().chain([Gap::Unmodelled]));
                Ok(None)
            }
            _ if is_process && replay.runs[0].stop == Some(Stop::Unassumed) => Err(Halt::Unknown(
                "a run that the model follows fails the check of indices".into(),
                None,
            )),
            _ => {
                Err(Error::Internal("a trace of the model is no run of the program".into()).into())
            }
        }
    }
}
