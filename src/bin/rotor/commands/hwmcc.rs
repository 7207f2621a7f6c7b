//! The calling convention of the Hardware Model Checking Competition.

use std::path::PathBuf;

use anyhow::Result;
use rotor::{Answer, Design, Options, ReadOptions, Verdict};

use crate::flags::Scope;
use crate::output::{EXIT_STATUS, Format, Outputs, Status, console, promised_format};
use crate::watch::{Stopped, Watch};

/// Answer `sat` or `unsat` with evidence, as an entrant of HWMCC does
#[derive(clap::Args)]
#[command(after_help = EXIT_STATUS)]
pub struct Hwmcc {
    /// The model in BTOR2 or AIGER
    model: PathBuf,
    /// Where to write the witness of `sat`
    sat_file: Option<PathBuf>,
    /// Where to write the certificate of `unsat`
    unsat_file: Option<PathBuf>,
    #[command(flatten)]
    scope: Scope,
}

impl Hwmcc {
    pub fn run(self) -> Result<Status> {
        let Self { model, sat_file, unsat_file, scope } = self;
        let certificate = Format::Certificate(unsat_file.as_deref().and_then(promised_format));
        let asked = [(Format::Witness, &sat_file), (certificate, &unsat_file)];
        let outputs = Outputs::new(&asked, std::slice::from_ref(&model), false)?;
        let options = Options { certificate: unsat_file.is_some(), ..scope.options() };
        let watch = Watch::new(&options)?;
        let mut reading = ReadOptions::default();
        reading.memory_limit = options.memory_limit;
        let read = watch.read("reading the model", move || Ok(Design::read(&[model], &reading)?));
        let answer =
            read.and_then(|it| watch.run("solving", move |monitor| it.solve(&options, monitor)));
        let answer = Stopped::recover(answer, |reason| Answer::unknown("auto", reason))?;

        let verdict = answer.verdict;
        console::warn(answer.warnings.iter().chain(&answer.reason));
        watch.run("writing the evidence", move |_| outputs.write(&answer, None))?;
        let line = match verdict {
            Verdict::Reachable => "sat",
            Verdict::Proved => "unsat",
            Verdict::Unreachable | Verdict::Unknown => "unknown",
        };
        console::to_stdout(|out| writeln!(out, "{line}")).map(|()| verdict.into())
    }
}
