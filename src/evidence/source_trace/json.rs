//! A trace as one JSON object. Values are text, since JSON's numbers do not hold 64 bits.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;

use super::SourceTrace;
use crate::presentation::Frame;

#[derive(Serialize)]
struct Trace<'a> {
    question: &'a str,
    meaning: &'a str,
    check: Option<&'a str>,
    step: usize,
    difference: Option<&'a str>,
    inputs: Vec<Input<'a>>,
    runs: Vec<Run<'a>>,
}

#[derive(Serialize)]
struct Input<'a> {
    name: &'a str,
    r#type: &'a str,
    value: &'a str,
}

#[derive(Serialize)]
struct Run<'a> {
    function: &'a str,
    result: &'a Option<String>,
    stack: Vec<Call<'a>>,
    steps: Vec<Step<'a>>,
}

#[derive(Serialize)]
struct Call<'a> {
    #[serde(flatten)]
    place: Frame<'a>,
    inlined: bool,
    variables: BTreeMap<String, String>,
}

#[derive(Serialize)]
struct Step<'a> {
    step: usize,
    #[serde(flatten)]
    place: Frame<'a>,
    depth: usize,
    instruction: &'a Option<String>,
    changes: BTreeMap<String, String>,
    notes: &'a [String],
    skipped: usize,
}

pub fn write(trace: &SourceTrace, out: &mut dyn Write) -> io::Result<()> {
    let inputs = trace.inputs().iter();
    let inputs = inputs.map(|it| Input { name: &it.name, r#type: &it.type_name, value: &it.value });
    let object = Trace {
        question: trace.verb,
        meaning: &trace.headline,
        check: trace.failure().map(|failure| failure.check.name()),
        step: trace.step(),
        difference: trace.difference(),
        inputs: inputs.collect(),
        runs: trace.lifted.runs.iter().map(run).collect(),
    };
    writeln!(out, "{}", serde_json::to_string_pretty(&object)?)
}

fn run(run: &riscv::Run) -> Run<'_> {
    let stack = run.stack.iter().map(|frame| Call {
        place: (&frame.place).into(),
        inlined: frame.is_inlined,
        variables: frame.variables.iter().cloned().collect(),
    });
    let steps = run.events.iter().map(|event| Step {
        step: event.step,
        place: (&event.place).into(),
        depth: event.depth,
        instruction: &event.instruction,
        changes: event.changes.iter().cloned().collect(),
        notes: &event.notes,
        skipped: event.skipped,
    });
    let (stack, steps) = (stack.collect(), steps.collect());
    Run { function: &run.function, result: &run.result, stack, steps }
}
