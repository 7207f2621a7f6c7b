//! Finds the compilers and the headers.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::files::write;
use super::folder::{BuildError, BuildFolder};

const GCC_NAMES: [&str; 3] = ["riscv64-unknown-elf-gcc", "riscv64-elf-gcc", "riscv-none-elf-gcc"];
/// The versions of clang that are looked for by number.
const CLANG_VERSIONS: std::ops::Range<u32> = 14..30;
const PICOLIBC: &str = "picolibc.specs";
/// libc++ needs more of the C library than ISO has. `delete` is to say what size it expects.
#[rustfmt::skip]
const CPLUSPLUS: [&str; 6] = [
    "-std=gnu++17", "-D_GNU_SOURCE", "-fsized-deallocation", "-fno-exceptions", "-fno-rtti",
    "-fno-threadsafe-statics",
];

/// These come before the headers of libc++ that have their names.
const LIBCXX_HEADERS: [(&str, &str); 3] = [
    ("__config_site", include_str!("include/c++/__config_site")),
    ("__assert", include_str!("include/c++/__assert")),
    ("__algorithm/sort.h", include_str!("include/c++/__algorithm/sort.h")),
];

/// A compiler, with the flags that make it build against picolibc.
#[derive(Clone)]
pub struct Tool {
    path: PathBuf,
    flags: Vec<OsString>,
}

impl Tool {
    pub fn gcc(folder: &BuildFolder) -> Result<Self, BuildError> {
        let path = GCC_NAMES.into_iter().find_map(|name| which::which(name).ok());
        let path = path.ok_or_else(|| missing(GCC_NAMES[0], "gcc-riscv64-unknown-elf"))?;
        let specs = folder
            .run(Command::new(&path).arg(format!("-print-file-name={PICOLIBC}")), "gcc fails")?;
        if specs.trim() == PICOLIBC {
            return Err(missing("picolibc", "picolibc-riscv64-unknown-elf"));
        }
        Ok(Self { path, flags: vec![format!("--specs={PICOLIBC}").into()] })
    }

    /// It gets the headers that `gcc` has of picolibc.
    pub fn clang(gcc: &Self, folder: &BuildFolder) -> Result<Self, BuildError> {
        let path = clangs().next().ok_or_else(|| missing("clang", "clang"))?;
        let rule = folder.run(
            gcc.command().args(["-M", "-include", "picolibc.h", "-x", "c", "-"]),
            "gcc fails",
        )?;
        let header = rule.split_whitespace().find(|word| word.ends_with("picolibc.h"));
        let headers = header.and_then(|header| Path::new(header).parent());
        let headers = headers.ok_or("gcc does not say where picolibc's headers are")?;
        let flags = [
            "-fno-pic",
            "-mno-relax",
            "-Qunused-arguments",
            "-fno-crash-diagnostics",
            "-nostdlibinc",
            "-idirafter",
        ];
        Ok(Self {
            path,
            flags: flags.map(OsString::from).into_iter().chain([headers.into()]).collect(),
        })
    }

    /// This clang, and then the others that are installed.
    pub fn versions(&self) -> impl Iterator<Item = Self> {
        clangs().map(|path| Self { path, ..self.clone() })
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.args(&self.flags);
        command
    }

    /// The same for C++, with the headers of libc++ if they are installed.
    pub fn cplusplus(&self, folder: &BuildFolder) -> Result<Command, BuildError> {
        let (mut command, own) = (self.bare_command(), folder.path().join("c++"));
        let beside = |clang: PathBuf| {
            Some(clang.canonicalize().ok()?.parent()?.parent()?.join("include/c++/v1"))
        };
        if let Some(headers) = clangs().filter_map(beside).find(|headers| headers.is_dir()) {
            LIBCXX_HEADERS.iter().try_for_each(|(name, text)| write(&own.join(name), text))?;
            // They have to come before those of C, which they wrap.
            command.arg("-I").arg(own).arg("-I").arg(headers);
        }
        command.args(&self.flags).args(CPLUSPLUS);
        Ok(command)
    }

    /// Without picolibc.
    pub fn bare_command(&self) -> Command {
        Command::new(&self.path)
    }
}

fn clangs() -> impl Iterator<Item = PathBuf> {
    let numbered = CLANG_VERSIONS.rev().map(|version| format!("clang-{version}"));
    ["clang".into()].into_iter().chain(numbered).filter_map(|name| which::which(name).ok())
}

fn missing(what: &str, package: &str) -> BuildError {
    format!("compiling it needs {what}; on Debian or Ubuntu, install the package {package}").into()
}
