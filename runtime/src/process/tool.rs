//! Runs a tool that is no engine, such as a compiler, guarded and within the limits.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use super::Process;
use super::guard::{GuardedProgram, Scratch};
use crate::monitor::Monitor;
use crate::stop::Limit;
use crate::watchdog::{Limits, Watchdog};

/// How often the limits are looked at. Most runs end sooner, and so cost no search for processes.
const WATCH_INTERVAL: Duration = Duration::from_millis(50);

/// Why a tool has not run to its end.
#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    /// It cannot be started, or its output cannot be kept.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// It was killed at a limit. This is the reason for answering `unknown`.
    #[error(transparent)]
    Stopped(#[from] Limit),
}

/// As [`Command::output`], with no input, and with the tool's temporary files in `scratch`.
pub fn run_tool(
    command: &mut Command,
    scratch: &Scratch,
    limits: Limits,
    monitor: &Monitor,
) -> Result<Output, ToolError> {
    // Files and not pipes, which would block the tool when full.
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let mut tool = GuardedProgram::start(command, Some(scratch))?;
    let (mut watchdog, mut watched) = (Watchdog::new(limits, monitor), Instant::now());
    let status = loop {
        std::thread::sleep(Process::PATIENCE);
        if let Some(status) = tool.ending() {
            break status;
        } else if watched.elapsed() >= WATCH_INTERVAL {
            watchdog.pressure(&[tool.leader()])?;
            watched = Instant::now();
        }
    };
    // What the tool has started must not write while the output is read.
    drop(tool);
    Ok(Output { status, stdout: read_back(&stdout)?, stderr: read_back(&stderr)? })
}

/// All that a program has written to `file`.
pub fn read_back(mut file: &File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
