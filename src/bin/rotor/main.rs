//! The command line of rotor.

mod arguments;
mod ask;
mod certify;
mod conclusion;
mod destination;
mod evidence;
mod listing;
mod progress;
mod report;
mod roundtrip;
mod solve;
mod verbs;
mod watch;

use std::time::Instant;

use clap::Parser;

use crate::arguments::{Arguments, Command};

fn main() {
    let start = Instant::now();
    let arguments = Arguments::try_parse().unwrap_or_else(|error| refuse(&error));
    let (json, status) = match &arguments.command {
        Command::SolveBtor2(solve) => (solve.search.common.json, solve::run(solve, start)),
        Command::Certify(certify) => (certify.common.json, certify::run(certify, start)),
        Command::Program(command) => (command.json(), command.run(start)),
        Command::Btor2Roundtrip { file } => (false, roundtrip::run(file)),
    };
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
