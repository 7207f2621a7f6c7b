//! Standard output for results, and standard error for diagnostics.

use std::io::{self, ErrorKind, Write};

use anyhow::{Context, Result};
use rotor::presentation::printable;

/// Writes to standard output. A reader that has seen enough and left is no error.
pub fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    // Not locked, since a phase that is left behind must not keep the lock between writes.
    let mut out = io::stdout();
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

/// Writes one line to standard error, where a failure has nowhere to be reported.
pub fn diagnose(severity: &str, message: &str) {
    let _ = writeln!(io::stderr(), "{severity}: {}", printable(message));
}

pub fn warn(warnings: impl IntoIterator<Item: AsRef<str>>) {
    for warning in warnings {
        diagnose("warning", warning.as_ref());
    }
}
