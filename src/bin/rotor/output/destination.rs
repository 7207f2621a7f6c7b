//! Where evidence is written. A file appears whole or not at all.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use same_file::Handle;
use tempfile::NamedTempFile;

use super::console;

#[derive(Clone, PartialEq)]
pub enum Destination {
    StandardOutput,
    StandardError,
    /// A device or a pipe, which must be written and not replaced.
    Stream(PathBuf),
    /// A file, by its path without links.
    File(PathBuf),
}

impl Destination {
    /// Checks now that `path` can be written, so that a long run does not end in a typing error.
    pub fn new(path: &Path, inputs: &[PathBuf]) -> Result<Self> {
        Self::checked(path, inputs).with_context(|| cannot_write(path))
    }

    fn checked(path: &Path, inputs: &[PathBuf]) -> Result<Self> {
        if path == Path::new("-") || path == Path::new("/dev/stdout") {
            return Ok(Self::StandardOutput);
        }
        let ends_in_separator = path.to_string_lossy().ends_with(path::is_separator);
        ensure!(!path.is_dir() && !ends_in_separator, "it names a directory");
        let resolved = if path.is_file() {
            let handle = Handle::from_path(path).ok();
            let is_input =
                handle.is_some() && inputs.iter().any(|input| handle == input_handle(input));
            ensure!(!is_input, "it is the input file");
            if handle.is_some() && handle == Handle::stdout().ok() {
                return Ok(Self::StandardOutput);
            }
            // Replacing the file behind `/dev/stderr` would lose a log that it is appended to.
            if handle.is_some() && handle == Handle::stderr().ok() {
                return Ok(Self::StandardError);
            }
            path.canonicalize()?
        } else if path.exists() {
            return Ok(Self::Stream(path.into()));
        } else {
            let path = path::absolute(path)?;
            let (folder, name) = path.parent().zip(path.file_name()).context("it names no file")?;
            folder.canonicalize()?.join(name)
        };
        scratch_beside(&resolved)?;
        Ok(Self::File(resolved))
    }

    /// For `trace.vcd` and `b3`, `trace.b3.vcd`. A stream stays as it is.
    pub fn with_label(&self, label: &str, inputs: &[PathBuf]) -> Result<Self> {
        let Self::File(path) = self else { return Ok(self.clone()) };
        let mut ending = OsString::from(label);
        if let Some(extension) = path.extension() {
            ending.extend([".".as_ref(), extension]);
        }
        Self::new(&path.with_extension(ending), inputs)
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        match self {
            Self::StandardOutput => console::to_stdout(|out| out.write_all(bytes)),
            Self::StandardError => io::stderr().write_all(bytes).or(Ok(())),
            Self::Stream(path) => (File::options().write(true).open(path))
                .and_then(|mut stream| stream.write_all(bytes))
                .with_context(|| cannot_write(path)),
            Self::File(path) => replace(path, bytes).with_context(|| cannot_write(path)),
        }
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// Opens only a regular file, since opening a pipe waits for its writer.
fn input_handle(input: &Path) -> Option<Handle> {
    if input == Path::new("-") {
        Handle::stdin().ok()
    } else {
        input.is_file().then(|| Handle::from_path(input).ok())?
    }
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut scratch = scratch_beside(path)?;
    scratch.as_file_mut().write_all(bytes)?;
    if let Ok(old) = fs::metadata(path) {
        scratch.as_file().set_permissions(old.permissions())?;
    }
    scratch.persist(path)?;
    Ok(())
}

/// Made like any new file, since a usual temporary one can be read only by its owner.
fn scratch_beside(path: &Path) -> io::Result<NamedTempFile> {
    let folder = path.parent().expect("a resolved file is in a folder");
    tempfile::Builder::new().prefix(".rotor-").make_in(folder, |path| File::create_new(path))
}
