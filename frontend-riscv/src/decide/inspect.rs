//! Questions about a whole program, each made of one or more searches.

use std::time::{Duration, Instant};

use engine::{Monitor, Options};

use super::{Outcome, Verdict};
use crate::lift::Story;
use crate::process::{Quest, Scenario};
use crate::question::{Aim, Layer, Question};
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
        if let Verdict::Safe { vacuous, invariant, .. } = &mut outcome.verdict
            && has_assumptions
            && invariant.is_empty()
        {
            let scenario = Scenario { quest: Quest::Success, ..self.scenario.clone() };
            let ending = self.search(scenario, &self.aside(VACUITY_TIME))?;
            *vacuous |= matches!(ending.verdict, Verdict::Safe { .. });
        }
        Ok(outcome)
    }

    /// The same, and then one run for each other check and place that can fail.
    pub fn check_all(self) -> Result<(Outcome, Vec<Story>), Error> {
        let (mut outcome, mut others) = (self.check()?, Vec::<Story>::new());
        let Verdict::Reachable { story: first, .. } = &outcome.verdict else {
            return Ok((outcome, others));
        };
        let mut known: Vec<_> = first.failure.iter().map(|failure| failure.site).collect();
        loop {
            let scenario =
                Scenario { quest: Quest::Failure(known.clone()), ..self.scenario.clone() };
            match self
                .search(scenario, &Options { certificate: false, ..self.options.clone() })?
                .verdict
            {
                Verdict::Reachable { story, .. } => {
                    known.extend(story.failure.iter().map(|failure| failure.site));
                    // A line may be compiled to several instructions that fail alike.
                    if !others.iter().chain([&**first]).any(|earlier| fail_alike(earlier, &story)) {
                        others.push(*story);
                    }
                }
                Verdict::Safe { .. } => break,
                Verdict::Unknown { reason, .. } => {
                    outcome.warnings.push(format!("there may be more failures: {reason}"));
                    break;
                }
            }
        }
        Ok((outcome, others))
    }

    pub(super) fn search(self, scenario: Scenario, options: &Options) -> Result<Outcome, Error> {
        self.question(&Aim::Fail(scenario)).ask(options, self.monitor)
    }

    pub(crate) fn question<'q>(&'q self, aim: &'q Aim) -> Question<'q> {
        Question {
            program: self.program,
            function: "",
            aim,
            assumptions: self.assumptions,
            initial_data: true,
            layer: self.layer,
            prefers_usable_pointers: false,
        }
    }

    /// The options of a search that only adds to an answer, and may take this long.
    pub(super) fn aside(self, time: Duration) -> Options {
        let deadline = self.options.deadline.into_iter().chain([Instant::now() + time]).min();
        Options { deadline, bound: None, certificate: false, ..self.options.clone() }
    }
}

fn fail_alike(a: &Story, b: &Story) -> bool {
    a.failure.as_ref().zip(b.failure.as_ref()).is_some_and(|(a, b)| {
        a.check == b.check && a.place.source.is_some() && a.place.source == b.place.source
    })
}
