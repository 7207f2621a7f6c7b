//! The files that go into a compiler and come out of it.

use std::fs;
use std::path::{Path, PathBuf};

/// A compiler would wait for a pipe, and takes a name with a dash in front for a flag.
pub fn as_argument(source: &Path) -> Result<PathBuf, String> {
    if !fs::metadata(source).map_err(|error| error.to_string())?.is_file() {
        return Err("it is not a regular file".into());
    }
    Ok(Path::new(if source.starts_with("/") { "" } else { "." }).join(source))
}

pub fn write(path: &Path, text: &str) -> Result<(), String> {
    fs::write(path, text).map_err(|error| format!("cannot write {}: {error}", path.display()))
}

pub fn read(path: &Path) -> Result<Vec<u8>, String> {
    fs::read(path).map_err(|error| format!("the compiler has left no output: {error}"))
}

pub fn parse(bytes: &[u8]) -> Result<object::File<'_>, String> {
    object::File::parse(bytes)
        .map_err(|_| "with these flags, the compiler makes no machine code".into())
}
