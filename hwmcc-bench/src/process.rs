//! Running one command under limits, measuring it, and leaving none of its processes behind.
//!
//! The memory limit is on resident memory, sampled over the whole process tree. An address-space
//! limit would count each process apart, and punish tools that reserve more than they touch.

use std::collections::{HashMap, HashSet};
use std::io::{Read, Seek};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{fmt, fs, io, thread};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::os;

/// Samples start close together, to see short runs, and thin out, to stay cheap on long ones.
const FIRST_PAUSE: Duration = Duration::from_millis(5);
const LONGEST_PAUSE: Duration = Duration::from_millis(100);
const BYTES_PER_MB: f64 = 1024.0 * 1024.0;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    pub timeout_seconds: f64,
    pub memory_mb: Option<u64>,
}

impl fmt::Display for Limits {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.memory_mb {
            Some(memory) => write!(formatter, "{} s and {memory} MB", self.timeout_seconds),
            None => write!(formatter, "{} s and no memory limit", self.timeout_seconds),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Ending {
    Exited(ExitStatus),
    Timeout,
    OutOfMemory,
}

pub struct Execution {
    pub ending: Ending,
    pub wall_seconds: f64,
    pub cpu_seconds: f64,
    pub peak_mb: f64,
    pub stdout: String,
    pub stderr: String,
}

impl Execution {
    /// How the command ended, with its last words.
    pub fn complaint(&self) -> String {
        let ending = match self.ending {
            Ending::Exited(status) => status.to_string(),
            Ending::Timeout => "out of time".into(),
            Ending::OutOfMemory => "out of memory".into(),
        };
        let mut lines = self.stdout.lines().chain(self.stderr.lines()).map(str::trim);
        // Rust's advice on backtraces follows the panic message, which says more.
        match lines.rfind(|line| !line.is_empty() && !line.contains("RUST_BACKTRACE")) {
            Some(line) => format!("{ending}: {line:.300}"),
            None => ending,
        }
    }
}

/// The error that ends a run on Ctrl-C.
#[derive(Debug)]
pub struct Interrupted;

impl fmt::Display for Interrupted {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("interrupted; the same command resumes the run")
    }
}

impl std::error::Error for Interrupted {}

pub struct Supervisor {
    interrupted: Arc<AtomicBool>,
}

impl Supervisor {
    /// Takes over the terminal's signals, which do not reach a command in a group of its own.
    pub fn new() -> Result<Self> {
        let interrupted = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM, SIGHUP, SIGQUIT] {
            signal_hook::flag::register(signal, interrupted.clone())?;
        }
        Ok(Self { interrupted })
    }

    pub fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }

    pub fn execute(&self, mut command: Command, limits: Limits) -> Result<Execution> {
        // Files, because a full pipe would stall the command while its clock runs.
        let capture = || tempfile::tempfile().context("cannot create a temporary file");
        let (stdout, stderr) = (capture()?, capture()?);
        command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        let inherited_peak = os::own_usage()?.peak_bytes;

        let start = Instant::now();
        let child = command.process_group(0).spawn();
        let child = child.with_context(|| format!("cannot start {:?}", command.get_program()))?;
        let mut tree = Tree::new(child.id());
        let wall_seconds = self.watch(&mut tree, start, limits).as_secs_f64();
        tree.kill();
        let (status, usage) = os::reap(child)?;
        ensure!(!self.is_interrupted(), Interrupted);

        // The kernel sees peaks between samples, but starts a child's count at our own peak.
        let kernel_peak = if usage.peak_bytes > inherited_peak { usage.peak_bytes } else { 0 };
        let peak_bytes = tree.peak_bytes.max(kernel_peak);
        let ending = if exceeds(peak_bytes, limits) {
            Ending::OutOfMemory
        } else if wall_seconds >= limits.timeout_seconds {
            Ending::Timeout
        } else {
            Ending::Exited(status)
        };
        Ok(Execution {
            ending,
            wall_seconds,
            // The kernel's count is exact, but omits children that nobody waited for.
            cpu_seconds: usage.cpu_seconds.max(tree.cpu_seconds()),
            peak_mb: peak_bytes as f64 / BYTES_PER_MB,
            stdout: read_back(stdout)?,
            stderr: read_back(stderr)?,
        })
    }

    /// Returns the time at which the command ended or had to be stopped.
    fn watch(&self, tree: &mut Tree, start: Instant, limits: Limits) -> Duration {
        let (sender, exit) = mpsc::channel();
        let root = tree.root;
        // A thread notes the moment of exit, so that sampling does not blur it.
        thread::spawn(move || {
            let _ = os::await_exit(root);
            let _ = sender.send(start.elapsed());
        });
        let timeout = Duration::from_secs_f64(limits.timeout_seconds);
        let mut pause = FIRST_PAUSE;
        loop {
            let left = timeout.saturating_sub(start.elapsed());
            if let Ok(elapsed) = exit.recv_timeout(pause.min(left)) {
                return elapsed;
            }
            if left.is_zero() || exceeds(tree.peak_bytes, limits) || self.is_interrupted() {
                return start.elapsed();
            }
            tree.sample();
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }
}

fn exceeds(bytes: u64, limits: Limits) -> bool {
    limits.memory_mb.is_some_and(|limit| bytes as f64 / BYTES_PER_MB > limit as f64)
}

fn read_back(mut file: fs::File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// A command's process group, and those of its descendants that have left the group.
struct Tree {
    root: u32,
    system: System,
    members: HashSet<Pid>,
    cpu_milliseconds: HashMap<Pid, u64>,
    peak_bytes: u64,
}

impl Tree {
    fn new(root: u32) -> Self {
        Self {
            root,
            system: System::new(),
            members: HashSet::from([Pid::from_u32(root)]),
            cpu_milliseconds: HashMap::new(),
            peak_bytes: 0,
        }
    }

    fn sample(&mut self) {
        let wanted = ProcessRefreshKind::nothing().without_tasks().with_memory().with_cpu();
        self.system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
        let processes = self.system.processes();
        self.members.retain(|pid| processes.contains_key(pid));
        while let Some((&pid, _)) = processes.iter().find(|(pid, process)| {
            !self.members.contains(pid)
                && (process.parent().is_some_and(|parent| self.members.contains(&parent))
                    || os::group_of(pid.as_u32()) == Some(self.root))
        }) {
            self.members.insert(pid);
        }

        let mut bytes = 0;
        for pid in &self.members {
            bytes += processes[pid].memory();
            self.cpu_milliseconds.insert(*pid, processes[pid].accumulated_cpu_time());
        }
        self.peak_bytes = self.peak_bytes.max(bytes);
    }

    fn cpu_seconds(&self) -> f64 {
        self.cpu_milliseconds.values().sum::<u64>() as f64 / 1000.0
    }

    fn kill(&mut self) {
        self.sample();
        os::kill_group(self.root);
        for process in self.members.iter().filter_map(|&pid| self.system.process(pid)) {
            process.kill();
        }
    }
}
