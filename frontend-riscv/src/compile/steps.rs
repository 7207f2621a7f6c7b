//! Asks a compiler what its optimiser does.

use std::path::Path;
use std::process::Command;

use super::workshop::Workshop;
use super::{Build, Compiler, tools};

/// The optimisations that are at work in a build: gcc's flags, or the runs of clang's passes.
pub fn optimisation_steps(build: &Build, source: &Path) -> Result<Vec<String>, String> {
    let workshop = Workshop::new(build, source)?;
    if build.compiler == Compiler::Clang {
        let mut command = workshop.command();
        command.args(["-mllvm", "-opt-bisect-limit=-1", "-c", "-o"]).arg(workshop.path("unit.o"));
        let [_, log] = tools::printed(command.arg(&workshop.source), "it does not compile")?;
        let pass = |line: &str| {
            let (_, pass) = line.strip_prefix("BISECT: running pass (")?.split_once(") ")?;
            Some(pass.to_owned())
        };
        return Ok(log.lines().filter_map(pass).collect());
    }
    let enabled = |command: &mut Command| {
        let table = tools::run(command.args(["-Q", "--help=optimizers"]), "gcc fails")?;
        let rows = table.lines().filter_map(|line| line.trim().strip_suffix("[enabled]"));
        Ok::<Vec<_>, String>(rows.map(|flag| flag.trim().to_owned()).collect())
    };
    let plain = enabled(&mut workshop.gcc.command())?;
    let mut flags = enabled(workshop.gcc.command().args(&build.flags))?;
    flags.retain(|flag| flag.starts_with("-f") && !plain.contains(flag));
    Ok(flags)
}
