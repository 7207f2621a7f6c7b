//! The shell commands that run a driver under QEMU, with an unoptimised build and with the user's.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use super::Build;
use super::folder::{BuildError, Limits};
use super::instrument::Purpose;
use super::target::Target;
use super::unit::UnitBuild;
use crate::Error;

/// The C library's own linker script is for a chip.
const LAYOUT: &str = "echo 'SECTIONS { . = 0x10000; .text : { *(.text*) } }' > reproducer.ld";
/// The callees of other functions of the file stay undefined.
const LINKING: [&str; 7] = [
    "-O1",
    "-fno-builtin",
    "-nostartfiles",
    "-Treproducer.ld",
    "-Wl,--no-warn-rwx-segments,--no-relax,-e,_start,--unresolved-symbols=ignore-all",
    "reproducer.c",
    "build.o",
];

pub struct Recipe {
    compiling: [String; 2],
    objcopy: String,
    linking: String,
    xlen: u32,
}

impl Recipe {
    pub fn new(build: &Build, source: &Path, limits: Limits) -> Result<Self, Error> {
        let recipe = || {
            let (target, plain) = (Target::of(build, 64), build.plain());
            let here = quoted(std::env::current_dir().map_err(|error| error.to_string())?.as_ref());
            let [plain, unit] =
                [&plain, build].map(|it| UnitBuild::new(it, source, Purpose::Reference, limits));
            let (plain, unit) = (plain?, unit?);
            let compiling = |unit: &UnitBuild| {
                // Flags may have relative paths.
                let command = spelt(unit.command()?.arg("-c").arg(&unit.source));
                Ok::<_, BuildError>(format!("(cd {here} && {command} -o \"$OLDPWD/build.o\")"))
            };
            Ok(Self {
                compiling: [compiling(&plain)?, compiling(&unit)?],
                objcopy: spelt(&unit.objcopy()?),
                linking: spelt(
                    unit.gcc
                        .command()
                        .args(target.gcc_flags())
                        .args(LINKING)
                        .args(["-o", "reproducer"]),
                ),
                xlen: target.xlen,
            })
        };
        recipe().map_err(|error: BuildError| error.about(source))
    }

    /// The driver needs to get at these `statics`.
    pub fn commands(&self, statics: &[&str]) -> Vec<String> {
        let flags = String::from_iter(
            statics.iter().map(|it| format!(" --globalize-symbol={}", quoted(it.as_ref()))),
        );
        let exporting = (!statics.is_empty()).then(|| format!("{}{flags} build.o", self.objcopy));
        let running = format!("qemu-riscv{} reproducer", self.xlen);
        let steps = |compiling: &String| {
            [
                Some(compiling.clone()),
                exporting.clone(),
                Some(self.linking.clone()),
                Some(running.clone()),
            ]
        };
        [LAYOUT.into()].into_iter().chain(self.compiling.iter().flat_map(steps).flatten()).collect()
    }
}

fn spelt(command: &Command) -> String {
    Vec::from_iter([command.get_program()].into_iter().chain(command.get_args()).map(quoted))
        .join(" ")
}

fn quoted(word: &OsStr) -> String {
    shlex::try_quote(&word.to_string_lossy()).expect("an argument has no zero byte").into()
}
