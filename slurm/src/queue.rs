//! The jobs of a folder. They share a name, by which any later run finds them.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fmt;
use std::fs::{self, File};
use std::io::{ErrorKind, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::client::{LONGEST_OUTAGE, command, reply};
use crate::folder::LATENCY;
use crate::{Task, fingerprint};

/// Keeps the script of an array, which names its tasks, small.
const MAX_ARRAY_SIZE: usize = 1000;
/// Enough of a fingerprint to tell the folders of a cluster apart.
const NAME_DIGITS: usize = 12;
/// The file in the folder with a line for each cluster that sbatch has named.
const CLUSTERS_FILE: &str = "clusters";
/// The states in which a job has ended before its script could deliver an output.
const FAILED_STATES: &str = "BF,CA,DL,F,NF,OOM,PR,TO";

pub struct Queue {
    folder: PathBuf,
    job_name: String,
    pub array_size: usize,
    flags: Vec<OsString>,
    /// Where jobs may be, besides the default cluster.
    clusters: RefCell<BTreeSet<String>>,
    last_reply: Cell<Option<Instant>>,
}

/// A job array, or one of its elements. An id is unique only within its cluster.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Job {
    id: String,
    cluster: Option<String>,
}

impl Job {
    pub fn element(&self, index: usize) -> Self {
        Self { id: format!("{}_{index}", self.id), cluster: self.cluster.clone() }
    }

    fn into_array(mut self) -> Self {
        self.id.truncate(self.id.find('_').unwrap_or(self.id.len()));
        self
    }

    /// The default cluster may have a name too, so it can list one job in two ways.
    pub fn may_be(&self, other: &Self) -> bool {
        self.id == other.id && (self.cluster == other.cluster || self.cluster.is_none())
    }
}

impl fmt::Display for Job {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.id)?;
        self.cluster.iter().try_for_each(|cluster| write!(out, " on cluster {cluster}"))
    }
}

/// How many tasks one array may have on the default cluster.
pub fn largest_array() -> Result<usize> {
    let configuration = reply(command("scontrol", None).args(["show", "config"]))?;
    let setting = |name: &str| -> Option<usize> {
        configuration.lines().find_map(|line| {
            line.strip_prefix(name)?.trim_start_matches([' ', '=']).trim().parse().ok()
        })
    };
    let size = setting("MaxArraySize").context("scontrol does not tell MaxArraySize")?;
    ensure!(size > 0, "this cluster has job arrays turned off");
    // sbatch sleeps for two minutes on an array that does not fit among all the cluster's jobs.
    let share = setting("MaxJobCount").map_or(usize::MAX, |count| (count / 2).max(1));
    Ok(size.min(share).min(MAX_ARRAY_SIZE))
}

impl Queue {
    pub fn open(folder: &Path, array_size: usize, flags: Vec<OsString>) -> Result<Self> {
        let path = folder.join(CLUSTERS_FILE);
        let clusters = match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            read => read.with_context(|| format!("cannot read {}", path.display()))?,
        };
        Ok(Self {
            folder: folder.into(),
            job_name: format!("rotor-{:.NAME_DIGITS$}", fingerprint(&folder)),
            array_size,
            flags,
            clusters: RefCell::new(clusters.split_whitespace().map(String::from).collect()),
            last_reply: Cell::new(None),
        })
    }

    /// Submits one array, whose elements are the `tasks` in their order.
    pub fn submit(&self, tasks: &[&Task]) -> Result<Job> {
        let mut sbatch = command("sbatch", None);
        // Of two equal flags the later counts, so the user's cannot undo those that the run needs.
        sbatch.arg("--output=slurm-%A_%a.log").args(&self.flags);
        sbatch.args(["--parsable", "--job-name", &self.job_name, "--chdir"]).arg(&self.folder);
        sbatch.arg(format!("--array=0-{}", tasks.len() - 1)).stdin(array_script(tasks)?);

        // `ID` or `ID;CLUSTER`, after whatever a site's wrapper prints.
        let printed = reply(&mut sbatch)?;
        let mut words = printed.trim().lines().last().unwrap_or_default().split(';');
        let id = words.next().unwrap_or_default().into();
        let cluster = words.next().map(String::from);
        if let Some(name) = &cluster {
            self.remember(name)?;
        }
        Ok(Job { id, cluster })
    }

    /// The arrays of which an element waits or runs, or `None` during an outage.
    pub fn arrays(&self) -> Result<Option<BTreeSet<Job>>> {
        match (self.list(&[]), self.last_reply.get()) {
            (Ok(jobs), _) => {
                self.last_reply.set(Some(Instant::now()));
                Ok(Some(jobs.into_iter().map(Job::into_array).collect()))
            }
            (Err(_), Some(last)) if last.elapsed() < LONGEST_OUTAGE => Ok(None),
            (Err(error), _) => Err(error),
        }
    }

    /// Whether a job waits or runs, or may well do so.
    pub fn is_busy(&self) -> Result<bool> {
        Ok(self.arrays()?.is_none_or(|arrays| !arrays.is_empty()))
    }

    /// The elements that are known to have failed. Slurm forgets a job minutes after its end.
    pub fn failed_elements(&self) -> BTreeSet<Job> {
        self.list(&["--array", &format!("--states={FAILED_STATES}")]).unwrap_or_default()
    }

    /// Tries every cluster, even if one fails.
    pub fn cancel(&self) -> Result<()> {
        let cancel = |cluster: Option<String>| {
            reply(command("scancel", cluster.as_deref()).args(["--name", &self.job_name])).map(drop)
        };
        Vec::from_iter(self.clusters().map(cancel)).into_iter().collect()
    }

    fn list(&self, flags: &[&str]) -> Result<BTreeSet<Job>> {
        let mut jobs = BTreeSet::new();
        for cluster in self.clusters() {
            let mut squeue = command("squeue", cluster.as_deref());
            squeue.args(["--noheader", "--all", "--format=%i", "--name", &self.job_name]);
            let printed = reply(squeue.args(flags))?;
            let ids = printed.lines().map(str::trim);
            let ids = ids.filter(|line| !line.is_empty() && !line.starts_with("CLUSTER:"));
            jobs.extend(ids.map(|id| Job { id: id.into(), cluster: cluster.clone() }));
        }
        Ok(jobs)
    }

    fn clusters(&self) -> impl Iterator<Item = Option<String>> {
        [None].into_iter().chain(self.clusters.borrow().clone().into_iter().map(Some))
    }

    fn remember(&self, cluster: &str) -> Result<()> {
        if !self.clusters.borrow_mut().insert(cluster.into()) {
            return Ok(());
        }
        let path = self.folder.join(CLUSTERS_FILE);
        let file = File::options().append(true).create(true).open(&path);
        file.and_then(|mut file| file.write_all(format!("{cluster}\n").as_bytes()))
            .with_context(|| format!("cannot write {}", path.display()))
    }
}

/// Each element runs the script of its task, once its node sees that.
fn array_script(tasks: &[&Task]) -> Result<File> {
    let names = shlex::try_join(tasks.iter().map(|task| &task.name[..]))?;
    let mut script = tempfile::tempfile().context("cannot create a temporary file")?;
    writeln!(script, "#!/bin/sh\nset -- {names}\nshift $SLURM_ARRAY_TASK_ID")?;
    writeln!(script, "for _ in $(seq {}); do", LATENCY.as_secs())?;
    writeln!(script, "  [ -e \"./$1.sh\" ] && break\n  sleep 1\ndone")?;
    writeln!(script, "exec sh \"./$1.sh\"")?;
    script.rewind()?;
    Ok(script)
}
