//! What is run, and what becomes of it.

use std::env;
use std::ffi::OsString;
use std::num::NonZeroUsize;

use anyhow::{Context, Result};

/// A command that runs in the current directory. It has finished if it exits with 0.
pub struct Task {
    /// A file name that stands for all that the output depends on. See [`crate::fingerprint()`].
    pub name: String,
    /// The program and its arguments.
    pub command: Vec<OsString>,
}

impl Task {
    /// The command of this process, with `--slurm-task` and its `values` after the subcommand.
    pub fn of_this_run(name: String, values: &[&str]) -> Result<Self> {
        let mut command = Vec::from_iter(env::args_os());
        command[0] = env::current_exe().context("cannot find the path of rotor")?.into();
        command.splice(2..2, ["--slurm-task"].iter().chain(values).map(OsString::from));
        Ok(Self { name, command })
    }
}

/// Those of this task. Not every cluster hides the cores that belong to other jobs.
pub fn cores_of_node() -> Option<NonZeroUsize> {
    env::var("SLURM_CPUS_ON_NODE").ok()?.parse().ok()
}

/// What happens during a run. A number is a position among the tasks.
pub enum Event {
    /// A task has finished, now or in an earlier run, with this standard output.
    Finished(usize, Vec<u8>),
    /// A task is given up, for this reason.
    Lost(usize, String),
    /// Something that the user should know.
    Note(String),
}
