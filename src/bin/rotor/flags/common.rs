//! The flags of every command that solves.

use std::num::{NonZeroU64, NonZeroUsize};
use std::time::Duration;

use anyhow::Result;
use clap::{ArgAction, Args};
use rotor::{Monitor, Options};

use super::parse::{seconds, setting};
use crate::output::{Report, START, WithStatistics};

const BYTES_PER_MB: u64 = 1 << 20;

#[derive(Args)]
pub struct Common {
    #[command(flatten)]
    pub reporting: Reporting,
    #[command(flatten)]
    pub scope: Scope,
}

#[derive(Args)]
pub struct Scope {
    /// Look at one property only: b3, j0 or its symbol
    #[arg(long)]
    property: Option<String>,
    #[command(flatten)]
    pub limits: Limits,
}

#[derive(Args)]
pub struct Limits {
    /// Give up after this much wall time
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = "Limits")]
    timeout: Option<Duration>,
    /// Give up at this much resident memory
    #[arg(long, value_name = "MB", help_heading = "Limits")]
    memory_limit: Option<NonZeroU64>,
    /// How many engines may run at once [default: one for each core]
    #[arg(long, value_name = "N", help_heading = "Limits")]
    jobs: Option<NonZeroUsize>,
    /// The seed of random choices; with --jobs 1, one seed gives one result
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Limits")]
    seed: u64,
    /// Set a constant that `rotor --list-tuning` lists; repeatable
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting, help_heading = "Experiments")]
    tune: Vec<(String, u64)>,
}

#[derive(Args, Clone)]
pub struct Reporting {
    /// Print one JSON object on standard output, errors included
    #[arg(long)]
    pub json: bool,
    /// Report the time and the effect of each pass, and the work of each engine
    #[arg(long, help_heading = "Experiments")]
    statistics: bool,
    /// Log each phase, pass and engine on standard error; twice, each new depth too
    #[arg(short, long, action = ArgAction::Count, help_heading = "Experiments")]
    verbose: u8,
}

impl Common {
    pub fn options(&self) -> Options {
        self.scope.options()
    }
}

impl Scope {
    pub fn options(&self) -> Options {
        Options { property: self.property.clone(), ..self.limits.options() }
    }
}

impl Limits {
    pub fn options(&self) -> Options {
        Options {
            deadline: self.timeout.and_then(|timeout| START.checked_add(timeout)),
            memory_limit: self.memory_limit.map(|mb| mb.get().saturating_mul(BYTES_PER_MB)),
            jobs: self.jobs,
            seed: self.seed,
            ..Options::default()
        }
    }

    /// Text that changes with the limits and the tuning.
    pub fn fingerprint(&self) -> String {
        let tuning = self.tune.iter().map(|(name, value)| format!(" {name}={value}"));
        format!("{:?}{}", (self.timeout, self.memory_limit, self.jobs), String::from_iter(tuning))
    }
}

impl Reporting {
    pub fn print(&self, report: &impl Report, monitor: &Monitor) -> Result<()> {
        if self.statistics {
            WithStatistics { report, statistics: monitor.statistics() }.print(self.json)
        } else {
            report.print(self.json)
        }
    }
}
