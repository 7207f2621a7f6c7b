//! A JSON compilation database, as CMake, Meson and Bear write it: each source with its flags.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use engine::{Monitor, Options};
use serde::Deserialize;

use super::files::as_argument;
use super::folder::{BuildError, Limits};
use super::instrument::Purpose;
use super::unit::UnitBuild;
use super::{Build, Compiler, Language};
use crate::Error;

/// The flags whose value is a file or a folder, which is relative to where the command has run.
const WITH_PATH: [&str; 6] = ["-I", "-include", "-imacros", "-isystem", "-iquote", "-idirafter"];

/// The flags that would leave no code in the object file, or have the compiler write other files.
const UNWANTED: [&str; 6] =
    ["-flto", "-fdump-", "-fprofile-", "-ftest-coverage", "-fstack-usage", "-fcallgraph-info"];

/// A source file, with how it is compiled.
#[derive(Clone, Debug)]
pub struct Unit {
    /// The file.
    pub source: PathBuf,
    /// Its compiler and all its flags.
    pub build: Build,
}

#[derive(Deserialize)]
struct Command {
    directory: PathBuf,
    file: PathBuf,
    #[serde(default)]
    arguments: Vec<String>,
    #[serde(default)]
    command: String,
}

#[derive(Default)]
pub struct Database {
    /// Its sources of C and C++ that exist, with the flags that say what they mean.
    pub entries: Vec<(PathBuf, Vec<OsString>)>,
    /// Its first `-march=` for RISC-V, and the `-mabi=` beside that.
    pub target: Vec<OsString>,
    /// For each entry, its compiler with the flags that say what code to make.
    code: Vec<Build>,
}

impl Unit {
    /// Those of a compilation database, with `build` on top of each, or else just `file`.
    pub fn all(file: &Path, build: &Build) -> Result<Vec<Self>, Error> {
        if !Database::is_named(file) {
            return Ok(vec![Self { source: file.into(), build: build.clone() }]);
        }
        let mut database = Database::default();
        database.add(file).map_err(|cause| BuildError::from(cause).about(file))?;
        let unit = |((source, meaning), code): ((PathBuf, Vec<OsString>), Build)| {
            let compiler =
                if build.compiler == Compiler::Auto { code.compiler } else { build.compiler };
            Self {
                source,
                build: Build {
                    compiler,
                    flags: [meaning, code.flags, build.flags.clone()].concat(),
                },
            }
        };
        Ok(database.entries.into_iter().zip(database.code).map(unit).collect())
    }

    /// Its text with all headers and macros, the compiler's version among them.
    pub fn preprocessed(&self, options: &Options, monitor: &Monitor) -> Result<String, Error> {
        let text = UnitBuild::new(
            &self.build,
            &self.source,
            Purpose::Reference,
            Limits { options, monitor },
        )
        .and_then(|unit| {
            unit.folder
                .run(unit.command()?.args(["-E", "-dD"]).arg(&unit.source), "it does not compile")
        });
        text.map_err(|error| error.about(&self.source))
    }
}

impl Database {
    pub fn is_named(path: &Path) -> bool {
        path.extension().is_some_and(|it| it.eq_ignore_ascii_case("json"))
    }

