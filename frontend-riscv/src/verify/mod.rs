//! From a question to its answer.

mod builtins;
mod cegar;
mod compare;
mod confirm;
mod explain;
mod improve;
mod inspect;
mod needs;
mod strategy;

use std::sync::Arc;
use std::time::Duration;

use binary::Place;
use btor2::word::Words;
use btor2::{Model, Trace};
use engine::{Context, Monitor, Options, Verdict};
use runtime::{Stop, Work, lock};

use crate::Error;
use crate::execute::replay::Replay;
use crate::machine::Unmodelled;
use crate::program::Suspects;
use crate::query::Query;
use crate::question::{Condition, Goal, Layer, Question};
use crate::solver;
use crate::trace::{LiftedTrace, lift};
use cegar::{Cegar, Found, Notes};
pub use explain::{Explanation, InputByte};
pub use inspect::Inspection;
use strategy::Decision;

/// How long it may take to see that some run meets the assumptions of a proof.
const VACUITY_TIME: Duration = Duration::from_secs(2);
/// How long a proof may take that counts more accesses as `volatile` than are likely to be.
const SUSPECTS_TIME: Duration = Duration::from_secs(10);

/// The engine's answer to a [`Question`], with what the translation has to add to it.
pub struct Outcome<W = Box<Counterexample>> {
    /// The answer itself. A step is one instruction, and an invariant has a line for each loop.
    pub verdict: Verdict<W>,
    /// The model that the answer is about, with the properties `goal` and `unmodelled`.
    pub model: Option<Arc<Model>>,
    /// The engine that gave it, or the one that was asked for if none did.
    pub backend: &'static str,
    /// The same, with the variant of the engine.
    pub configuration: &'static str,
    /// What the question takes for granted, in words.
    pub assumptions: Vec<String>,
    /// The functions whose two builds a proof takes to be alike.
    pub assumed_callees: Vec<String>,
    /// What else the user should know.
    pub warnings: Vec<String>,
}

/// A call that reaches the goal, in the model and on the interpreter.
pub struct Counterexample {
    /// The run in source terms.
    pub lifted: LiftedTrace,
    /// The run in the model, which ends where `goal` holds.
    pub trace: Trace,
}

impl<W> Outcome<W> {
    pub(crate) fn new(verdict: Verdict<W>, backend: &'static str) -> Self {
        let (model, assumptions, assumed_callees, warnings) = Default::default();
        Self {
            verdict,
            model,
            backend,
            configuration: backend,
            assumptions,
            assumed_callees,
            warnings,
        }
    }

    fn with_invariant(mut self, lines: &[String]) -> Self {
        if let Verdict::Proved { invariant, .. } = &mut self.verdict {
            *invariant = (!lines.is_empty()).then(|| lines.join("\n"));
        }
        self
    }
}

