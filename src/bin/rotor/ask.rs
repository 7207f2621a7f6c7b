//! Runs the questions on programs, whose flags are in `verbs`. This file has those about one
//! function: `rotor reach`, `verify`, `find-input`, `equivalent` and `refine`.

pub mod check;
mod describe;
pub mod table;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use rotor::{Answer, Program, Question, TraceFormat};

use crate::conclusion::{Conclusion, STILL_OPEN};
use crate::evidence::{Format, Outputs};
use crate::report::show_diagnostics;
use crate::status::Status;
use crate::verbs::{Asking, Refine};
use crate::watch::Watch;
pub use describe::describe_trace;

/// Asks the first of `files` the question that `pose` makes once they are all read.
pub fn run(
    asking: &Asking,
    initial_data: bool,
    files: &[&PathBuf],
    start: Instant,
    pose: impl FnOnce(&[Program]) -> Question,
) -> Result<Status> {
    let search = &asking.search;
    let (outputs, options) = (outputs(asking, files)?, search.options(start));
    let watch = Watch::new(start, &options)?;

    let paths: Vec<PathBuf> = files.iter().copied().cloned().collect();
    let read = move || Ok(paths.iter().map(Program::read).collect::<Result<Vec<_>, _>>()?);
    let mut asked = None;
    let answer = watch.run("reading the program", read).and_then(|programs| {
        let mut question = pose(&programs);
        question.assumptions = asking.assume.clone();
        question.initial_data = initial_data;
        question.layer = asking.layer;
        question.usable_pointers = asking.trace_format == TraceFormat::Gdb;
        asked = Some(question.clone());
        watch.run_with_grace("solving", move |monitor| {
            Ok(programs[0].ask(&question, &options, monitor)?)
        })
    });
    let meaning =
        |answer: &Answer| asked.as_ref().map_or(STILL_OPEN.into(), |asked| asked.meaning(answer));
    Conclusion { search, watch, outputs, start }.present(answer, meaning)
}

pub fn refine(refine: &Refine, start: Instant) -> Result<Status> {
    let (asking, search) = (&refine.asking, &refine.asking.search);
    ensure!(asking.trace_format != TraceFormat::Gdb, "a GDB script needs an ELF file of your own");
    let (outputs, options) = (outputs(asking, &[&refine.file])?, search.options(start));
    let watch = Watch::new(start, &options)?;
    let refinement = refine.refinement();
    let (asked, file, is_json) = (refinement.clone(), refine.file.clone(), search.common.json);
    let answer = watch.run_with_grace("solving", move |monitor| {
        asked.check(&file, &options, monitor).map_err(|error| show_diagnostics(error, is_json))
    });
    Conclusion { search, watch, outputs, start }
        .present(answer, |answer| refinement.meaning(answer))
}

fn outputs(asking: &Asking, files: &[&PathBuf]) -> Result<Outputs> {
    let trace = (Format::Trace(asking.trace_format), &asking.trace);
    Outputs::new(&asking.search, &[(Format::Obligation, &asking.emit_btor2), trace], files)
}
