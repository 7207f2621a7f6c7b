//! The exit status.

use rotor::Verdict;

/// How the process ends.
#[derive(Clone, Copy)]
pub enum Status {
    /// Proved, unreachable or valid.
    Holds = 0,
    /// Reachable or invalid.
    Fails = 1,
    /// Unknown, or an error.
    Undecided = 2,
}

impl Status {
    /// Waits for no thread and frees nothing.
    pub fn exit(self) -> ! {
        std::process::exit(self as i32)
    }
}

impl From<Verdict> for Status {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Proved | Verdict::Unreachable => Self::Holds,
            Verdict::Reachable => Self::Fails,
            Verdict::Unknown => Self::Undecided,
        }
    }
}
