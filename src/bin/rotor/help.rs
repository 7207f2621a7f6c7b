//! What rotor says about itself: examples, the version, completions and manual pages.

use std::path::Path;

use anyhow::{Context, Result};
use clap::{Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;
use rotor::Solver;

use crate::arguments::Arguments;
use crate::destination::Destination;
use crate::report;
use crate::status::Status;

/// Commands, each after a line that says what it does.
const EXAMPLES: &str = include_str!("examples.txt");

/// The command line, with examples in the help of each command.
pub fn command() -> Command {
    let backends = Solver::ALL.iter().filter(|solver| solver.is_built()).map(|it| it.name());
    let backends = Vec::from_iter(backends).join(", ");
    let version = format!("{}\nbackends: {backends}", env!("CARGO_PKG_VERSION"));
    let overview = ["solve", "check", "verify"].map(|name| examples(name).take(1));
    let overview = section(overview.into_iter().flatten());
    let command = Arguments::command().long_version(version).after_help(overview);
    command.mut_subcommands(|command| {
        let examples = section(examples(command.get_name()));
        let status = command.get_after_help().map(|status| format!("\n\n{status}"));
        command.after_help(examples + &status.unwrap_or_default())
    })
}

fn examples(name: &str) -> impl Iterator<Item = &'static str> {
    let is_about = move |example: &&str| words(example).nth(1) == Some(name);
    EXAMPLES.split("\n\n").filter(is_about)
}

fn words(example: &str) -> impl Iterator<Item = &str> {
    example.lines().skip(1).flat_map(str::split_whitespace)
}

fn section(examples: impl Iterator<Item = &'static str>) -> String {
    examples.flat_map(str::lines).fold("Examples:".into(), |text, line| text + "\n  " + line)
}

pub fn completions(shell: Shell) -> Result<Status> {
    // Made in memory, since the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command(), "rotor", &mut script);
    report::to_stdout(|out| out.write_all(&script)).map(|()| Status::Holds)
}

pub fn manual(folder: &Path) -> Result<Status> {
    std::fs::create_dir_all(folder)
        .with_context(|| format!("cannot create {}", folder.display()))?;
    let mut rotor = command().disable_help_subcommand(true);
    rotor.build();
    for command in [&rotor].into_iter().chain(rotor.get_subcommands()) {
        let source = concat!("rotor ", env!("CARGO_PKG_VERSION"));
        let (page, mut text) = (Man::new(command.clone()).source(source), Vec::new());
        page.render(&mut text)?;
        Destination::new(&folder.join(page.get_filename()), &[])?.write(&text)?;
    }
    Ok(Status::Holds)
}

#[cfg(test)]
mod tests {
    use super::{command, examples};

    #[test]
    fn every_command_has_examples_that_it_accepts() {
        for name in command().get_subcommands().map(|command| command.get_name()) {
            assert_ne!(examples(name).count(), 0, "{name} has no example");
            for example in examples(name) {
                let words = shlex::split(example).unwrap();
                let words = words.into_iter().take_while(|word| word != ">").map(Into::into);
                let parsed =
                    command().try_get_matches_from(crate::btormc::normalize(words.collect()));
                assert!(parsed.is_ok(), "{example}\n{}", parsed.unwrap_err());
            }
        }
    }
}
