//! The files that go into a compiler and come out of it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use object::{Object, ObjectSymbol};

/// A compiler would wait for a pipe, and takes a name with a dash in front for a flag.
pub fn as_argument(source: &Path) -> Result<PathBuf, String> {
    if !fs::metadata(source).map_err(|error| error.to_string())?.is_file() {
        return Err("it is not a regular file".into());
    }
    Ok(Path::new(if source.starts_with("/") { "" } else { "." }).join(source))
}

pub fn write(path: &Path, text: impl AsRef<[u8]>) -> Result<(), String> {
    let written =
        path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, text));
    written.map_err(|error| format!("cannot write {}: {error}", path.display()))
}

pub fn read(path: &Path) -> Result<Vec<u8>, String> {
    fs::read(path).map_err(|error| format!("the compiler has left no output: {error}"))
}

pub fn parse(bytes: &[u8]) -> Result<object::File<'_>, String> {
    object::File::parse(bytes)
        .map_err(|_| "with these flags, the compiler makes no machine code".into())
}

/// Whether a script can spell `name`.
pub fn is_plain(name: &str) -> bool {
    !name.is_empty() && name.chars().all(is_plain_char)
}

pub fn is_plain_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || "._$".contains(c)
}

/// The symbols that `objects` leave undefined, the weak ones among them if `with_weak`.
pub fn undefined(objects: &[PathBuf], with_weak: bool) -> Result<BTreeSet<String>, String> {
    names(objects, |it| it.is_undefined() && (with_weak || !it.is_weak()))
}

/// The symbols that `objects` define for each other.
pub fn defined(objects: &[PathBuf]) -> Result<BTreeSet<String>, String> {
    names(objects, |it| it.is_global() && !it.is_undefined())
}

fn names(
    objects: &[PathBuf],
    is_meant: impl Fn(&object::Symbol) -> bool,
) -> Result<BTreeSet<String>, String> {
    let mut names = BTreeSet::new();
    for path in objects {
        let bytes = read(path)?;
        let file = parse(&bytes)?;
        let meant = file.symbols().filter(&is_meant).filter_map(|it| it.name().ok());
        names.extend(meant.filter(|it| is_plain(it)).map(String::from));
    }
    Ok(names)
}
