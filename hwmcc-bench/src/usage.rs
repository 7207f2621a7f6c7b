//! Measures the time and the memory of a command, with all that it starts.

use std::collections::{HashMap, HashSet};
use std::mem::MaybeUninit;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use nix::errno::Errno;
use nix::libc;
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::{Pid, getpgid};
use runtime::GuardedProgram;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// The unit of the kernel's count of resident memory, in bytes.
const RSS_UNIT: u64 = if cfg!(target_os = "macos") { 1 } else { 1024 };

/// The kernel's account of a process and of the children that it waited for.
pub struct Exit {
    pub status: ExitStatus,
    pub cpu_seconds: f64,
    /// It sees the peaks between samples. It is 0 if it is no more than the peak of this process,
    /// at which the kernel starts a child's count.
    pub peak_bytes: u64,
}

/// Waits for a child to end.
#[allow(unsafe_code, reason = "nix has no `wait4`, which alone gives the peak of one child")]
pub fn wait(child: Pid) -> nix::Result<Exit> {
    let (mut status, mut usage) = (0, MaybeUninit::<libc::rusage>::zeroed());
    // SAFETY: both pointers are to live locals of the right types.
    while unsafe { libc::wait4(child.as_raw(), &mut status, 0, usage.as_mut_ptr()) } == -1 {
        if Errno::last() != Errno::EINTR {
            return Err(Errno::last());
        }
    }
    // SAFETY: `rusage` is plain data, for which zeroes are valid too.
    let usage = unsafe { usage.assume_init() };
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    let is_own = usage.ru_maxrss > getrusage(UsageWho::RUSAGE_SELF)?.max_rss();
    Ok(Exit {
        status: ExitStatus::from_raw(status),
        cpu_seconds: seconds(usage.ru_utime) + seconds(usage.ru_stime),
        peak_bytes: if is_own { usage.ru_maxrss as u64 * RSS_UNIT } else { 0 },
    })
}

/// A command's process group without its guard, and the descendants that have left the group.
pub struct Tree {
    root: Pid,
    guard: Pid,
    system: System,
    members: HashSet<sysinfo::Pid>,
    cpu_milliseconds: HashMap<sysinfo::Pid, u64>,
    pub peak_bytes: u64,
}

impl Tree {
    pub fn new(program: &GuardedProgram) -> Self {
        let (root, guard) = (program.leader(), program.guard());
        let members = HashSet::from([sysinfo::Pid::from_u32(root.as_raw() as u32)]);
        let cpu_milliseconds = HashMap::new();
        Self { root, guard, system: System::new(), members, cpu_milliseconds, peak_bytes: 0 }
    }

    pub fn sample(&mut self) {
        let wanted = ProcessRefreshKind::nothing().without_tasks().with_memory().with_cpu();
        self.system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
        let processes = self.system.processes();
        self.members.retain(|pid| processes.contains_key(pid));
        let is_in_group = |pid: &sysinfo::Pid| {
            let pid = Pid::from_raw(pid.as_u32() as i32);
            pid != self.guard && getpgid(Some(pid)) == Ok(self.root)
        };
        while let Some((&pid, _)) = processes.iter().find(|(pid, process)| {
            !self.members.contains(pid)
                && (process.parent().is_some_and(|parent| self.members.contains(&parent))
                    || is_in_group(pid))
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

    pub fn cpu_seconds(&self) -> f64 {
        self.cpu_milliseconds.values().sum::<u64>() as f64 / 1000.0
    }

    pub fn kill(&mut self) {
        self.sample();
        let _ = killpg(self.root, Signal::SIGKILL);
        for process in self.members.iter().filter_map(|&pid| self.system.process(pid)) {
            process.kill();
        }
    }
}
