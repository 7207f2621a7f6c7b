//! `rotor reach`, `verify`, `find-input` and `equivalent`.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use rotor::{Answer, Program, Question, SourceTrace, TraceFormat};
use serde_json::{Map, Value};

use crate::conclusion::Conclusion;
use crate::evidence::{Format, Outputs};
use crate::report::{Report, Status};
use crate::verbs::Call;
use crate::watch::Watch;

/// The text shows no more inputs than this. The JSON and the trace have them all.
const MAX_SHOWN_INPUTS: usize = 24;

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

/// Adds what only a question on a program has. The JSON of every question has these keys.
pub fn describe_trace(report: &mut Report, trace: Option<&SourceTrace>) {
    report.json_only("check", Value::Null);
    report.field("differs", trace.and_then(SourceTrace::difference));
    describe_inputs(report, trace);
}

fn describe_inputs(report: &mut Report, trace: Option<&SourceTrace>) {
    let inputs = trace.map_or(&[][..], SourceTrace::inputs);
    let shown = inputs
        .iter()
        .take(MAX_SHOWN_INPUTS)
        .map(|input| format!("{} = {}", input.name, input.value));
    let rest = (inputs.len() > MAX_SHOWN_INPUTS)
        .then(|| format!("and {} more", inputs.len() - MAX_SHOWN_INPUTS));
    report.lines("inputs", shown.chain(rest));
    let by_name: Map<_, _> =
        inputs.iter().map(|input| (input.name.clone(), input.value.clone().into())).collect();
    report.json_only("inputs", trace.map(|_| by_name));
}
