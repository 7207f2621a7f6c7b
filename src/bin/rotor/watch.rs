//! Keeps every phase of a command to its limits.
//!
//! A phase runs on a thread of its own while the main thread watches. One that does not stop, such
//! as a read from a stalled pipe, is left behind, and ends with the process.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use rotor::{Monitor, Options};

use crate::progress::ProgressLine;

/// How often the limits are looked at.
const TICK: Duration = Duration::from_millis(20);

/// How long a phase may overstay to say what it knows. Solving and then writing evidence may both
/// take it, and must still end within a second of the deadline.
const GRACE: Duration = Duration::from_millis(350);

/// What a main thread usually has, since native solvers count on it.
const STACK_BYTES: usize = 8 << 20;

/// Why a phase was left behind.
#[derive(Debug, thiserror::Error)]
#[error("{cause} while {phase}")]
pub struct Stopped {
    cause: &'static str,
    phase: &'static str,
}

impl Stopped {
    /// The reason for answering `unknown` if a phase was stopped. Any other error stays one.
    pub fn reason(error: anyhow::Error) -> Result<String> {
        Ok(error.downcast::<Self>()?.to_string())
    }
}

pub struct Watch {
    start: Instant,
    deadline: Option<Instant>,
    memory_limit: Option<u64>,
    monitor: Monitor,
    interrupted: Arc<AtomicBool>,
}

impl Watch {
    /// Takes over Ctrl-C, so there is one for each process.
    pub fn new(start: Instant, options: &Options) -> Result<Self> {
        let (monitor, interrupted) = (Monitor::default(), Arc::new(AtomicBool::new(false)));
        let shared = (monitor.clone(), Arc::clone(&interrupted));
        ctrlc::set_handler(move || {
            shared.1.store(true, Ordering::Relaxed);
            shared.0.cancel();
        })
        .context("cannot handle Ctrl-C")?;
        let Options { deadline, memory_limit, .. } = *options;
        Ok(Self { start, deadline, memory_limit, monitor, interrupted })
    }

    /// Runs `work`, and fails with [`Stopped`] as soon as it is past a limit.
    pub fn run<T: Send + 'static>(
        &self,
        phase: &'static str,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.supervise(phase, Duration::ZERO, work)
    }

    /// As [`Watch::run`], for work that has something to say even when it is past a limit.
    pub fn run_with_grace<T: Send + 'static>(
        &self,
        phase: &'static str,
        work: impl FnOnce(&Monitor) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let monitor = self.monitor.clone();
        self.supervise(phase, GRACE, move || work(&monitor))
    }

    pub fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }

    fn supervise<T: Send + 'static>(
        &self,
        phase: &'static str,
        grace: Duration,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (sender, receiver) = mpsc::channel();
        let worker = thread::Builder::new().stack_size(STACK_BYTES);
        worker.spawn(move || drop(sender.send(work()))).context("cannot start a thread")?;
        let mut line = ProgressLine::new(self.start);
        let mut overdue_since = None;
        loop {
            match receiver.recv_timeout(TICK) {
                Ok(result) => return result,
                Err(RecvTimeoutError::Disconnected) => bail!("internal error while {phase}"),
                Err(RecvTimeoutError::Timeout) => line.update(phase, &self.monitor),
            }
            // The engine may get back under the memory limit by stopping part of its portfolio.
            let Some(cause) = self.broken_limit() else {
                overdue_since = None;
                continue;
            };
            if overdue_since.get_or_insert_with(Instant::now).elapsed() >= grace {
                return Err(Stopped { cause, phase }.into());
            }
        }
    }

    fn broken_limit(&self) -> Option<&'static str> {
        let is_exceeded = |limit| {
            memory_stats::memory_stats().is_some_and(|usage| usage.physical_mem as u64 > limit)
        };
        if self.is_interrupted() {
            Some("interrupted")
        } else if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Some("timeout")
        } else {
            self.memory_limit.is_some_and(is_exceeded).then_some("memory limit")
        }
    }
}