    pub fn add(&mut self, path: &Path) -> Result<(), String> {
        let text =
            std::fs::read_to_string(as_argument(path)?).map_err(|error| error.to_string())?;
        let commands: Vec<Command> = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| format!("it is no compilation database: {error}"))?;
        for Command { directory, file, mut arguments, command } in commands {
            if arguments.is_empty() {
                arguments = shlex::split(&command).ok_or_else(|| {
                    format!("the command for {} has an open quote", file.display())
                })?;
            }
            let directory = path.with_file_name(directory);
            let arguments = arguments.iter().map(|it| expanded(it, &directory));
            let arguments = arguments.collect::<Result<Vec<_>, _>>()?.concat();
            if self.target.is_empty() && arguments.iter().any(|it| it.starts_with("-march=rv")) {
                let is_target =
                    |it: &&String| it.starts_with("-march=") || it.starts_with("-mabi=");
                self.target = arguments.iter().filter(is_target).map(OsString::from).collect();
            }
            let source =
                directory.join(file).canonicalize().ok().filter(|it| Language::of(it).is_some());
            self.code.extend(source.is_some().then(|| for_code(&arguments)));
            self.entries.extend(source.map(|source| (source, meaningful(arguments, &directory))));
        }
        match self.entries.is_empty() {
            true => Err("it lists no file of C or C++ that exists".into()),
            false => Ok(()),
        }
    }

    /// The flags of `source`. One that is not listed gets those of the nearest that is, and its folder.
    pub fn flags_of(&self, source: &Path) -> Vec<OsString> {
        let source = source.canonicalize().unwrap_or_default();
        let shared = |other: &Path| other.iter().zip(&source).take_while(|(a, b)| a == b).count();
        let alike = self
            .entries
            .iter()
            .rev()
            .filter(|(other, _)| Language::of(other) == Language::of(&source));
        let Some((nearest, flags)) = alike.max_by_key(|(other, _)| shared(other)) else {
            return Vec::new();
        };
        let folder =
            nearest.parent().filter(|_| *nearest != source).map(|it| ["-I".into(), it.into()]);
        flags.iter().cloned().chain(folder.into_iter().flatten()).collect()
    }
}

/// An argument, or for `@FILE` those in that response file.
fn expanded(argument: &str, directory: &Path) -> Result<Vec<String>, String> {
    let Some(file) = argument.strip_prefix('@') else { return Ok(vec![argument.into()]) };
    let text = std::fs::read_to_string(directory.join(file))
        .map_err(|error| format!("{file}: {error}"))?;
    let text = text.trim_start_matches('\u{feff}').replace('\r', " ");
    shlex::split(&text).ok_or_else(|| format!("{file} has an open quote"))
}

/// The compiler of a command, and its flags for the optimiser and, if it is for RISC-V, the machine.
fn for_code(arguments: &[String]) -> Build {
    let driver = arguments.iter().take_while(|it| !it.starts_with('-')).last();
    let is_driver = |name| {
        driver
            .and_then(|it| Path::new(it).file_name()?.to_str())
            .is_some_and(|it| it.contains(name))
    };
    let is_riscv = is_driver("riscv") || arguments.iter().any(|it| it.starts_with("-march=rv"));
    let is_kept = |flag: &&String| {
        let starts = |stems: &[&str]| stems.iter().any(|it| flag.starts_with(it));
        starts(&["-O", "-f", "--param="]) && !starts(&UNWANTED)
            || is_riscv && starts(&["-m"]) && *flag != "-mllvm"
    };
    let compiler = if is_driver("clang") { Compiler::Clang } else { Compiler::Gcc };
    Build { compiler, flags: arguments.iter().filter(is_kept).map(OsString::from).collect() }
}

/// Those `arguments` that change what a source means, with paths that hold from anywhere.
fn meaningful(arguments: Vec<String>, directory: &Path) -> Vec<OsString> {
    let build =
        Build { flags: arguments.into_iter().map(OsString::from).collect(), ..Build::default() };
    let (mut kept, mut flags) =
        (build.flags_for_clang(true).into_iter().filter_map(|it| it.to_str()), Vec::new());
    while let Some(flag) = kept.next() {
        match WITH_PATH.iter().find_map(|stem| Some((stem, flag.strip_prefix(stem)?))) {
            Some((stem, value)) => {
                let value = if value.is_empty() { kept.next().unwrap_or_default() } else { value };
                flags.extend([stem.into(), directory.join(value).into()]);
            }
            // It would have the preprocessor write the project's files of dependencies.
            None if flag.starts_with("-Wp,") && flag.contains(",-M") => {}
            None => flags.push(flag.into()),
        }
    }
    flags
}
