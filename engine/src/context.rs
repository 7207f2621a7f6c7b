//! What an engine has while it runs, and the portfolios in which engines run side by side.

use std::ops::Deref;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use runtime::{Monitor, Profile, Stop, Task, TaskGroup, Work, lock};

use crate::options::{Backend, Options};
use crate::verdict::{Outcome, Verdict};

/// A task, with the question that it works on.
#[derive(Clone)]
pub struct Context {
    task: Task,
    question: Arc<Question>,
}

/// What the engines on one question share.
struct Question {
    options: Options,
    safe_depth: Arc<AtomicUsize>,
    warnings: Mutex<Vec<String>>,
}

/// Engines that race for a `T` on one question, on the time of a parent task. They run only while
/// it resumes them, and end when this is dropped.
pub struct Portfolio<T> {
    tasks: TaskGroup<T>,
    context: Context,
}

/// Adds engines to a portfolio, from any thread.
pub struct Spawner<T>(runtime::Spawner<T>, Arc<Question>);

impl Context {
    /// The calling thread as a root task, which keeps to the limits in `options`.
    pub fn new(options: &Options, monitor: &Monitor) -> Self {
        Self::of(&Task::root(options.limits(), options.job_count(), monitor), options.clone())
    }

    /// A new question for `task`. Of the options, the limits and the jobs stay those of its root.
    pub fn of(task: &Task, options: Options) -> Self {
        let (safe_depth, warnings) = Default::default();
        Self { task: task.clone(), question: Arc::new(Question { options, safe_depth, warnings }) }
    }

    /// The same task and question on another solver, of which the user hears nothing.
    pub fn on_backend(&self, backend: Backend) -> Self {
        let options = Options { solver: Some(backend), ..self.options().clone() };
        let (safe_depth, warnings) = (Arc::clone(&self.question.safe_depth), Mutex::default());
        let question = Arc::new(Question { options, safe_depth, warnings });
        Self { task: self.task.clone(), question }
    }

    /// The question.
    pub fn options(&self) -> &Options {
        &self.question.options
    }

    /// The number of steps, from step 0, at which some engine has ruled out a bad state.
    pub fn safe_depth(&self) -> usize {
        self.question.safe_depth.load(Ordering::Relaxed)
    }

    /// Tells the others that no bad state is reached before step `steps`.
    pub fn raise_safe_depth(&self, steps: usize) {
        self.question.safe_depth.fetch_max(steps, Ordering::Relaxed);
    }

    /// Whether the question has a bound, and every step up to it is safe.
    pub fn is_bound_safe(&self) -> bool {
        self.options().bound.is_some_and(|bound| self.safe_depth() > bound)
    }

    /// Tells the user, once, whichever engine answers.
    pub fn warn(&self, warning: String) {
        let mut warnings = lock(&self.question.warnings);
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    /// What [`Context::warn`] has been told since the last call.
    pub fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.question.warnings))
    }

    /// `verdict` as this engine's answer.
    pub fn outcome<W>(&self, verdict: Verdict<W>) -> Outcome<W> {
        Outcome {
            verdict,
            backend: self.engine(),
            configuration: self.name(),
            warnings: Vec::new(),
        }
    }
}

impl Deref for Context {
    type Target = Task;

    fn deref(&self) -> &Task {
        &self.task
    }
}

impl<T: Send + 'static> Portfolio<T> {
    /// One without engines.
    pub fn new(parent: &Task, options: Options) -> Self {
        Self { tasks: TaskGroup::new(parent), context: Context::of(parent, options) }
    }

    /// One with a single engine, which makes work of any kind resumable.
    pub fn single(
        name: &'static str,
        parent: &Task,
        options: Options,
        work: impl FnOnce(&Context) -> Work<T> + Send + 'static,
    ) -> Self {
        let portfolio = Self::new(parent, options);
        portfolio.spawner().spawn(Profile::new(name, 1), move |context| work(context).map(Some));
        portfolio
    }

    /// What adds engines to it.
    pub fn spawner(&self) -> Spawner<T> {
        Spawner(self.tasks.spawner().clone(), Arc::clone(&self.context.question))
    }

    /// The parent, with the question of the engines.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// As [`TaskGroup::resume`].
    pub fn resume(&mut self, ticks: u64) -> Work<Option<T>> {
        self.tasks.resume(ticks)
    }

    /// Runs the engines until one has a result, or none is left.
    pub fn finish(&mut self) -> Work<T> {
        self.resume(u64::MAX)?.ok_or(Stop::Cancelled)
    }

    /// The outcome when the engines have stopped without an answer.
    pub fn unknown<W>(&self, stop: Stop) -> Work<Outcome<W>> {
        if let Stop::Cancelled | Stop::Internal(_) = stop {
            return Err(stop);
        }
        let cleared = self.context.safe_depth().checked_sub(1);
        let verdict = Verdict::Unknown { reason: stop.to_string(), cleared };
        let asked = self.context.options().engine.name();
        Ok(Outcome { verdict, backend: asked, configuration: asked, warnings: self.warnings() })
    }

    /// What the user should know, from all engines.
    pub fn warnings(&self) -> Vec<String> {
        [&self.tasks.warnings[..], &lock(&self.context.question.warnings)].concat()
    }
}

impl<W: Send + 'static> Portfolio<Outcome<W>> {
    /// As [`Portfolio::resume`], where a limit or the end of all engines is an outcome too.
    pub fn decide(&mut self, ticks: u64) -> Work<Option<Outcome<W>>> {
        let mut outcome = match self.resume(ticks) {
            Ok(outcome) => outcome,
            Err(stop) => return self.unknown(stop).map(Some),
        };
        outcome.iter_mut().for_each(|it| it.warnings.extend(self.warnings()));
        Ok(outcome)
    }
}

impl<T> Clone for Spawner<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), Arc::clone(&self.1))
    }
}

impl<T: Send + 'static> Spawner<T> {
    /// One whose engines work on another form of the question, with a safe depth of its own.
    pub fn asking(&self, options: Options) -> Self {
        let (safe_depth, warnings) = Default::default();
        Self(self.0.clone(), Arc::new(Question { options, safe_depth, warnings }))
    }

    /// As [`runtime::Spawner::cancel`].
    pub fn cancel(&self, name: &str) {
        self.0.cancel(name);
    }

    /// Starts an engine. It gives `None` to leave the answer to others.
    pub fn spawn(
        &self,
        profile: Profile,
        engine: impl FnOnce(&Context) -> Work<Option<T>> + Send + 'static,
    ) {
        let question = Arc::clone(&self.1);
        self.0.spawn(profile, move |task| engine(&Context { task: task.clone(), question }));
    }
}
