//! Other programs that work for a task, on its time and within the limits of the run.
//!
//! Each leads a [guarded](guard) process group, so that whatever it starts is paused, measured and
//! killed with it.

mod guard;
mod tool;

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::process::{Command, ExitStatus};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

pub use guard::{GuardedProgram, Scratch};
use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;
pub use tool::{ToolError, read_back, run_tool};

use crate::budget::{Budget, ticks_in};
use crate::lock;
use crate::scheduler::TaskId;
use crate::stop::Work;

/// How much of the end of a program's messages is searched for its last words.
const LAST_WORDS_BYTES: u64 = 400;

/// The process groups of a run, each with its task.
#[derive(Default)]
pub struct ProcessGroups(Mutex<Vec<Group>>);

#[derive(Clone, Copy)]
struct Group {
    owner: TaskId,
    leader: Pid,
    guard: Pid,
}

/// Groups that go on when this is dropped.
pub struct Pause(Vec<Pid>);

/// A program in its guarded group. Dropping it kills the members.
pub struct Process {
    program: GuardedProgram,
    /// A file and not a pipe, which would block the program when full.
    messages: File,
    groups: Arc<ProcessGroups>,
    budget: Budget,
}

impl ProcessGroups {
    pub fn leaders(&self) -> Vec<Pid> {
        lock(&self.0).iter().map(|group| group.leader).collect()
    }

    /// Only the task's own thread may call this, so that its groups last as long as the pause.
    pub fn pause(&self, task: TaskId) -> Pause {
        let mut leaders = Vec::new();
        for group in lock(&self.0).iter().filter(|group| group.owner == task) {
            let _ = killpg(group.leader, Signal::SIGSTOP);
            let _ = kill(group.guard, Signal::SIGCONT);
            leaders.push(group.leader);
        }
        Pause(leaders)
    }
}

impl Drop for Pause {
    fn drop(&mut self) {
        for &leader in &self.0 {
            let _ = killpg(leader, Signal::SIGCONT);
        }
    }
}

impl Process {
    /// How long an attempt of [`Process::wait_for`] may block: well below a scheduler's turn.
    pub const PATIENCE: Duration = Duration::from_millis(2);

    pub(crate) fn start(
        mut command: Command,
        scratch: Option<&Scratch>,
        owner: TaskId,
        groups: &Arc<ProcessGroups>,
        budget: &Budget,
    ) -> io::Result<Self> {
        let messages = tempfile::tempfile()?;
        let program = GuardedProgram::start(command.stderr(messages.try_clone()?), scratch)?;
        let (leader, guard) = (program.leader(), program.guard());
        lock(&groups.0).push(Group { owner, leader, guard });
        Ok(Self { program, messages, groups: Arc::clone(groups), budget: budget.clone() })
    }

    /// Repeats `attempt` until it gives something, and charges the time to the task.
    pub fn wait_for<T>(
        &mut self,
        mut attempt: impl FnMut(&mut Self) -> Work<Option<T>>,
    ) -> Work<T> {
        loop {
            let start = Instant::now();
            let result = attempt(self)?;
            self.budget.spend(ticks_in(start.elapsed()) as usize)?;
            if let Some(result) = result {
                return Ok(result);
            }
        }
    }

    /// How the program has ended, if it does within [`Process::PATIENCE`].
    pub fn ending(&mut self) -> Option<ExitStatus> {
        self.program.ending().or_else(|| {
            std::thread::sleep(Self::PATIENCE);
            None
        })
    }

    /// An ending in words, with the program's last message.
    pub fn describe(&mut self, ending: ExitStatus) -> String {
        match self.last_words() {
            Ok(Some(words)) => format!("{ending}: {words}"),
            _ => ending.to_string(),
        }
    }

    fn last_words(&mut self) -> io::Result<Option<String>> {
        let start = self.messages.metadata()?.len().saturating_sub(LAST_WORDS_BYTES);
        self.messages.seek(SeekFrom::Start(start))?;
        let mut tail = Vec::new();
        (&self.messages).take(LAST_WORDS_BYTES).read_to_end(&mut tail)?;
        Ok(String::from_utf8_lossy(&tail).trim().lines().last().map(str::to_owned))
    }

    /// The size of the messages that the program has written.
    pub fn message_bytes(&self) -> u64 {
        self.messages.metadata().map_or(0, |metadata| metadata.len())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let leader = self.program.leader();
        lock(&self.groups.0).retain(|group| group.leader != leader);
    }
}
