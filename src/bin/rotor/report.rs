//! Prints results and errors, as text or as JSON.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::ops::Index;

use anyhow::{Context, Result, anyhow};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::status::Status;

/// The width of the column of keys in the text.
const KEY_WIDTH: usize = 9;

/// A result in both its forms.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Report {
    /// The text, as keys with their values.
    lines: Vec<(String, String)>,
    object: Map<String, Value>,
}

impl Report {
    /// Adds a key to both forms. The text leaves out a value that is absent.
    pub fn field(&mut self, key: &str, value: Option<impl Display + Into<Value>>) {
        if let Some(value) = &value {
            self.line(key, value);
        }
        self.json_only(key, value);
    }

    /// As [`Report::field`], for a value of several lines.
    pub fn paragraph(&mut self, key: &str, value: Option<&str>) {
        self.lines(key, value.unwrap_or_default().lines());
        self.json_only(key, value);
    }

    /// Adds lines to the text alone.
    pub fn lines(&mut self, key: &str, lines: impl IntoIterator<Item: Display>) {
        for (position, line) in lines.into_iter().enumerate() {
            self.line(if position == 0 { key } else { "" }, line);
        }
    }

    /// Adds the time, or brings it up to date.
    pub fn elapsed(&mut self, elapsed: std::time::Duration) {
        let text = format!("{elapsed:.1?}");
        match self.lines.iter_mut().find(|(key, _)| key == "elapsed") {
            Some((_, earlier)) => *earlier = text,
            None => self.line("elapsed", text),
        }
        self.json_only("elapsed", elapsed.as_secs_f64());
    }

    pub fn json_only(&mut self, key: &str, value: impl Into<Value>) {
        self.object.insert(key.into(), value.into());
    }

    pub fn into_object(self) -> Value {
        Value::Object(self.object)
    }

    pub fn print(&self, json: bool) -> Result<()> {
        let line =
            |(key, value): &(String, String)| format!("{key:<KEY_WIDTH$}: {}\n", printable(value));
        to_stdout(|out| match json {
            true => writeln!(out, "{}", Value::Object(self.object.clone())),
            false => out.write_all(String::from_iter(self.lines.iter().map(line)).as_bytes()),
        })
    }

    fn line(&mut self, key: &str, value: impl Display) {
        self.lines.push((key.into(), value.to_string()));
    }
}

/// The value in the JSON form, or null.
impl Index<&str> for Report {
    type Output = Value;

    fn index(&self, key: &str) -> &Value {
        self.object.get(key).unwrap_or(&Value::Null)
    }
}

/// Writes to standard output. A reader that has seen enough and left is no error.
pub fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    // Not locked, since a phase that is left behind must not keep the lock between writes.
    let mut out = io::stdout();
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

pub fn error(error: &anyhow::Error, json: bool) -> Status {
    let message = format!("{error:#}");
    let mut object = json!({ "error": message });
    match error.downcast_ref() {
        Some(rotor::Error::Malformed { file, line, .. }) => {
            (object["file"], object["line"]) = (json!(file), json!(line))
        }
        Some(rotor::Error::MalformedBinary { file, offset, .. }) => {
            (object["file"], object["offset"]) = (json!(file), json!(offset))
        }
        _ => {}
    }
    if !json || to_stdout(|out| writeln!(out, "{object}")).is_err() {
        diagnose("error", &message);
    }
    Status::Undecided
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

/// What a compiler has said follows the first line of its error. People get that as it is.
pub fn show_diagnostics(error: rotor::Error, json: bool) -> anyhow::Error {
    if let (rotor::Error::Program { file, cause, .. }, false) = (&error, json)
        && let Some((cause, diagnostics)) = cause.split_once('\n')
    {
        let _ = writeln!(io::stderr(), "{diagnostics}");
        return anyhow!("{file}: {cause}");
    }
    error.into()
}

/// A list such as `3 proved, 1 unknown`, if anything was counted.
pub fn tally(counts: impl IntoIterator<Item = (String, usize)>) -> Option<String> {
    let counts = counts.into_iter().filter(|&(_, count)| count > 0);
    counts.map(|(word, count)| format!("{count} {word}")).reduce(|list, item| list + ", " + &item)
}

/// `text` on one line, with nothing that a terminal would obey.
pub fn printable(text: &str) -> String {
    let show = |c: char| if c.is_control() { c.escape_default().collect() } else { c.to_string() };
    text.chars().map(show).collect()
}
