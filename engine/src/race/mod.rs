//! Runs engines side by side until one answers or a limit is reached.
//!
//! The caller's thread only watches. It returns without waiting for the engines, so a limit holds
//! whatever they are doing; they end at their next poll.

mod aside;
mod context;
mod memory;
mod process;
mod scheduler;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::{Duration, Instant};

pub use aside::{aside, aside_within};
pub use context::Context;
use memory::{Gauge, Pressure};
use process::Groups;
pub use process::Process;
pub use scheduler::Entry;
use scheduler::Scheduler;

use crate::budget::{Stop, Work};
use crate::{InternalError, Monitor, Options};

/// How often the limits are looked at.
const WATCH_INTERVAL: Duration = Duration::from_millis(10);
/// SAT and SMT libraries recurse; untouched stack costs nothing.
const STACK_BYTES: usize = 64 << 20;

/// What all engines of a race share.
struct Arena {
    options: Options,
    monitor: Monitor,
    scheduler: Scheduler,
    groups: Groups,
    cleared: AtomicUsize,
    warnings: Mutex<Vec<String>>,
}

impl Arena {
    fn new(options: Options, monitor: Monitor) -> Arc<Self> {
        Arc::new(Self {
            scheduler: Scheduler::new(options.jobs),
            options,
            monitor,
            groups: Groups::default(),
            cleared: AtomicUsize::new(0),
            warnings: Mutex::default(),
        })
    }

    fn warnings(&self) -> MutexGuard<'_, Vec<String>> {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The handle by which engines join a race for a `T`.
pub struct Race<T> {
    arena: Arc<Arena>,
    results: mpsc::Sender<(&'static str, Work<Option<T>>)>,
}

/// How a race ended.
pub struct Finish<T> {
    /// The first answer and its engine, or why there is none.
    pub answer: Result<(&'static str, T), String>,
    /// The number of steps cleared.
    pub cleared: usize,
    pub warnings: Vec<String>,
}

impl<T: Send + 'static> Race<T> {
    /// Runs `first` and all that it enters.
    pub fn run(
        options: &Options,
        monitor: &Monitor,
        entry: Entry,
        first: impl FnOnce(&Context, &Self) -> Work<Option<T>> + Send + 'static,
    ) -> Result<Finish<T>, InternalError> {
        let arena = Arena::new(options.clone(), monitor.clone());
        let (results, inbox) = mpsc::channel();
        let race = Self { arena, results };
        race.enter(entry, first);
        let finish = race.watch(&inbox);
        race.arena.scheduler.end();
        finish
    }

    /// Starts an engine. It gives `None` to leave the answer to others.
    pub fn enter(
        &self,
        entry: Entry,
        engine: impl FnOnce(&Context, &Self) -> Work<Option<T>> + Send + 'static,
    ) {
        let seat = self.arena.scheduler.admit(entry);
        let race = Self { arena: Arc::clone(&self.arena), results: self.results.clone() };
        let run = move || {
            let context = Context::new(entry.name, seat, Arc::clone(&race.arena));
            let work = || context.budget.poll().and_then(|()| engine(&context, &race));
            let result = catch_unwind(AssertUnwindSafe(work));
            race.retire(
                entry,
                seat,
                result.unwrap_or_else(|_| Err(Stop::Failed("it crashed".into()))),
            );
        };
        if let Err(stop) = spawn(entry.name, run) {
            self.retire(entry, seat, Err(stop));
        }
    }

    fn retire(&self, entry: Entry, seat: scheduler::Seat, result: Work<Option<T>>) {
        if matches!(result, Ok(Some(_))) {
            self.arena.scheduler.end();
        }
        // Nobody listens once the race is over.
        let _ = self.results.send((entry.name, result));
        self.arena.scheduler.leave(seat);
    }

    fn watch(
        &self,
        inbox: &mpsc::Receiver<(&'static str, Work<Option<T>>)>,
    ) -> Result<Finish<T>, InternalError> {
        let Arena { options, monitor, scheduler, groups, cleared, .. } = &*self.arena;
        let mut gauge = Gauge::new(options.memory_limit);
        let (mut warnings, mut refusal) = (Vec::new(), None);
        let answer = loop {
            let is_deserted = scheduler.is_empty();
            match inbox.recv_timeout(if is_deserted { Duration::ZERO } else { WATCH_INTERVAL }) {
                Ok((name, Ok(Some(answer)))) => break Ok((name, answer)),
                Ok((_, Err(Stop::Internal(cause)))) => return Err(InternalError(cause)),
                Ok((name, Err(Stop::Failed(cause)))) => {
                    warnings.push(format!("{name} stopped: {cause}"))
                }
                Ok((name, Err(Stop::Declined(cause)))) => {
                    refusal = Some(format!("{name} stopped: {cause}"))
                }
                Ok((_, Ok(None) | Err(Stop::Cancelled))) => {}
                Err(_) if is_deserted => {
                    break Err(warnings.pop().or(refusal).unwrap_or("no engine applies".into()));
                }
                Err(_) if monitor.is_cancelled() => break Err("interrupted".into()),
                Err(_) if options.deadline.is_some_and(|end| Instant::now() >= end) => {
                    break Err("timeout".into());
                }
                Err(_) => match gauge.pressure(&groups.leaders()) {
                    Pressure::Low => scheduler.spare_memory(false),
                    Pressure::Rising => scheduler.spare_memory(true),
                    Pressure::High => scheduler.dismiss_greedy(),
                    Pressure::Exceeded => break Err("memory limit".into()),
                },
            }
        };
        warnings.append(&mut self.arena.warnings());
        Ok(Finish { answer, cleared: cleared.load(Ordering::Relaxed), warnings })
    }
}

/// Starts a thread that nobody waits for.
fn spawn(name: &str, run: impl FnOnce() + Send + 'static) -> Work<()> {
    let thread = std::thread::Builder::new().name(name.into()).stack_size(STACK_BYTES);
    thread.spawn(run).map(drop).map_err(|error| Stop::Failed(format!("it got no thread: {error}")))
}
