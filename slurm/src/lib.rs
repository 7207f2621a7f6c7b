//! Runs commands as Slurm job arrays, and collects what they print.
//!
//! All state is in a folder that the nodes share, and in Slurm's queue. So whoever opens the folder
//! again goes on where the last run stopped, even while its jobs still run.
//!
//! This crate is internal to rotor, and its interface may change in any release.

mod fingerprint;
mod folder;
#[cfg(feature = "loopback")]
mod loopback;
mod queue;

use std::ffi::OsString;
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
pub use fingerprint::fingerprint;
use folder::Folder;
#[cfg(feature = "loopback")]
pub use loopback::Loopback;
use queue::Queue;

/// A task that is lost so often is not just unlucky.
const ATTEMPTS: usize = 3;
/// The looks at the queue thin out, to spare the controller during a long run.
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
/// How often a pause asks whether the user has had enough.
const TICK: Duration = Duration::from_millis(20);

/// The flags of a command that can use a cluster.
#[derive(clap::Args)]
#[command(next_help_heading = "Cluster")]
pub struct Flags {
    /// Run as Slurm job arrays, with their state in this shared folder; repeat the command to resume
    #[arg(long, value_name = "FOLDER")]
    pub slurm: Option<PathBuf>,
    /// Pass a flag to sbatch, as in --sbatch=--partition=long; repeatable
    #[arg(long, value_name = "FLAG", requires = "slurm", allow_hyphen_values = true)]
    pub sbatch: Vec<OsString>,
}

/// A command that runs in the current directory. It has finished if it exits with 0.
pub struct Task {
    /// A file name that stands for all that the output depends on. See [`fingerprint()`].
    pub name: String,
    /// The program and its arguments.
    pub command: Vec<OsString>,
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
        Ok(Some(Self { queue: Queue::new(folder.path(), array_size, flags), folder }))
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
        let open = (0..tasks.len()).collect();
        let mut run = Run { cluster: self, tasks, open, is_stopped: &is_stopped, listen };
        let result = run.finish();
        // Ctrl-C also kills a call of sbatch or squeue, which is then no error.
        if is_stopped() { self.queue.cancel() } else { result }
    }
}

struct Run<'a, Listener> {
    cluster: &'a Cluster,
    tasks: &'a [Task],
    /// The positions of the tasks that have not finished.
    open: Vec<usize>,
    is_stopped: &'a dyn Fn() -> bool,
    listen: Listener,
}

impl<Listener: FnMut(Event) -> Result<()>> Run<'_, Listener> {
    fn finish(&mut self) -> Result<()> {
        let Cluster { folder, queue } = self.cluster;
        if queue.is_busy()? {
            (self.listen)(Event::Note("waiting for the jobs of an earlier run".into()))?;
        }
        self.wait()?;
        for attempt in 0..ATTEMPTS {
            if self.open.is_empty() || (self.is_stopped)() {
                return Ok(());
            }
            let open: Vec<&Task> =
                self.open.iter().map(|&position| &self.tasks[position]).collect();
            open.iter().try_for_each(|task| folder.prepare(task))?;
            let jobs = queue.submit(&open)?.join(", ");
            let (count, total) = (open.len(), self.tasks.len());
            (self.listen)(Event::Note(match attempt {
                0 => format!("submitted {count} of {total} tasks as job {jobs}"),
                _ => format!("{count} of {total} tasks were lost, and run again as job {jobs}"),
            }))?;
            self.wait()?;
        }
        for &position in self.open.iter().filter(|_| !(self.is_stopped)()) {
            let complaint = folder.complaint(&self.tasks[position]);
            let reason = format!("its task was lost {ATTEMPTS} times: {complaint}");
            (self.listen)(Event::Lost(position, reason))?;
        }
        Ok(())
    }

    /// Collects outputs until all are there, or no job is left that could give one.
    fn wait(&mut self) -> Result<()> {
        let mut pause = FIRST_PAUSE;
        loop {
            // Asked first, so that the output of a job that ends in between is not missed.
            let is_busy = self.cluster.queue.is_busy()?;
            self.collect()?;
            if !is_busy || self.open.is_empty() {
                return Ok(());
            }
            let end = Instant::now() + pause;
            while Instant::now() < end {
                if (self.is_stopped)() {
                    return self.collect();
                }
                thread::sleep(TICK);
            }
            pause = LONGEST_PAUSE.min(pause + pause / 8);
        }
    }

    fn collect(&mut self) -> Result<()> {
        for position in std::mem::take(&mut self.open) {
            match self.cluster.folder.output(&self.tasks[position])? {
                Some(output) => (self.listen)(Event::Finished(position, output))?,
                None => self.open.push(position),
            }
        }
        Ok(())
    }
}
