//! The one place that decides whether a run is at a limit.

use std::time::{Duration, Instant};

use nix::unistd::Pid;

use crate::memory::{Gauge, Pressure};
use crate::monitor::Monitor;
use crate::stop::Limit;
use crate::tunable;

tunable! {
    /// The least time between two measurements of memory.
    SAMPLING: "memory.sampling-ms" = 10, 0..=1000;
}

/// What a run may take.
#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    /// When to give up.
    pub deadline: Option<Instant>,
    /// The resident bytes at which to give up. By default it is most of the machine's memory.
    pub memory: Option<u64>,
}

/// Looks at the monitor, the clock and the memory.
pub struct Watchdog {
    deadline: Option<Instant>,
    monitor: Monitor,
    gauge: Gauge,
    measured: Instant,
    pressure: Result<Pressure, Limit>,
}

impl Watchdog {
    /// How often a thread that only watches should look.
    pub const INTERVAL: Duration = Duration::from_millis(10);

    /// A watchdog for a run that starts now.
    pub fn new(limits: Limits, monitor: &Monitor) -> Self {
        Self {
            deadline: limits.deadline,
            monitor: monitor.clone(),
            gauge: Gauge::new(limits.memory),
            measured: Instant::now(),
            pressure: Ok(Pressure::Low),
        }
    }

    /// Fails while this process is past a limit.
    pub fn check(&mut self) -> Result<(), Limit> {
        self.pressure(&[]).map(drop)
    }

    /// As [`Watchdog::check`], where the memory of these process groups counts too.
    pub(crate) fn pressure(&mut self, groups: &[Pid]) -> Result<Pressure, Limit> {
        let now = Instant::now();
        if self.monitor.is_cancelled() {
            return Err(Limit::Interrupted);
        } else if self.deadline.is_some_and(|end| now >= end) {
            return Err(Limit::Time);
        } else if now - self.measured >= Duration::from_millis(SAMPLING.get()) {
            self.pressure = self.gauge.pressure(groups).ok_or(Limit::Memory);
            self.measured = now;
        }
        self.pressure
    }
}
