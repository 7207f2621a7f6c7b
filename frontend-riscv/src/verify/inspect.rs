//! Questions about a whole program, each made of one or more searches.

use std::time::Duration;

use binary::elf::Symbol;
use binary::ranges::extent;
use btor2::word::Words;
use engine::{Context, Monitor, Options, Verdict};

use super::{Outcome, VACUITY_TIME};
use crate::environment::{Check, RunFilter, Scenario, Violation};
use crate::execute::random::find_call;
use crate::execute::replay::Replay;
use crate::machine::{Need, Stop};
use crate::query::Query;
use crate::question::{Goal, Layer, Question};
use crate::solver;
use crate::trace::LiftedTrace;
use crate::{Error, Program};

/// How long it may take to find a failure that says more than the first.
const TELLING_TIME: Duration = Duration::from_secs(1);
/// How many bytes a handler is taken to share at once, where no symbol says.
const SHARED_BLOCK: u64 = 32;
/// The steps of the random runs that look for what handlers need.
const NEED_STEPS: usize = 20_000;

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

    /// Asks until no run needs more than the question has.
    pub(super) fn search(
        self,
        mut scenario: Scenario,
        options: &Options,
    ) -> Result<Outcome, Error> {
        let (mut program, mut random) =
            (self.program.clone(), fastrand::Rng::with_seed(options.seed));
        loop {
            let (goal, refined) =
                (Goal::Fail(scenario.clone()), Inspection { program: &program, ..self });
            let question = refined.question(&goal);
            let missing =
                match question.first_need(&mut random, &Context::new(options, self.monitor))? {
                    Some(need) => (need, Vec::new()),
                    None => {
                        let outcome = question.ask(options, self.monitor)?;
                        let Verdict::Reachable { trace, .. } = &outcome.verdict else {
                            return Ok(outcome);
                        };
                        let Some(need) = trace.lifted.need else { return Ok(outcome) };
                        (need, trace.lifted.code.clone())
                    }
                };
            refine(&mut program, &mut scenario, missing);
        }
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

impl Question<'_> {
    /// What a handler needs in a few random runs, which takes far less time to find than in a model.
    fn first_need(
        &self,
        random: &mut fastrand::Rng,
        task: &Context,
    ) -> Result<Option<Need>, Error> {
        if !self.program.runtime.as_ref().is_some_and(|it| it.is_firmware) {
            return Ok(None);
        }
        let (query, words) = (Query::new(self)?, Words::default());
        let Ok(Some((witness, step))) = find_call(&query, random, NEED_STEPS, &task.budget) else {
            return Ok(None);
        };
        Ok(match Replay::new(&words, &query, &witness, step).runs[0].stop {
            Some(Stop::Needs(need)) if need != Need::Code => Some(need),
            _ => None,
        })
    }
}

/// Adds what a run needs, with the `code` that it is about to run, to the question.
fn refine(program: &mut Program, scenario: &mut Scenario, (need, code): (Need, Vec<(u64, u8)>)) {
    tracing::debug!(?need, "a run needs more than the question has");
    let handlers = &mut scenario.handlers;
    match need {
        Need::Placement => scenario.places_freely = true,
        Need::EveryInterrupt => handlers.is_unbounded = true,
        Need::HandlerStack(depth) => handlers.stack = 2 * depth.number(),
        Need::Shared { address, size, is_write } => {
            let (address, set) = (
                address.number(),
                if is_write { &mut handlers.writes } else { &mut handlers.reads },
            );
            let object = program.image.symbols.object_at(address).map(Symbol::range);
            set.extend([
                extent(address, size.into()),
                object.unwrap_or(extent(address - address % SHARED_BLOCK, SHARED_BLOCK)),
            ]);
        }
        Need::Code => {
            scenario.rewrites += 1;
            for (address, byte) in code {
                program.image.code.insert(extent(address, 1));
                program.image.rewritten.entry(address).or_insert(byte);
            }
        }
    }
}

fn fail_alike(a: &LiftedTrace, b: &LiftedTrace) -> bool {
    a.failure.as_ref().zip(b.failure.as_ref()).is_some_and(|(a, b)| {
        a.check == b.check && a.place.source.is_some() && a.place.source == b.place.source
    })
}
