//! Calls one of Slurm's commands, and tells why it has failed.

use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

/// A controller that restarts is silent for a while, and its jobs go on.
pub const LONGEST_OUTAGE: Duration = Duration::from_secs(600);

/// Variables that would hide jobs, spare them, ask questions, or make a command wait for its job.
const HIDDEN_VARIABLES: [&str; 2] = ["SQUEUE_", "SCANCEL_"];
const WAIT_VARIABLE: &str = "SBATCH_WAIT";

/// Every failure exits with 1, so only the words of `slurm_errno.c` and of the reasons tell.
const LIMIT_WORDS: [&str; 6] = [
    "MaxSubmit",
    "GrpSubmit",
    "MaxJobCount",
    "job queue full",
    "temporarily unable to accept job",
    "Resource temporarily unavailable",
];
/// These may be about the size of the array, or about something that waiting will not change.
const SIZE_WORDS: [&str; 2] = ["job submit limit", "Invalid job array specification"];
const OUTAGE_WORDS: [&str; 9] = [
    "Unable to contact slurm controller",
    "timed out",
    "Zero Bytes were transmitted",
    "Communication connection failure",
    "Message send failure",
    "Message receive failure",
    "standby mode",
    "Rate limit exceeded",
    "temporarily disabled",
];

/// The error of a command that has run and failed.
#[derive(Debug, thiserror::Error)]
#[error("{program} failed: {}", diagnostic.lines().next().unwrap_or_default())]
pub struct Refusal {
    program: String,
    diagnostic: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    /// Too many jobs are in the queue.
    Limit,
    /// A smaller array may be accepted.
    Size,
    /// The controller has not answered, so it may even have done what was asked.
    Outage,
    Other,
}

impl Refusal {
    pub fn cause(&self) -> Cause {
        let says = |phrases: &[&str]| phrases.iter().any(|it| self.diagnostic.contains(it));
        if says(&LIMIT_WORDS) {
            Cause::Limit
        } else if says(&SIZE_WORDS) {
            Cause::Size
        } else if says(&OUTAGE_WORDS) {
            Cause::Outage
        } else {
            Cause::Other
        }
    }
}

/// `program`, for the cluster of this name or else the default one.
pub fn command(program: &str, cluster: Option<&str>) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os() {
        let starts_with = |prefix: &&str| name.as_encoded_bytes().starts_with(prefix.as_bytes());
        if name == WAIT_VARIABLE || HIDDEN_VARIABLES.iter().any(starts_with) {
            command.env_remove(name);
        }
    }
    command.args(cluster.map(|name| format!("--clusters={name}"))).stdin(Stdio::null());
    command
}

/// What `command` prints. If it fails, the error is a [`Refusal`].
pub fn reply(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot start Slurm's {program}"))?;
    let diagnostic = String::from_utf8_lossy(&output.stderr).into_owned();
    ensure!(output.status.success(), Refusal { program, diagnostic });
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
