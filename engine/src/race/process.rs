//! Other programs that work for an engine, on its time and within the race's limits.
//!
//! Each runs in a process group of its own, so that whatever it starts is paused, measured and
//! killed with it. The group's leader is a *guard*: a shell that waits for its input to close. That
//! happens however rotor ends, and the guard then kills the group.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;
use tempfile::TempDir;

use super::Context;
use super::scheduler::{NANOSECONDS_PER_TICK, Seat};
use crate::budget::Work;

/// It ignores the hangup that a paused group gets when rotor dies, and removes its arguments.
const GUARD_SCRIPT: &str = r#"trap '' HUP; read _; rm -rf -- "$@"; kill -s KILL 0"#;
/// How much of the end of a program's messages is searched for its last words.
const LAST_WORDS_BYTES: u64 = 400;

/// The groups of a race, each with its engine.
#[derive(Default)]
pub(super) struct Groups(Mutex<Vec<(Seat, Pid)>>);

/// Groups that go on when this is dropped.
pub(super) struct Pause(Vec<Pid>);

/// A guarded process group. Dropping it kills its members.
pub struct Group {
    guard: Child,
    scratch: Option<TempDir>,
    context: Context,
}

/// A program in its group.
pub struct Process {
    child: Child,
    /// A file and not a pipe, which would block the program when full.
    messages: File,
    group: Group,
}

impl Groups {
    pub fn leaders(&self) -> Vec<Pid> {
        self.lock().iter().map(|&(_, leader)| leader).collect()
    }

    /// Only the engine's own thread may call this, so that its groups last as long as the pause.
    pub fn pause(&self, seat: Seat) -> Pause {
        let owned = |&(owner, leader): &(Seat, Pid)| (owner == seat).then_some(leader);
        let leaders: Vec<Pid> = self.lock().iter().filter_map(owned).collect();
        for &leader in &leaders {
            let _ = killpg(leader, Signal::SIGSTOP);
            // The guard stays awake.
            let _ = kill(leader, Signal::SIGCONT);
        }
        Pause(leaders)
    }

    fn lock(&self) -> MutexGuard<'_, Vec<(Seat, Pid)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Pause {
    fn drop(&mut self) {
        for &leader in &self.0 {
            let _ = killpg(leader, Signal::SIGCONT);
        }
    }
}

impl Group {
    /// An empty group. The `scratch` folder is removed with it.
    pub fn new(context: &Context, scratch: Option<TempDir>) -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell
            .args(["-c", GUARD_SCRIPT, "rotor-guard"])
            .args(scratch.as_ref().map(TempDir::path))
            .process_group(0);
        let guard =
            shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        let group = Self { guard, scratch, context: context.clone() };
        context.arena.groups.lock().push((context.seat, group.leader()));
        Ok(group)
    }

    pub fn start(self, mut command: Command) -> io::Result<Process> {
        let messages = tempfile::tempfile()?;
        command.stderr(messages.try_clone()?).process_group(self.leader().as_raw());
        Ok(Process { child: command.spawn()?, messages, group: self })
    }

    fn leader(&self) -> Pid {
        Pid::from_raw(self.guard.id() as i32)
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        let leader = self.leader();
        self.context.arena.groups.lock().retain(|&(_, other)| other != leader);
        // The folder goes while the guard can still see to it, should rotor end just now.
        drop(self.scratch.take());
        // The guard is not reaped yet, so the id of the group is still ours.
        let _ = killpg(leader, Signal::SIGKILL);
        let _ = self.guard.wait();
    }
}

impl Process {
    /// How long an attempt of [`Process::wait_for`] may block: well below a scheduler's turn.
    pub const PATIENCE: Duration = Duration::from_millis(2);

    /// Repeats `attempt` until it gives something, and charges the time to the engine.
    pub fn wait_for<T>(
        &mut self,
        mut attempt: impl FnMut(&mut Self) -> Work<Option<T>>,
    ) -> Work<T> {
        loop {
            let start = Instant::now();
            let result = attempt(self)?;
            let ticks = start.elapsed().as_nanos() as u64 / NANOSECONDS_PER_TICK;
            self.group.context.budget.spend(ticks as usize)?;
            if let Some(result) = result {
                return Ok(result);
            }
        }
    }

    /// How the program has ended, if it does within [`Process::PATIENCE`].
    pub fn ending(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok().flatten().or_else(|| {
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
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
