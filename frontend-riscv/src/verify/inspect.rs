//! Questions about a whole program, each made of one or more searches.

use std::time::Duration;

use engine::Verdict;
use engine::{Monitor, Options};

use super::Outcome;
use crate::environment::{RunFilter, Scenario};
use crate::question::{Goal, Layer, Question};
use crate::solver;
use crate::trace::LiftedTrace;
use crate::{Error, Program};

/// How long it may take to see that some run meets the assumptions of a proof.
const VACUITY_TIME: Duration = Duration::from_secs(2);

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
        let mut outcome = self.search(self.scenario.clone(), self.options)?;
        let has_assumptions =
            self.program.runtime.as_ref().is_some_and(|runtime| runtime.has_assumptions);
        // A proof with an invariant may be about a program that is not meant to end.
        if let Verdict::Proved { vacuous, invariant: None, .. } | Verdict::Unreachable { vacuous } =
            &mut outcome.verdict
            && has_assumptions
        {
            let scenario = Scenario { filter: RunFilter::Success, ..self.scenario.clone() };
            let ending = self.search(scenario, &self.side_options(VACUITY_TIME))?;
            *vacuous |= ending.verdict.is_safe();
        }
        Ok(outcome)
    }

    /// The same, and then one run for each other check and place that can fail.
    pub fn check_all(self) -> Result<(Outcome, Vec<LiftedTrace>), Error> {
        let (mut outcome, mut others) = (self.check()?, Vec::<LiftedTrace>::new());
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

    pub(super) fn search(self, scenario: Scenario, options: &Options) -> Result<Outcome, Error> {
        self.question(&Goal::Fail(scenario)).ask(options, self.monitor)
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
