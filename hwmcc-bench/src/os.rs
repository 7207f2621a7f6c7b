//! The system calls that the standard library lacks. All unsafe code of the crate is here.
#![allow(unsafe_code)]

use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus};
use std::{io, mem};

/// The kernel's account of a process and of the children that it waited for.
pub struct Usage {
    pub cpu_seconds: f64,
    pub peak_bytes: u64,
}

impl From<libc::rusage> for Usage {
    fn from(usage: libc::rusage) -> Self {
        let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
        let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
        Self {
            cpu_seconds: seconds(usage.ru_utime) + seconds(usage.ru_stime),
            peak_bytes: usage.ru_maxrss as u64 * unit,
        }
    }
}

pub fn own_usage() -> io::Result<Usage> {
    // SAFETY: `rusage` is plain data, for which zeroes are valid.
    let mut usage: libc::rusage = unsafe { mem::zeroed() };
    // SAFETY: the pointer is to a live local of the right type.
    retry(|| unsafe { libc::getrusage(libc::RUSAGE_SELF, &mut usage) })?;
    Ok(usage.into())
}

/// Blocks until a child has ended, but leaves it unreaped, so that its id cannot be reused yet.
pub fn await_exit(pid: u32) -> io::Result<()> {
    // SAFETY: `siginfo_t` is plain data, for which zeroes are valid.
    let mut info: libc::siginfo_t = unsafe { mem::zeroed() };
    // SAFETY: the pointer is to a live local of the right type.
    retry(|| unsafe { libc::waitid(libc::P_PID, pid, &mut info, libc::WEXITED | libc::WNOWAIT) })
}

pub fn reap(child: Child) -> io::Result<(ExitStatus, Usage)> {
    let mut status = 0;
    // SAFETY: `rusage` is plain data, for which zeroes are valid.
    let mut usage: libc::rusage = unsafe { mem::zeroed() };
    // SAFETY: both pointers are to live locals of the right types.
    retry(|| unsafe { libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage) })?;
    Ok((ExitStatus::from_raw(status), usage.into()))
}

pub fn group_of(pid: u32) -> Option<u32> {
    // SAFETY: the call takes no pointer.
    unsafe { libc::getpgid(pid as libc::pid_t) }.try_into().ok()
}

/// Kills a process group. It is no error if the group is empty.
pub fn kill_group(group: u32) {
    // SAFETY: the call takes no pointer.
    unsafe { libc::killpg(group as libc::pid_t, libc::SIGKILL) };
}

fn retry(mut call: impl FnMut() -> libc::c_int) -> io::Result<()> {
    while call() == -1 {
        let error = io::Error::last_os_error();
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
    Ok(())
}
