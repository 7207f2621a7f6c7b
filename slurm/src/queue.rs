//! Slurm's commands. The jobs of a folder share a name, by which any later run finds them.

use std::cell::Cell;
use std::ffi::OsString;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::{Task, fingerprint};

/// Keeps the script of an array, which names its tasks, small.
const MAX_ARRAY_SIZE: usize = 1000;
/// A controller that restarts is silent for a while, and its jobs go on.
const LONGEST_SILENCE: Duration = Duration::from_secs(600);
/// Enough of a fingerprint to tell the folders of a cluster apart.
const NAME_DIGITS: usize = 12;

pub struct Queue {
    folder: PathBuf,
    job_name: String,
    array_size: usize,
    flags: Vec<OsString>,
    last_reply: Cell<Option<Instant>>,
}

/// How many tasks one array may have on this cluster.
pub fn largest_array() -> Result<usize> {
    let configuration = reply(Command::new("scontrol").args(["show", "config"]))?;
    let size = configuration.lines().find_map(|line| {
        line.strip_prefix("MaxArraySize")?.trim_start_matches([' ', '=']).trim().parse().ok()
    });
    let size: usize = size.context("scontrol does not tell MaxArraySize")?;
    ensure!(size > 0, "this cluster has job arrays turned off");
    Ok(size.min(MAX_ARRAY_SIZE))
}

impl Queue {
    pub fn new(folder: &Path, array_size: usize, flags: Vec<OsString>) -> Self {
        let job_name = format!("rotor-{:.NAME_DIGITS$}", fingerprint(&folder));
        Self { folder: folder.into(), job_name, array_size, flags, last_reply: Cell::new(None) }
    }

    /// Gives the ids of the arrays.
    pub fn submit(&self, tasks: &[&Task]) -> Result<Vec<String>> {
        tasks.chunks(self.array_size).map(|array| self.submit_array(array)).collect()
    }

    fn submit_array(&self, tasks: &[&Task]) -> Result<String> {
        let names = shlex::try_join(tasks.iter().map(|task| &task.name[..]))?;
        let mut script = tempfile::tempfile().context("cannot create a temporary file")?;
        writeln!(script, "#!/bin/sh\nset -- {names}\nshift $SLURM_ARRAY_TASK_ID")?;
        writeln!(script, "exec sh \"./$1.sh\"")?;
        script.rewind()?;

        let mut sbatch = Command::new("sbatch");
        // Of two equal flags the later counts, so the user's cannot undo those that the run needs.
        sbatch.arg("--output=slurm-%A_%a.log").args(&self.flags);
        sbatch.args(["--parsable", "--job-name", &self.job_name, "--chdir"]).arg(&self.folder);
        let id = reply(sbatch.arg(format!("--array=0-{}", tasks.len() - 1)).stdin(script))?;
        Ok(id.trim().split(';').next().unwrap_or_default().into())
    }

    /// Whether a job waits or runs, or may well do so.
    pub fn is_busy(&self) -> Result<bool> {
        let mut squeue = Command::new("squeue");
        // These would narrow the list, and hide jobs.
        let filters = std::env::vars_os().map(|(name, _)| name);
        for filter in filters.filter(|name| name.as_encoded_bytes().starts_with(b"SQUEUE_")) {
            squeue.env_remove(filter);
        }
        squeue.args(["--noheader", "--all", "--format=%i", "--name", &self.job_name]);
        match (reply(squeue.stdin(Stdio::null())), self.last_reply.get()) {
            (Ok(jobs), _) => {
                self.last_reply.set(Some(Instant::now()));
                Ok(!jobs.trim().is_empty())
            }
            (Err(_), Some(last)) if last.elapsed() < LONGEST_SILENCE => Ok(true),
            (Err(error), _) => Err(error),
        }
    }

    pub fn cancel(&self) -> Result<()> {
        reply(Command::new("scancel").args(["--name", &self.job_name])).map(drop)
    }
}

fn reply(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot start Slurm's {program}"))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    let complaint = complaint.lines().next().unwrap_or_default();
    ensure!(output.status.success(), "{program} failed: {complaint}");
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
