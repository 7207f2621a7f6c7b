//! Runs commands as Slurm job arrays, and collects what they print.
//!
//! All state is in a folder that the nodes share, and in Slurm's queue. So whoever opens the folder
//! again goes on where the last run stopped, even while its jobs still run.
//!
//! This crate is internal to rotor, and its interface may change in any release.

mod client;
mod fingerprint;
mod folder;
#[cfg(feature = "loopback")]
mod loopback;
mod queue;
mod run;
mod submit;
mod task;

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
pub use fingerprint::fingerprint;
use folder::Folder;
#[cfg(feature = "loopback")]
pub use loopback::Loopback;
use queue::Queue;
use run::Run;
pub use task::{Event, Task, cores_of_node};

/// The flags of a command that can use a cluster.
#[derive(clap::Args)]
#[command(next_help_heading = "Cluster")]
pub struct Flags {
    /// Run as Slurm job arrays, with their state in this shared folder; repeat the command to resume
    #[arg(long, value_name = "FOLDER")]
    pub slurm: Option<PathBuf>,
    /// Pass a flag to sbatch, as in --sbatch=--partition=long; repeatable
    #[arg(long, value_name = "FLAG", requires = "slurm", allow_hyphen_values = true)]
    sbatch: Vec<OsString>,
}

/// A shared folder, which this process alone manages, and the jobs that belong to it.
pub struct Cluster {
    folder: Folder,
    queue: Queue,
}

impl Cluster {
    /// Opens the folder that `flags` name, if they do. Each task gets `cores`, if that is given.
    pub fn open(flags: &Flags, cores: Option<usize>) -> Result<Option<Self>> {
        let Some(path) = &flags.slurm else { return Ok(None) };
        let array_size = queue::largest_array()?;
        let folder = Folder::open(path)?;
        let cores = cores.map(|cores| format!("--cpus-per-task={cores}").into());
        let flags = cores.into_iter().chain(flags.sbatch.iter().cloned()).collect();
        Ok(Some(Self { queue: Queue::open(folder.path(), array_size, flags)?, folder }))
    }

    /// Has a task run again if `is_stale` holds of what it printed in an earlier run.
    pub fn forget_if(&self, task: &Task, is_stale: impl FnOnce(&[u8]) -> bool) -> Result<()> {
        match self.folder.output(task)? {
            Some(output) if is_stale(&output) => self.folder.forget(task),
            _ => Ok(()),
        }
    }

    /// Tells `listen` how each task ends. Once `is_stopped`, it cancels the jobs and returns.
    pub fn run(
        &self,
        tasks: &[Task],
        is_stopped: impl Fn() -> bool,
        listen: impl FnMut(Event) -> Result<()>,
    ) -> Result<()> {
        let (Self { folder, queue }, open) = (self, (0..tasks.len()).collect());
        let result = Run { folder, queue, tasks, open, is_stopped: &is_stopped, listen }.finish();
        // Ctrl-C also kills a call of sbatch or squeue, which is then no error.
        if is_stopped() { self.queue.cancel() } else { result }
    }
}