impl Question<'_> {
    /// Decides the question. In `options`, a step is one instruction.
    pub fn ask(&self, options: &Options, monitor: &Monitor) -> Result<Outcome, Error> {
        let mut outcome = self.decide(options, monitor)?;
        if let Verdict::Reachable { trace, .. } = &outcome.verdict
            && let Some(place) = &trace.lifted.doubted_access
        {
            return self.without_doubt(place, options, monitor);
        }
        // A contract holds of a function that never returns.
        if let (Verdict::Proved { vacuous: vacuous @ false, .. }, Goal::Violate(_)) =
            (&mut outcome.verdict, self.goal)
        {
            let goal = &Goal::Satisfy(Condition::Expression("1".into()));
            let options = Options { certificate: false, ..solver::within(options, VACUITY_TIME) };
            let returning = Question { goal, prefers_usable_pointers: false, ..self.clone() };
            *vacuous = returning.decide(&options, monitor)?.verdict.is_safe();
        }
        Ok(outcome)
    }

    /// An answer that holds whether or not the access at `place`, or any like it, is `volatile`.
    fn without_doubt(
        &self,
        place: &Place,
        options: &Options,
        monitor: &Monitor,
    ) -> Result<Outcome, Error> {
        let decide = |suspects, options: &Options| {
            let mut program = self.program.clone();
            program.suspects = suspects;
            Question { program: &program, ..self.clone() }.decide(options, monitor)
        };
        // The code of one side may only fail to show what that of the other does.
        let wider: &[Suspects] = match self.goal {
            Goal::Refine(_) => &[Suspects::Hinted, Suspects::All],
            Goal::Differ { .. } => &[Suspects::All],
            _ => &[],
        };
        for &suspects in wider {
            let outcome = decide(suspects, &solver::within(options, SUSPECTS_TIME))?;
            if outcome.verdict.is_safe() {
                return Ok(outcome);
            }
        }
        let mut outcome = decide(Suspects::None, options)?;
        if !matches!(outcome.verdict, Verdict::Reachable { .. }) {
            let reason = format!(
                "there is a counterexample if the access at {place} is volatile, and the file does not say whether it is"
            );
            outcome.verdict = Verdict::Unknown { reason, cleared: None };
        }
        Ok(outcome)
    }

    fn decide(&self, options: &Options, monitor: &Monitor) -> Result<Outcome, Error> {
        // Most proofs are one answer of the solver, and no invariant that could be checked again.
        let options = &Options { checks_refutations: true, ..options.clone() };
        let (query, task) = (Arc::new(Query::new(self)?), &Context::new(options, monitor));
        let cegar = Cegar::new(Arc::clone(&query), options.bound);
        let decide = if compare::applies(&cegar, self.layer) { compare::decide } else { search };
        let decision = match decide(cegar.clone(), self.layer, task) {
            Ok(decision) => decision,
            Err(Stop::Internal(cause)) => return Err(Error::Internal(cause)),
            Err(stop) => undecided(&stop, &lock(&cegar.notes), options),
        };
        let Outcome {
            verdict,
            mut model,
            backend,
            configuration,
            assumptions,
            assumed_callees,
            warnings,
        } = decision;
        let verdict = verdict.lift(|property, found| {
            if let Some(reason) = confirm::objection(&query, &found.witness, found.step) {
                return Ok(Verdict::Unknown { reason, cleared: None });
            }
            let Found { witness, step, trace, .. } =
                self.improve(&cegar, *found, &mut model, task)?;
            let words = Words::default();
            let runs = Replay::new(&words, &query, &witness, step).runs;
            let lifted = lift(&runs, &witness);
            Ok::<_, Error>(Verdict::Reachable {
                property,
                trace: Counterexample { lifted, trace }.into(),
            })
        })?;
        let mut warnings = [&query.warnings[..], &lock(&cegar.notes).warnings, &warnings].concat();
        warnings.dedup();
        let assumptions = [query.stated_assumptions(self), assumptions].concat();
        Ok(Outcome {
            verdict,
            model,
            backend,
            configuration,
            assumptions,
            assumed_callees,
            warnings,
        })
    }
}

/// As [`strategy::search`], where a model that is safe only without some runs proves nothing.
fn search(cegar: Cegar, layer: Layer, task: &Context) -> Work<Decision> {
    let notes = Arc::clone(&cegar.notes);
    let outcome = strategy::search(cegar, layer, task)?;
    let notes = lock(&notes);
    match notes.obstacle.clone().or(notes.has_called.then(|| Unmodelled::Call.to_string())) {
        Some(obstacle) if !matches!(outcome.verdict, Verdict::Reachable { .. }) => {
            Err(Stop::Declined(obstacle))
        }
        _ => Ok(outcome),
    }
}

fn undecided(stop: &Stop, notes: &Notes, options: &Options) -> Decision {
    let own = notes.gave_up.clone().filter(|_| matches!(stop, Stop::Declined(_)));
    let stuck_at = notes.stuck_at.as_ref().map(|place| format!("; {place}")).unwrap_or_default();
    let (reason, cleared) = match notes.obstacle.clone() {
        Some(obstacle) => (obstacle, None),
        // Why an unrolling stops at a call goes without saying.
        None if notes.has_called => (
            match stop {
                Stop::Declined(_) => "no difference is found".into(),
                _ => stop.to_string(),
            } + &stuck_at,
            None,
        ),
        None => (own.unwrap_or_else(|| stop.to_string()) + &stuck_at, notes.cleared),
    };
    let outcome = Outcome::new(Verdict::Unknown { reason, cleared }, options.engine.name());
    Outcome { model: notes.model.clone(), ..outcome }
}
