//! The command line of rotor.

mod arguments;
mod ask;
mod btormc;
mod certify;
mod conclusion;
mod convert;
mod destination;
mod each;
mod evidence;
mod help;
mod listing;
mod progress;
mod reading;
mod report;
mod roundtrip;
mod solve;
mod status;
mod synthesize;
mod verbs;
mod watch;

use std::time::Instant;

use clap::FromArgMatches;

use crate::arguments::{Arguments, Command};

fn main() {
    let start = Instant::now();
    let words = btormc::normalize(std::env::args_os().collect());
    let matches = help::command().try_get_matches_from(words);
    let arguments = matches.and_then(|matches| Arguments::from_arg_matches(&matches));
    let arguments = arguments.unwrap_or_else(|error| refuse(&error));
    let (json, status) = match &arguments.command {
        Command::Solve { reading, search, spread } => (
            search.common.json,
            solve::run(&reading.files, reading.options(), search, spread, start),
        ),
        Command::SolveBtor2 { file, search, spread } => {
            let files = std::slice::from_ref(file);
            (search.common.json, solve::run(files, reading::only_btor2(), search, spread, start))
        }
        Command::Convert(convert) => (false, convert::run(convert)),
        Command::Btormc(arguments) => (false, btormc::run(arguments, start)),
        Command::Certify(certify) => (certify.common.json, certify::run(certify, start)),
        Command::Program(command) => (command.json(), command.run(start)),
        Command::Synthesize(arguments) => (arguments.json, synthesize::run(arguments, start)),
        Command::Btor2Roundtrip { file } => (false, roundtrip::run(file)),
        Command::Completions { shell } => (false, help::completions(*shell)),
        Command::Man { folder } => (false, help::manual(folder)),
    };
    // The standard output of a task is thrown away when it fails.
    let json = json && !arguments.command.is_task();
    status.unwrap_or_else(|error| report::error(&error, json)).exit()
}

fn refuse(error: &clap::Error) -> ! {
    if !error.use_stderr() || !std::env::args_os().any(|argument| argument == "--json") {
        error.exit()
    }
    // What follows the first paragraph is the usage.
    let text = error.to_string();
    let lines: Vec<_> = text.lines().map(str::trim).take_while(|line| !line.is_empty()).collect();
    let message = lines.join(" ");
    report::error(&anyhow::anyhow!("{}", message.trim_start_matches("error: ")), true).exit()
}
