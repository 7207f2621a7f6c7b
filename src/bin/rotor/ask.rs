//! `rotor reach`, `verify`, `find-input` and `equivalent`.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use rotor::{Answer, Program, Question, TraceFormat};

use crate::conclusion::Conclusion;
use crate::evidence::{Format, Outputs};
use crate::report::Status;
use crate::verbs::Call;
use crate::watch::Watch;

/// Asks the first of `files` the question that `pose` makes once they are all read.
pub fn run(
    call: &Call,
    files: &[&PathBuf],
    start: Instant,
    pose: impl FnOnce(&[Program]) -> Question,
) -> Result<Status> {
    let (search, options) = (&call.search, call.search.options(start));
    let more =
        [(Format::Obligation, &call.emit_btor2), (Format::Trace(call.trace_format), &call.trace)];
    let outputs = Outputs::new(search, &more, files)?;
    let watch = Watch::new(start, &options)?;

    let paths: Vec<PathBuf> = files.iter().copied().cloned().collect();
    let read = move || Ok(paths.iter().map(Program::read).collect::<Result<Vec<_>, _>>()?);
    let mut asked = None;
    let answer = watch.run("reading the program", read).and_then(|programs| {
        let mut question = pose(&programs);
        question.assumptions = call.assume.clone();
        question.initial_data = call.initial_data;
        question.layer = call.layer;
        question.usable_pointers = call.trace_format == TraceFormat::Gdb;
        asked = Some(question.clone());
        watch.run_with_grace("solving", move |monitor| {
            Ok(programs[0].ask(&question, &options, monitor)?)
        })
    });
    let meaning = |answer: &Answer| {
        asked.as_ref().map_or("the question is still open".into(), |asked| asked.meaning(answer))
    };
    Conclusion { search, watch, outputs, start }.present(answer, meaning)
}
