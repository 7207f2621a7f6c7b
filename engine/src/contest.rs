//! A race of procedures that ask questions of their own, for those that no one model can state.

use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::time::{Duration, Instant};

use btor2::Model;
use tempfile::TempDir;

use crate::budget::{Stop, Work, ticks_in};
use crate::race::{Context, Entry, Process, Race};
use crate::worker::Script;
use crate::{InternalError, Monitor, Options, Outcome, Verdict};

const STARTER: Entry = Entry::steady("starter", 1);

type Procedure<T> = Box<dyn FnOnce(&Lane) -> Work<Option<T>> + Send>;

/// Procedures that share the cores and the limits until one gives a `T`.
pub struct Contest<T>(Vec<(Entry, Procedure<T>)>);

/// How a contest ended.
pub struct Ending<T> {
    /// The first answer and the name of its procedure, or why there is none.
    pub answer: Result<(&'static str, T), String>,
    /// The last step that a procedure has cleared.
    pub cleared: Option<usize>,
    /// What the user should know, such as a procedure that failed.
    pub warnings: Vec<String>,
}

/// What a procedure has while it runs.
pub struct Lane {
    pub(crate) context: Context,
    /// Cancelled when the contest is over.
    questions: Monitor,
    jobs_per_question: usize,
}

impl<T> Default for Contest<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Send + 'static> Contest<T> {
    /// Adds a procedure with its `share` of the time. It gives `None` to leave the answer to others.
    pub fn enter(
        &mut self,
        name: &'static str,
        share: u32,
        procedure: impl FnOnce(&Lane) -> Work<Option<T>> + Send + 'static,
    ) {
        self.0.push((Entry::steady(name, share), Box::new(procedure)));
    }

    /// As [`Contest::enter`], for one that is the first to go when memory is short.
    pub fn enter_greedy(
        &mut self,
        name: &'static str,
        share: u32,
        procedure: impl FnOnce(&Lane) -> Work<Option<T>> + Send + 'static,
    ) {
        self.0.push((Entry::steady(name, share).greedy(), Box::new(procedure)));
    }

    /// Half of the jobs go to the procedure that is in [`Lane::attempt`]; only one should call it.
    pub fn run(self, options: &Options, monitor: &Monitor) -> Result<Ending<T>, InternalError> {
        let jobs_per_question = options.jobs.div_ceil(2);
        let options = Options { jobs: options.jobs + 1 - jobs_per_question, ..options.clone() };
        let over = Monitor::default();
        let questions = over.clone();
        let finish = Race::run(&options, monitor, STARTER, move |_, race| {
            for (entry, procedure) in self.0 {
                let questions = questions.clone();
                race.enter(entry, move |context, _| {
                    procedure(&Lane { context: context.clone(), questions, jobs_per_question })
                });
            }
            Ok(None)
        });
        over.cancel();
        finish.map(|finish| Ending {
            answer: finish.answer,
            cleared: finish.cleared.checked_sub(1),
            warnings: finish.warnings,
        })
    }
}

impl Lane {
    /// The options of the contest.
    pub fn options(&self) -> &Options {
        self.context.options()
    }

    /// The number of steps, from step 0, at which some procedure has ruled out a failure.
    pub fn cleared(&self) -> usize {
        self.context.cleared()
    }

    /// Tells the others, and the user, that nothing fails before step `steps`.
    pub fn clear(&self, steps: usize) {
        self.context.clear(steps);
        self.context.report(steps);
    }

    /// Decides whether `model` reaches any bad state, unless that takes longer than `slice`.
    pub fn attempt(&self, model: &Arc<Model>, slice: Duration) -> Work<Option<Outcome>> {
        self.within(slice, |options, monitor| crate::check(model, options, monitor))
    }

    /// The other procedures make up for the time afterwards, since a question cannot be paused.
    pub(crate) fn within(
        &self,
        slice: Duration,
        question: impl FnOnce(&Options, &Monitor) -> Result<Outcome, InternalError>,
    ) -> Work<Option<Outcome>> {
        let start = Instant::now();
        let deadline = start.checked_add(slice);
        let options = Options { deadline, jobs: self.jobs_per_question, ..self.options().clone() };
        let outcome =
            question(&options, &self.questions).map_err(|error| Stop::Internal(error.0))?;
        let elapsed = start.elapsed();
        self.context.budget.spend(ticks_in(elapsed) as usize)?;
        self.context.budget.poll()?;
        let is_late = matches!(outcome.verdict, Verdict::Unknown { .. }) && elapsed >= slice;
        Ok((!is_late).then_some(outcome))
    }

    /// A new Z3 that takes SMT-LIB.
    pub fn z3(&self) -> Work<Script> {
        Script::start(&self.context)
    }

    /// Runs a program, which ends when rotor does at the latest, and gives `finish` its status
    /// while the `scratch` folder is still there.
    pub fn run_program<R>(
        &self,
        command: Command,
        scratch: TempDir,
        finish: impl FnOnce(ExitStatus) -> R,
    ) -> Work<R> {
        let mut process = Process::start(command, Some(scratch), &self.context)
            .map_err(|error| Stop::Failed(error.to_string()))?;
        process.wait_for(|process| Ok(process.ending())).map(finish)
    }
}
