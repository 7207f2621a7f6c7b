//! The files of a whole program: those that the user names, and those that they need of a database.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use binary::elf::{demangle, spells};

use super::database::Database;
use super::files::{as_argument, read};
use super::folder::BuildError;
use super::judge::Judge;
use super::{Build, Compiler, Language};
use crate::Error;
use crate::environment::FUZZ_TARGET;

pub struct Source {
    /// As the user has named it, and as a compiler gets it.
    pub name: PathBuf,
    pub path: PathBuf,
    /// The user's flags, after those of a compilation database.
    pub build: Build,
}

impl Source {
    pub fn new(name: &Path, database: &Database, build: &Build) -> Result<Self, String> {
        Language::of(name).ok_or("among several files, each has to be C, C++ or LLVM IR")?;
        let (path, mut flags) = (as_argument(name)?, database.flags_of(name));
        // A harness may leave out its checks where it does not find CBMC, or declare them its own way.
        let macros =
            [("__CPROVER", "-D__CPROVER__"), ("void __CPROVER_ass", "-DROTOR_DECLARES_CPROVER")];
        let text = text_of(&path);
        flags.extend(macros.into_iter().filter(|it| text.contains(it.0)).map(|it| it.1.into()));
        flags.extend(build.flags.iter().cloned());
        Ok(Self { name: name.into(), path, build: Build { flags, ..*build } })
    }

    pub fn flags_for_clang(&self) -> Vec<&OsString> {
        self.build.flags_for_clang(self.build.compiler == Compiler::Gcc)
    }

    /// What it defines, and what it needs.
    fn symbols(&self, judge: &Judge) -> Result<[Vec<String>; 2], Error> {
        let unit = judge.with_flags(self.flags_for_clang()).read(&self.path);
        unit.map(|unit| unit.module.symbols()).map_err(|error| error.about(&self.name))
    }
}

fn text_of(source: &Path) -> String {
    String::from_utf8_lossy(&read(source).unwrap_or_default()).into()
}

/// The files of `database` that define what the `named` ones and the `function` miss, as a linker
/// takes them from an archive.
pub fn needed(
    named: &[Source],
    function: Option<&str>,
    database: &Database,
    build: &Build,
    judge: &Judge,
) -> Result<Vec<Source>, Error> {
    let (mut defined, mut missing) = (BTreeSet::new(), BTreeSet::new());
    for source in named.iter().filter(|it| Language::of(&it.path) != Some(Language::Ir)) {
        let [own, others] = source.symbols(judge)?;
        defined.extend(own);
        missing.extend(others);
    }
    let has_start = defined.contains("main") || defined.contains(FUZZ_TARGET);
    missing.extend(function.or((!has_start).then_some("main")).map(String::from));
    let mut build = build.clone();
    // The project's own `main` must not take the place of the harness.
    build.flags.extend(has_start.then(|| "-Dmain=__rotor_other_main".into()));
    let mut candidates =
        Vec::from_iter(database.entries.iter().map(|(path, _)| (path, text_of(path), None)));
    let mut added = Vec::new();
    while let Some(name) = missing.pop_first() {
        let spelt = demangle(&name, false);
        let stem = spelt.rsplit("::").next().unwrap_or_default();
        for (path, _, symbols) in candidates.iter_mut().filter(|(_, text, _)| text.contains(stem)) {
            if defined.iter().any(|it| spells(it, &name)) {
                break;
            }
            let source = Source::new(path, database, &build)
                .map_err(|it| BuildError::from(it).about(path))?;
            let [own, others]: &mut [Vec<String>; 2] = match symbols {
                Some(known) => known,
                None => symbols.insert(match source.symbols(judge) {
                    // One that does not compile for RISC-V matters only if a run misses it.
                    Err(Error::Input { .. }) => Default::default(),
                    result => result?,
                }),
            };
            if own.iter().any(|it| spells(it, &name)) {
                defined.extend(own.drain(..));
                missing.extend(others.drain(..));
                added.push(source);
            }
        }
    }
    Ok(added)
}
