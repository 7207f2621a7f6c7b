//! Other programs that work for an engine, on its time and within the race's limits.
//!
//! Each leads a process group of its own, so that whatever it starts is paused, measured and killed
//! with it, even if it asks for a new group as `timeout` does. The group also has a *guard*: a shell
//! that waits for its input to close. That happens however rotor ends, and it then kills the group.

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
use super::scheduler::Seat;
use crate::budget::{Work, ticks_in};

/// It ignores the hangup that a paused group gets when rotor dies, and a program's request that its
/// group end. It removes its arguments.
const GUARD_SCRIPT: &str = r#"trap '' HUP TERM; read _; rm -rf -- "$@"; kill -s KILL 0"#;
/// How much of the end of a program's messages is searched for its last words.
const LAST_WORDS_BYTES: u64 = 400;

/// The groups of a race, each with its engine.
#[derive(Default)]
pub(super) struct Groups(Mutex<Vec<Group>>);

#[derive(Clone, Copy)]
struct Group {
    owner: Seat,
    leader: Pid,
    guard: Pid,
}

/// Groups that go on when this is dropped.
pub(super) struct Pause(Vec<Pid>);

/// A program in its guarded group. Dropping it kills the members.
pub struct Process {
    child: Child,
    /// A file and not a pipe, which would block the program when full.
    messages: File,
    guard: Child,
    scratch: Option<TempDir>,
    context: Context,
}

impl Groups {
    pub fn leaders(&self) -> Vec<Pid> {
        self.lock().iter().map(|group| group.leader).collect()
    }

    /// Only the engine's own thread may call this, so that its groups last as long as the pause.
    pub fn pause(&self, seat: Seat) -> Pause {
        let mut leaders = Vec::new();
        for group in self.lock().iter().filter(|group| group.owner == seat) {
            let _ = killpg(group.leader, Signal::SIGSTOP);
            let _ = kill(group.guard, Signal::SIGCONT);
            leaders.push(group.leader);
        }
        Pause(leaders)
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Group>> {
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

impl Process {
    /// How long an attempt of [`Process::wait_for`] may block: well below a scheduler's turn.
    pub const PATIENCE: Duration = Duration::from_millis(2);

    /// The `scratch` folder is removed when the program ends.
    pub fn start(
        mut command: Command,
        scratch: Option<TempDir>,
        context: &Context,
    ) -> io::Result<Self> {
        let messages = tempfile::tempfile()?;
        let mut child = command.stderr(messages.try_clone()?).process_group(0).spawn()?;
        let leader = pid(&child);
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", GUARD_SCRIPT, "rotor-guard"]).args(scratch.as_ref().map(TempDir::path));
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let guard = shell.process_group(leader.as_raw()).spawn().inspect_err(|_| {
            let _ = killpg(leader, Signal::SIGKILL);
            let _ = child.wait();
        })?;
        context.arena.groups.lock().push(Group { owner: context.seat, leader, guard: pid(&guard) });
        Ok(Self { child, messages, guard, scratch, context: context.clone() })
    }

    /// Repeats `attempt` until it gives something, and charges the time to the engine.
    pub fn wait_for<T>(
        &mut self,
        mut attempt: impl FnMut(&mut Self) -> Work<Option<T>>,
    ) -> Work<T> {
        loop {
            let start = Instant::now();
            let result = attempt(self)?;
            self.context.budget.spend(ticks_in(start.elapsed()) as usize)?;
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
        let leader = pid(&self.child);
        self.context.arena.groups.lock().retain(|group| group.leader != leader);
        // The folder goes while the guard can still see to it, should rotor end just now.
        drop(self.scratch.take());
        // The guard is not reaped yet, so the id of the group is still ours.
        let _ = killpg(leader, Signal::SIGKILL);
        let _ = self.child.kill();
        let _ = self.child.wait();
        let _ = self.guard.wait();
    }
}

fn pid(child: &Child) -> Pid {
    Pid::from_raw(child.id() as i32)
}
