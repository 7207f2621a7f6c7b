//! One line on a terminal that says what is running.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use rotor::Monitor;

use super::report::START;

/// The time between updates. A phase that is shorter shows nothing.
const INTERVAL: Duration = Duration::from_millis(200);

/// A longer line could wrap, and a wrapped line cannot be erased.
const MAX_COLUMNS: usize = 78;

const BAR_COLUMNS: usize = 30;

const ERASE_LINE: &str = "\r\x1b[K";

/// Clears the way for other output. The line comes back with its next update.
pub fn erase() {
    if is_wanted() {
        let _ = write!(io::stderr(), "{ERASE_LINE}");
    }
}

fn is_wanted() -> bool {
    io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|name| name != "dumb")
}

/// The line is erased when this is dropped.
pub struct ProgressLine {
    is_wanted: bool,
    is_shown: bool,
    updated: Instant,
}

impl ProgressLine {
    pub fn new() -> Self {
        Self { is_wanted: is_wanted(), is_shown: false, updated: Instant::now() }
    }

    pub fn update(&mut self, phase: &str, monitor: &Monitor) {
        if !self.is_wanted || self.updated.elapsed() < INTERVAL {
            return;
        }
        let depths = monitor.progress().into_iter().map(|(name, depth)| format!("{name} {depth}"));
        let depths = depths.collect::<Vec<_>>().join(", ");
        let detail = if depths.is_empty() { depths } else { format!(", depth: {depths}") };
        let detail = monitor.items().map_or(detail, |(done, all)| {
            format!(" [{:-<BAR_COLUMNS$}] {done} of {all}", "#".repeat(BAR_COLUMNS * done / all))
        });
        let line = format!("{:.1}s {phase}{detail}", START.elapsed().as_secs_f64());
        let _ = write!(io::stderr(), "{ERASE_LINE}{line:.MAX_COLUMNS$}");
        (self.is_shown, self.updated) = (true, Instant::now());
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        if self.is_shown {
            erase();
        }
    }
}
