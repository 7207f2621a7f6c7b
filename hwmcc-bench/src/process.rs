//! Running one command under limits, measuring it, and leaving none of its processes behind.
//!
//! The memory limit is on resident memory, sampled over the whole process tree. An address-space
//! limit would count each process apart, and punish tools that reserve more than they touch.

use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{fmt, thread};

use anyhow::{Context, Result, ensure};
use runtime::Signal::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use runtime::{GuardedProgram, Monitor, Watchdog, read_back};
use serde::{Deserialize, Serialize};

use crate::usage::{self, Tree};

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
    pub fn diagnostic(&self) -> String {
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
#[derive(Debug, thiserror::Error)]
#[error("interrupted; the same command resumes the run")]
pub struct Interrupted;

pub struct Supervisor(Monitor);

impl Supervisor {
    /// Takes over the terminal's signals, which do not reach a command in a group of its own.
    pub fn new() -> Result<Self> {
        let monitor = Monitor::default();
        monitor.cancel_on(&[SIGINT, SIGTERM, SIGHUP, SIGQUIT])?;
        Ok(Self(monitor))
    }

    pub fn is_interrupted(&self) -> bool {
        self.0.is_cancelled()
    }

    pub fn execute(&self, mut command: Command, limits: Limits) -> Result<Execution> {
        // Files, because a full pipe would stall the command while its clock runs.
        let capture = || tempfile::tempfile().context("cannot create a temporary file");
        let (stdout, stderr) = (capture()?, capture()?);
        command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);

        let start = Instant::now();
        let program = GuardedProgram::start(&mut command, None);
        let program =
            program.with_context(|| format!("cannot start {:?}", command.get_program()))?;
        let (mut tree, child) = (Tree::new(&program), program.leader());
        let (sender, ended) = mpsc::channel();
        // A thread notes the moment of exit, so that sampling does not blur it.
        let waiter = thread::spawn(move || {
            let exit = usage::wait(child);
            let _ = sender.send(Instant::now());
            exit
        });
        let wall_seconds = (self.watch(&mut tree, &ended, start, limits) - start).as_secs_f64();
        tree.kill();
        let exit = waiter.join().expect("waiting does not panic")?;
        ensure!(!self.is_interrupted(), Interrupted);

        let peak_bytes = tree.peak_bytes.max(exit.peak_bytes);
        let ending = if exceeds(peak_bytes, limits) {
            Ending::OutOfMemory
        } else if wall_seconds >= limits.timeout_seconds {
            Ending::Timeout
        } else {
            Ending::Exited(exit.status)
        };
        Ok(Execution {
            ending,
            wall_seconds,
            // The kernel's count is exact, but omits children that nobody waited for.
            cpu_seconds: exit.cpu_seconds.max(tree.cpu_seconds()),
            peak_mb: peak_bytes as f64 / BYTES_PER_MB,
            stdout: String::from_utf8_lossy(&read_back(&stdout)?).into(),
            stderr: String::from_utf8_lossy(&read_back(&stderr)?).into(),
        })
    }

    /// Returns the moment at which the command `ended` or had to be stopped.
    fn watch(
        &self,
        tree: &mut Tree,
        ended: &mpsc::Receiver<Instant>,
        start: Instant,
        limits: Limits,
    ) -> Instant {
        let deadline = start + Duration::from_secs_f64(limits.timeout_seconds);
        // The watchdog would count the memory of this process, which is none of the tool's.
        let time_only = runtime::Limits { deadline: Some(deadline), memory: Some(u64::MAX) };
        let (mut watchdog, mut pause) = (Watchdog::new(time_only, &self.0), FIRST_PAUSE);
        while watchdog.check().is_ok() && !exceeds(tree.peak_bytes, limits) {
            if let Ok(end) = ended.recv_timeout(pause.min(deadline - Instant::now())) {
                return end;
            }
            tree.sample();
            pause = LONGEST_PAUSE.min(pause * 2);
        }
        Instant::now()
    }
}

fn exceeds(bytes: u64, limits: Limits) -> bool {
    limits.memory_mb.is_some_and(|limit| bytes as f64 / BYTES_PER_MB > limit as f64)
}
