//! The folder of one build, in which its tools run. Neither it nor they outlive rotor.

use std::path::Path;
use std::process::Command;

use engine::{Monitor, Options};
use runtime::{Scratch, ToolError};

use crate::Error;

/// When the tools of a build are killed.
#[derive(Clone, Copy)]
pub struct Limits<'a> {
    /// The deadline and the memory limit.
    pub options: &'a Options,
    /// What can cancel the build.
    pub monitor: &'a Monitor,
}

/// Why a build has no result.
pub enum BuildError {
    Failed(String),
    /// By this limit.
    Stopped(runtime::Limit),
}

pub struct BuildFolder<'a> {
    scratch: Scratch,
    limits: Limits<'a>,
}

impl<T: Into<String>> From<T> for BuildError {
    fn from(cause: T) -> Self {
        Self::Failed(cause.into())
    }
}

impl BuildError {
    pub fn about(self, source: &Path) -> Error {
        let file = source.display().to_string();
        match self {
            Self::Failed(cause) => Error::Input { file, cause },
            Self::Stopped(limit) => {
                Error::Stopped { file, reason: format!("{limit} while compiling") }
            }
        }
    }
}

impl<'a> BuildFolder<'a> {
    pub fn new(limits: Limits<'a>) -> Result<Self, BuildError> {
        let no_folder = |error| format!("cannot create a temporary folder: {error}");
        Ok(Self { scratch: Scratch::new().map_err(no_folder)?, limits })
    }

    pub fn path(&self) -> &Path {
        self.scratch.path()
    }

    /// What a command prints. If it fails, `failure` and on the next lines its complaints.
    pub fn run(&self, command: &mut Command, failure: &str) -> Result<String, BuildError> {
        self.printed(command, failure).map(|[output, _]| output)
    }

    /// The same, with what it prints on standard error.
    pub fn printed(&self, command: &mut Command, failure: &str) -> Result<[String; 2], BuildError> {
        let Limits { options, monitor } = self.limits;
        tracing::debug!("running {command:?}");
        let output = runtime::run_tool(command, &self.scratch, options.limits(), monitor);
        let output = output.map_err(|error| match error {
            ToolError::Stopped(limit) => BuildError::Stopped(limit),
            ToolError::Io(error) => {
                format!("cannot run {}: {error}", command.get_program().display()).into()
            }
        })?;
        let [printed, complaints] =
            [output.stdout, output.stderr].map(|text| String::from_utf8_lossy(&text).into_owned());
        match output.status.success() {
            true => Ok([printed, complaints]),
            false => Err(format!("{failure}\n{}", complaints.trim_end()).into()),
        }
    }
}
