//! Command lines with placeholders. They are split into words once, and no shell sees them, so a
//! path with spaces or quotes in it stays one argument.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::str::FromStr;

use anyhow::{Context, Error, Result, ensure};
use serde::{Deserialize, Serialize};

/// A model checker, given as `NAME=COMMAND`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Tool {
    pub name: String,
    pub command: Template,
}

/// A command whose program exists, and whose placeholders are all known.
#[derive(Clone, Serialize, Deserialize)]
pub struct Template {
    pub program: PathBuf,
    words: Vec<String>,
}

/// What the placeholders stand for in one run.
pub struct Bindings {
    pub model: PathBuf,
    pub witness: PathBuf,
    pub certificate: PathBuf,
    pub timeout: f64,
}

/// What a command may name in braces.
#[derive(Clone, Copy, PartialEq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Placeholder {
    Model,
    Witness,
    Certificate,
    Timeout,
}

impl FromStr for Tool {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, command) = text.split_once('=').context("expected NAME=COMMAND")?;
        ensure!(
            !name.is_empty() && !name.contains(|c: char| c == ',' || c.is_whitespace()),
            "expected NAME=COMMAND, with no space or comma in NAME"
        );
        Ok(Self { name: name.into(), command: command.parse()? })
    }
}

impl FromStr for Template {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let words = shlex::split(text).context("a quote is not closed")?;
        for (_, name, _) in words.iter().flat_map(|word| placeholders(word)) {
            ensure!(
                Placeholder::from_str(name).is_ok(),
                "{{{name}}} is none of {{model}}, {{witness}}, {{certificate}} and {{timeout}}"
            );
        }
        let program = find_program(Path::new(words.first().context("the command is empty")?))?;
        let template = Self { program, words };
        ensure!(template.uses(Placeholder::Model), "the command lacks {{model}}");
        Ok(template)
    }
}

impl Template {
    pub fn words(&self) -> &[String] {
        &self.words
    }

    pub fn uses(&self, placeholder: Placeholder) -> bool {
        self.words
            .iter()
            .flat_map(|word| placeholders(word))
            .any(|(_, name, _)| name.parse() == Ok(placeholder))
    }

    pub fn fill(&self, bindings: &Bindings) -> Command {
        let mut command = Command::new(&self.program);
        command.args(self.words[1..].iter().map(|word| bindings.fill(word)));
        command
    }
}

impl Bindings {
    fn fill(&self, word: &str) -> OsString {
        let timeout = self.timeout.to_string();
        let mut filled = OsString::new();
        let mut copied = 0;
        for (start, name, end) in placeholders(word) {
            filled.push(&word[copied..start]);
            filled.push(match name.parse().expect("parsing admits no other name") {
                Placeholder::Model => self.model.as_os_str(),
                Placeholder::Witness => self.witness.as_os_str(),
                Placeholder::Certificate => self.certificate.as_os_str(),
                Placeholder::Timeout => OsStr::new(&timeout),
            });
            copied = end;
        }
        filled.push(&word[copied..]);
        filled
    }
}

/// The start, name and end of each `{name}` in a word. `${name}` is left for `sh -c`.
fn placeholders(word: &str) -> impl Iterator<Item = (usize, &str, usize)> {
    word.match_indices('{').filter_map(move |(start, _)| {
        let (name, _) = word[start + 1..].split_once('}')?;
        let is_name = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphabetic());
        (is_name && !word[..start].ends_with('$')).then_some((start, name, start + name.len() + 2))
    })
}

/// Looks a program up as a shell would, so that a typing mistake shows before the run starts.
pub fn find_program(name: &Path) -> Result<PathBuf> {
    which::which(name).ok().with_context(|| format!("no executable `{}` was found", name.display()))
}
