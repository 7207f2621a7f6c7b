//! Runs BTOR2 and AIGER model checkers over HWMCC models, checks their answers and compares them.
//!
//! This crate is internal to rotor. It is not published and has no library interface; only its
//! results format is stable. It runs on Unix.

mod aigsim;
mod btorsim;
mod cluster;
mod compare;
mod console;
mod corpus;
mod evidence;
mod machine;
mod manifest;
mod measure;
mod process;
mod report;
mod results;
mod run;
mod selection;
mod time_limit;
mod tool;
mod usage;
mod verdict;

use std::process::ExitCode;

use clap::Parser;

use crate::console::note;

/// Runs BTOR2 and AIGER model checkers over HWMCC models, checks their answers and compares them.
#[derive(Parser)]
#[command(version, after_help = EXIT_CODES)]
enum Command {
    /// Run tools over a corpus, or resume such a run
    Run(Box<run::Options>),
    /// Compare the tools in one or more results files
    Compare(compare::Options),
    /// Measure one instance on a node of a cluster
    #[command(hide = true)]
    Task { assignment: String },
}

const EXIT_CODES: &str =
    "Exit: 0 passed; 1 wrong verdict, refused evidence or failed gate; 2 error; 130 interrupted.";
const EXIT_FAILED: u8 = 1;
const EXIT_ERROR: u8 = 2;
/// What a shell reports for a command that Ctrl-C has killed.
const EXIT_INTERRUPTED: u8 = 130;

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Run(options) => run::run(&options),
        Command::Compare(options) => compare::compare(&options),
        Command::Task { assignment } => cluster::serve(&assignment),
    };
    match outcome {
        Ok(failures) if failures.is_empty() => ExitCode::SUCCESS,
        Ok(failures) => {
            failures.iter().for_each(|failure| note(format_args!("failed: {failure}")));
            ExitCode::from(EXIT_FAILED)
        }
        Err(error) if error.is::<process::Interrupted>() => {
            note(error);
            ExitCode::from(EXIT_INTERRUPTED)
        }
        Err(error) => {
            note(format_args!("error: {error:#}"));
            ExitCode::from(EXIT_ERROR)
        }
    }
}
