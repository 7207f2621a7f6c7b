//! Keeps work that never polls a budget to the limits, such as a read from a stalled pipe.
//!
//! The work gets a thread of its own while the caller watches. If it does not end in time it is left
//! behind, and ends with the process.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use crate::monitor::Monitor;
use crate::stop::{Limit, Stop, Work};
use crate::watchdog::{Limits, Watchdog};

/// What a main thread usually has, since native solvers count on it.
const STACK_BYTES: usize = 8 << 20;

/// Watches pieces of work, which share one grace period.
pub struct Supervisor {
    monitor: Monitor,
    watchdog: Option<Watchdog>,
    grace: Duration,
    overdue_since: Option<Instant>,
}

impl Supervisor {
    /// Past a limit, work gets the time `grace` to say what it knows. Without `limits`, only a
    /// cancellation counts.
    pub fn new(limits: Option<Limits>, monitor: &Monitor, grace: Duration) -> Self {
        let watchdog = limits.map(|limits| Watchdog::new(limits, monitor));
        Self { monitor: monitor.clone(), watchdog, grace, overdue_since: None }
    }

    /// Runs `work`, and calls `tick` now and then until it ends or is left behind.
    pub fn run<T: Send + 'static>(
        &mut self,
        work: impl FnOnce(&Monitor) -> T + Send + 'static,
        mut tick: impl FnMut(),
    ) -> Work<T> {
        let ((sender, receiver), monitor) = (mpsc::channel(), self.monitor.clone());
        let thread = thread::Builder::new().stack_size(STACK_BYTES);
        (thread.spawn(move || drop(sender.send(work(&monitor)))))
            .map_err(|error| Stop::Failed(format!("cannot start a thread: {error}")))?;
        loop {
            match receiver.recv_timeout(Watchdog::INTERVAL) {
                Ok(result) => return Ok(result),
                Err(RecvTimeoutError::Timeout) => tick(),
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Stop::Internal("internal error".into()));
                }
            }
            self.check()?;
        }
    }

    /// Fails once the run has been past a limit for all of the grace period.
    pub fn check(&mut self) -> Result<(), Limit> {
        let limit = match &mut self.watchdog {
            Some(watchdog) => watchdog.check().err(),
            None => self.monitor.is_cancelled().then_some(Limit::Interrupted),
        };
        // A portfolio may get back under the memory limit by stopping some of its engines.
        let Some(limit) = limit else {
            self.overdue_since = None;
            return Ok(());
        };
        let overdue = self.overdue_since.get_or_insert_with(Instant::now).elapsed();
        if overdue < self.grace { Ok(()) } else { Err(limit) }
    }
}
