//! Sees to it that no program and no temporary folder outlives rotor, even if rotor is killed.
//!
//! Each has a *guard*: a shell that waits for its input to close, which happens however rotor ends.
//! A program's guard then kills its process group, and a folder's guard removes the folder. The
//! guard of a program holds open the input of its folder's guard, so the folder goes only when
//! nothing can write to it.

use std::io::{self, PipeWriter};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tempfile::TempDir;

/// It ignores the hangup that a paused group gets when rotor dies, and a request to end, which may
/// go to a whole group or job. It removes its arguments.
const GUARD_SCRIPT: &str = r#"trap '' HUP INT TERM; read _; rm -rf -- "$@"; kill -s KILL 0"#;

/// A temporary folder that is removed with its last clone, or when rotor ends.
#[derive(Clone)]
pub struct Scratch(Arc<GuardedFolder>);

struct GuardedFolder {
    /// It is dropped first, while the guard can still see to it should rotor end just then.
    folder: TempDir,
    guard: Guard,
}

/// A program that leads a process group of its own, so that whatever it starts is in that group,
/// even if it asks for a new one as `timeout` does. Dropping it kills the members.
pub struct GuardedProgram {
    child: Child,
    guard: Guard,
    _scratch: Option<Scratch>,
}

struct Guard {
    shell: Child,
    input: PipeWriter,
}

impl Scratch {
    /// A new and empty folder.
    pub fn new() -> io::Result<Self> {
        Self::guarding(tempfile::Builder::new().prefix("rotor-").tempdir()?)
    }

    pub(crate) fn guarding(folder: TempDir) -> io::Result<Self> {
        // A group of its own keeps it from signals that are sent to that of rotor.
        let guard = Guard::start(0, Some(folder.path()), Stdio::null())?;
        Ok(Self(Arc::new(GuardedFolder { folder, guard })))
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        self.0.folder.path()
    }
}

impl GuardedProgram {
    /// The program's own temporary files go to the `scratch` folder, which outlasts it.
    pub fn start(command: &mut Command, scratch: Option<&Scratch>) -> io::Result<Self> {
        let held = scratch.map(|scratch| scratch.0.guard.input.try_clone()).transpose()?;
        command.envs(scratch.map(|scratch| ("TMPDIR", scratch.path())));
        let mut child = command.process_group(0).spawn()?;
        let (leader, held) = (pid(&child), held.map_or_else(Stdio::null, Stdio::from));
        let guard = Guard::start(leader.as_raw(), None, held).inspect_err(|_| {
            let _ = killpg(leader, Signal::SIGKILL);
            let _ = child.wait();
        })?;
        Ok(Self { child, guard, _scratch: scratch.cloned() })
    }

    /// The id of the program, and of its group.
    pub fn leader(&self) -> Pid {
        pid(&self.child)
    }

    /// The id of its guard, which is in the group too.
    pub fn guard(&self) -> Pid {
        pid(&self.guard.shell)
    }

    /// How the program has ended, if it has.
    pub fn ending(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok().flatten()
    }
}

impl Drop for GuardedProgram {
    fn drop(&mut self) {
        // The guard is not reaped yet, so the id of the group is still ours.
        let _ = killpg(self.leader(), Signal::SIGKILL);
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Guard {
    /// It joins the process `group`, or a new one for 0, and keeps `held` open while it lives.
    fn start(group: i32, folder: Option<&Path>, held: Stdio) -> io::Result<Self> {
        let (reader, input) = io::pipe()?;
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", GUARD_SCRIPT, "rotor-guard"]).args(folder).process_group(group);
        let shell = shell.stdin(reader).stdout(held).stderr(Stdio::null()).spawn()?;
        Ok(Self { shell, input })
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        let _ = self.shell.kill();
        let _ = self.shell.wait();
    }
}

fn pid(child: &Child) -> Pid {
    Pid::from_raw(child.id() as i32)
}
