//! What is run, and what becomes of it.

use std::ffi::OsString;

/// A command that runs in the current directory. It has finished if it exits with 0.
pub struct Task {
    /// A file name that stands for all that the output depends on. See [`crate::fingerprint()`].
    pub name: String,
    /// The program and its arguments.
    pub command: Vec<OsString>,
}

/// What happens during a run. A number is a position among the tasks.
pub enum Event {
    /// A task has finished, now or in an earlier run, with this standard output.
    Finished(usize, Vec<u8>),
    /// A task is given up, for this reason.
    Lost(usize, String),
    /// Something that the user should know.
    Note(String),
}
