//! A variant of a C file that takes the addresses of some of its static functions, so that the
//! optimiser can assume nothing of their callers.

use std::path::{Path, PathBuf};

use super::files::{as_argument, write};
use super::folder::{BuildFolder, Limits};
use super::{Build, Language};

pub struct EscapingSource<'a> {
    /// Its flags include the user's file.
    pub build: Build,
    pub source: PathBuf,
    _folder: BuildFolder<'a>,
}

impl<'a> EscapingSource<'a> {
    /// `None` for C++, whose symbols do not spell its functions.
    pub fn new(
        build: &Build,
        source: &Path,
        functions: &[&str],
        limits: Limits<'a>,
    ) -> Option<Self> {
        Language::of(source).filter(|&it| it == Language::C)?;
        let (folder, mut build) = (BuildFolder::new(limits).ok()?, build.clone());
        build.flags.extend(["-include".into(), as_argument(source).ok()?.into()]);
        let addresses =
            String::from_iter(functions.iter().map(|it| format!("(void (*)(void)){it},")));
        let table = format!(
            "__attribute__((used)) static void (*const rotor_escaping[])(void) = {{{addresses}}};\n"
        );
        let source = folder.path().join("escaping.c");
        write(&source, table).ok()?;
        Some(Self { build, source, _folder: folder })
    }
}
