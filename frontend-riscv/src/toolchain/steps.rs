//! Asks a compiler what its optimiser does.

use std::path::Path;
use std::process::Command;

use super::folder::{BuildError, Limits};
use super::instrument::Purpose;
use super::unit::UnitBuild;
use super::{Build, Compiler};

/// The optimisations that are at work in a build: gcc's flags, or the runs of clang's passes.
pub fn optimisation_steps(
    build: &Build,
    source: &Path,
    limits: Limits,
) -> Result<Vec<String>, BuildError> {
    let unit = UnitBuild::new(build, source, Purpose::Reference, limits)?;
    if build.compiler == Compiler::Clang {
        let mut command = unit.command()?;
        command.args(["-mllvm", "-opt-bisect-limit=-1", "-c", "-o"]).arg(unit.path("unit.o"));
        let [_, log] = unit.folder.printed(command.arg(&unit.source), "it does not compile")?;
        let pass = |line: &str| {
            let (_, pass) = line.strip_prefix("BISECT: running pass (")?.split_once(") ")?;
            Some(pass.to_owned())
        };
        return Ok(log.lines().filter_map(pass).collect());
    }
    let enabled = |command: &mut Command| {
        let table = unit.folder.run(command.args(["-Q", "--help=optimizers"]), "gcc fails")?;
        let rows = table.lines().filter_map(|line| line.trim().strip_suffix("[enabled]"));
        Ok::<Vec<_>, BuildError>(rows.map(|flag| flag.trim().to_owned()).collect())
    };
    let plain = enabled(&mut unit.gcc.command())?;
    let mut flags = enabled(unit.gcc.command().args(&build.flags))?;
    flags.retain(|flag| flag.starts_with("-f") && !plain.contains(flag));
    Ok(flags)
}
