//! Questions about a whole program, each made of one or more searches.

use std::time::Duration;

use engine::{Monitor, Options, Verdict};

use super::{Outcome, VACUITY_TIME};
use crate::environment::{Check, RunFilter, Scenario, Violation};
use crate::question::{Goal, Layer, Question};
use crate::solver;
use crate::trace::LiftedTrace;
use crate::{Error, Program};

/// How long it may take to find a failure that says more than the first.
const TELLING_TIME: Duration = Duration::from_secs(1);

/// Whether a program can fail.
#[derive(Clone, Copy)]
pub struct Inspection<'a> {
    /// What [`Program::into_process`] has made.
    pub program: &'a Program,
    /// The checks, and the world around the program.
    pub scenario: &'a Scenario,
    /// C expressions that hold at the start.
    pub assumptions: &'a [String],
    /// How the models are built.
    pub layer: Layer,
    /// The limits, in which a step is one instruction.
    pub options: &'a Options,
    /// What shows the progress and can cancel.
    pub monitor: &'a Monitor,
}

impl Inspection<'_> {
    /// Finds a failure, or proves that there is none.
    pub fn check(self) -> Result<Outcome, Error> {
        let Some(judge) = &self.program.judge else { return self.check_alone() };
        let judged = Inspection { program: judge, ..self }.check_alone()?;
        if !judged.verdict.is_safe() {
            return Ok(judged);
        }
        let scenario = &Scenario { is_judged: true, ..self.scenario.clone() };
        Inspection { scenario, ..self }.check_alone()
    }

    pub(super) fn check_alone(self) -> Result<Outcome, Error> {
        let mut outcome = self.search(self.scenario.clone(), self.options)?;
        if outcome.verdict.is_safe()
            && self.program.has_folded_address
            && self.scenario.checks.contains(&Check::OutOfBounds)
        {
            let reason = "the source needs a constant address in a global, and that does not show \
                          which of its arrays bounds it";
            outcome.verdict = Verdict::Unknown { reason: reason.into(), cleared: None };
        }
        match &mut outcome.verdict {
            Verdict::Proved { vacuous, invariant, .. } => {
                *vacuous = *vacuous || self.assumes_all_away(invariant.is_some())?;
            }
            Verdict::Unreachable { vacuous } => {
                *vacuous = *vacuous || self.assumes_all_away(true)?
            }
            Verdict::Reachable { trace, .. } => {
                return Ok(self.more_telling(&trace.lifted)?.unwrap_or(outcome));
            }
            Verdict::Unknown { .. } => {}
        }
        Ok(outcome)
    }

    /// Whether no run ends. A program that `may_be_endless` has to have one that would otherwise.
    fn assumes_all_away(self, may_be_endless: bool) -> Result<bool, Error> {
        let ends = |filter| {
            let scenario = Scenario { filter, ..self.scenario.clone() };
            self.search(scenario, &self.side_options(VACUITY_TIME)).map(|it| it.verdict)
        };
        Ok(self.program.runtime.as_ref().is_some_and(|runtime| runtime.has_assumptions)
            && ends(RunFilter::Success)?.is_safe()
            && (!may_be_endless || matches!(ends(RunFilter::Ending)?, Verdict::Reachable { .. })))
    }

    /// A failure that its input alone brings about, or the overrun that a stray pointer prepares.
    fn more_telling(self, found: &LiftedTrace) -> Result<Option<Outcome>, Error> {
        let Some(failure) = &found.failure else { return Ok(None) };
        let (is_tame, allows_stray_pointers) = (
            failure.needs_environment,
            Violation::STRAY_POINTERS.iter().any(|it| failure.cause == it.fault().cause),
        );
        if !is_tame && !allows_stray_pointers || self.options.bound.is_some() {
            return Ok(None);
        }
        let scenario = Scenario { is_tame, allows_stray_pointers, ..self.scenario.clone() };
        let outcome = self.search(scenario, &self.side_options(TELLING_TIME))?;
        let Verdict::Reachable { trace, .. } = &outcome.verdict else { return Ok(None) };
        let is_overrun =
            trace.lifted.failure.as_ref().is_some_and(|it| it.check == Check::OutOfBounds);
        Ok((is_overrun || !allows_stray_pointers).then_some(outcome))
    }

    /// The same, and then one run for each other check and place that can fail.
    pub fn check_all(self) -> Result<(Outcome, Vec<LiftedTrace>), Error> {
        if let Some(judge) = &self.program.judge {
            let (outcome, others) = Inspection { program: judge, ..self }.check_all()?;
            if !outcome.verdict.is_safe() {
                return Ok((outcome, others));
            }
        }
        let (mut outcome, mut others) = (self.check_alone()?, Vec::<LiftedTrace>::new());
        let Verdict::Reachable { trace: first, .. } = &outcome.verdict else {
            return Ok((outcome, others));
        };
        let mut known: Vec<_> = first.lifted.failure.iter().map(|failure| failure.site).collect();
        loop {
            let scenario =
                Scenario { filter: RunFilter::Failure(known.clone()), ..self.scenario.clone() };
            match self
                .search(scenario, &Options { certificate: false, ..self.options.clone() })?
                .verdict
            {
                Verdict::Reachable { trace, .. } => {
                    let lifted = trace.lifted;
                    known.extend(lifted.failure.iter().map(|failure| failure.site));
                    // A line may be compiled to several instructions that fail alike.
                    if !others
                        .iter()
                        .chain([&first.lifted])
                        .any(|earlier| fail_alike(earlier, &lifted))
                    {
                        others.push(lifted);
                    }
                }
                Verdict::Proved { .. } | Verdict::Unreachable { .. } => break,
                Verdict::Unknown { reason, .. } => {
                    outcome.warnings.push(format!("there may be more failures: {reason}"));
                    break;
                }
            }
        }
        Ok((outcome, others))
    }

    pub(crate) fn question<'q>(&'q self, goal: &'q Goal) -> Question<'q> {
        let plain = Question::new(self.program, "", goal, self.assumptions);
        Question { initial_data: true, layer: self.layer, ..plain }
    }

    /// The options of a search that only adds to an answer, and may take this long.
    pub(super) fn side_options(self, time: Duration) -> Options {
        Options { bound: None, certificate: false, ..solver::within(self.options, time) }
    }
}

fn fail_alike(a: &LiftedTrace, b: &LiftedTrace) -> bool {
    a.failure.as_ref().zip(b.failure.as_ref()).is_some_and(|(a, b)| {
        a.check == b.check && a.place.source.is_some() && a.place.source == b.place.source
    })
}
