//! Finds the compilers, and knows their flags.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::folder::{BuildError, BuildFolder};
use crate::environment::SHADOW_OFFSET;

const GCC_NAMES: [&str; 3] = ["riscv64-unknown-elf-gcc", "riscv64-elf-gcc", "riscv-none-elf-gcc"];
/// The versions of clang that are looked for by number.
const CLANG_VERSIONS: std::ops::Range<u32> = 14..30;
const PICOLIBC: &str = "picolibc.specs";

/// A compiler, with the flags that make it build against picolibc.
#[derive(Clone)]
pub struct Tool {
    path: PathBuf,
    flags: Vec<OsString>,
    is_clang: bool,
}

impl Tool {
    pub fn gcc(folder: &BuildFolder) -> Result<Self, BuildError> {
        let path = find(GCC_NAMES.map(String::from));
        let path = path.ok_or_else(|| missing(GCC_NAMES[0], "gcc-riscv64-unknown-elf"))?;
        let specs = folder
            .run(Command::new(&path).arg(format!("-print-file-name={PICOLIBC}")), "gcc fails")?;
        if specs.trim() == PICOLIBC {
            return Err(missing("picolibc", "picolibc-riscv64-unknown-elf"));
        }
        Ok(Self { path, flags: vec![format!("--specs={PICOLIBC}").into()], is_clang: false })
    }

    /// clang has AddressSanitizer only for Linux, so it is told that, and given picolibc's headers.
    pub fn clang(gcc: &Self, folder: &BuildFolder) -> Result<Self, BuildError> {
        let numbered = CLANG_VERSIONS.rev().map(|version| format!("clang-{version}"));
        let path = find(["clang".into()].into_iter().chain(numbered));
        let path = path.ok_or_else(|| missing("clang", "clang"))?;
        let rule = folder.run(
            gcc.command().args(["-M", "-include", "picolibc.h", "-x", "c", "-"]),
            "gcc fails",
        )?;
        let header = rule.split_whitespace().find(|word| word.ends_with("picolibc.h"));
        let headers = header.and_then(|header| Path::new(header).parent());
        let headers = headers.ok_or("gcc does not say where picolibc's headers are")?;
        let flags = [
            "--target=riscv64-unknown-linux-gnu",
            "-U__linux__",
            "-fno-pic",
            "-gdwarf-4",
            "-Qunused-arguments",
            "-nostdlibinc",
            "-isystem",
        ];
        let flags = flags.map(OsString::from).into_iter().chain([headers.into()]).collect();
        Ok(Self { path, flags, is_clang: true })
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.args(&self.flags);
        command
    }

    /// Without picolibc.
    pub fn bare_command(&self) -> Command {
        Command::new(&self.path)
    }

    /// They mark the red zones on the stack, and call a function for each access.
    pub fn stack_flags(&self) -> Vec<String> {
        const BY_CALLS: &str = "asan-instrumentation-with-call-threshold=0";
        if self.is_clang {
            let offset = format!("asan-mapping-offset={SHADOW_OFFSET:#x}");
            let options =
                [&offset, "asan-stack=1", "asan-globals=0", "asan-use-after-scope=1", BY_CALLS];
            let options =
                options.into_iter().flat_map(|option| ["-mllvm".into(), format!("-{option}")]);
            return options
                .chain(["-Xclang", "-fsanitize-address-use-after-scope"].map(String::from))
                .collect();
        }
        let parameters = ["asan-stack=1", "asan-instrument-allocas=1", BY_CALLS];
        let flags = [
            format!("-fasan-shadow-offset={SHADOW_OFFSET:#x}"),
            "-fsanitize-address-use-after-scope".into(),
            // Or a store that nothing reads is gone before it can be checked.
            "-fno-tree-pta".into(),
            "-fno-section-anchors".into(),
        ];
        parameters
            .map(|parameter| format!("--param={parameter}"))
            .into_iter()
            .chain(flags)
            .collect()
    }

    /// They keep a static function as its source has it, so that a run can start there.
    pub fn keeping_flags(&self) -> &[&str] {
        if self.is_clang {
            &[]
        } else {
            &[
                "-fkeep-static-functions",
                "-fno-ipa-cp",
                "-fno-ipa-sra",
                "-fno-ipa-vrp",
                "-fno-ipa-bit-cp",
            ]
        }
    }
}

fn find(names: impl IntoIterator<Item = String>) -> Option<PathBuf> {
    names.into_iter().find_map(|name| which::which(name).ok())
}

fn missing(what: &str, package: &str) -> BuildError {
    format!("compiling it needs {what}; on Debian or Ubuntu, install the package {package}").into()
}
