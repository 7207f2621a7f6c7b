//! The report of a command that has failed.

use std::io::{self, Write};

use rotor::Error;
use rotor::presentation::printable;
use serde::Serialize;

use super::console::{diagnose, to_stdout};
use super::status::Status;

#[derive(Serialize)]
struct ErrorReport<'a> {
    error: &'a str,
    #[serde(flatten)]
    place: Option<Place<'a>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Place<'a> {
    Line { file: &'a str, line: usize },
    Byte { file: &'a str, offset: usize },
}

pub fn print(error: &anyhow::Error, is_json: bool) -> Status {
    let message = format!("{error:#}");
    let place = match error.downcast_ref() {
        Some(&Error::Malformed { ref file, line, .. }) => Some(Place::Line { file, line }),
        Some(&Error::MalformedBinary { ref file, offset, .. }) => {
            Some(Place::Byte { file, offset })
        }
        _ => None,
    };
    let report = ErrorReport { error: &message, place };
    if is_json && to_stdout(|out| writeln!(out, "{}", serde_json::to_string(&report)?)).is_ok() {
        return Status::Undecided;
    }
    // What a compiler has said follows the first line of its error. People get that first.
    if let Some(Error::Program { file, cause, .. }) = error.downcast_ref()
        && let Some((cause, diagnostics)) = cause.split_once('\n')
    {
        diagnostics.lines().for_each(|line| drop(writeln!(io::stderr(), "{}", printable(line))));
        diagnose("error", &format!("{file}: {cause}"));
    } else {
        diagnose("error", &message);
    }
    Status::Undecided
}
