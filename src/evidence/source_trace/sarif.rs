//! Traces in SARIF 2.1.0, with a result for each failure.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;

use riscv::{Event, Place, Run};
use serde_json::{Map, Value, json};

use super::{SourceTrace, assignments};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// Writes a log of one `run`.
pub fn write(run: &Value, mut out: impl Write) -> io::Result<()> {
    writeln!(out, "{:#}", json!({ "$schema": SCHEMA, "version": "2.1.0", "runs": [run] }))
}

/// The run that has found `trace`, and the other failures that come with it.
pub fn of_trace(trace: &SourceTrace) -> Value {
    let traces = Vec::from_iter([trace].into_iter().chain(trace.other_failures()));
    of_results(&traces, json!({ "executionSuccessful": true }))
}

pub fn of_results(traces: &[&SourceTrace], invocation: Value) -> Value {
    let results: Value = traces.iter().copied().map(result).collect();
    json!({ "tool": tool(traces), "invocations": [invocation], "results": results })
}

pub fn tool(traces: &[&SourceTrace]) -> Value {
    let rules: BTreeSet<_> = traces.iter().copied().map(rule).collect();
    let rules: Value = rules.into_iter().map(|id| json!({ "id": id })).collect();
    json!({ "driver": { "name": "rotor", "version": env!("CARGO_PKG_VERSION"), "rules": rules } })
}

fn rule(trace: &SourceTrace) -> &'static str {
    trace.failure().map_or(trace.verb, |failure| failure.check.name())
}

fn result(trace: &SourceTrace) -> Value {
    let runs = &trace.lifted.runs;
    let inputs: Vec<_> =
        trace.inputs().iter().map(|input| (input.name.clone(), input.value.clone())).collect();
    let inputs = if inputs.is_empty() {
        String::new()
    } else {
        format!(" Inputs: {}.", assignments(&inputs))
    };
    json!({
        "ruleId": rule(trace),
        // Whoever asks for an input is glad to get one.
        "level": if trace.verb == "find-input" { "note" } else { "error" },
        "message": message(&(trace.summary() + &inputs)),
        "locations": result_location(trace).into_iter().collect::<Value>(),
        "stacks": runs.iter().enumerate().map(stack).collect::<Value>(),
        "codeFlows": [{ "threadFlows": runs.iter().map(flow).collect::<Value>() }],
    })
}

/// Where the run stops. If that has no line, as in a library, the innermost call that has one.
fn result_location(trace: &SourceTrace) -> Option<Value> {
    let run = trace.lifted.runs.first()?;
    let last = run.events.last().map(|event| &event.place);
    let stop = trace.failure().map(|failure| &failure.place).or(last)?;
    let mut places = [stop].into_iter().chain(run.stack.iter().map(|frame| &frame.place));
    Some(location(run, places.find(|place| place.source.is_some()).unwrap_or(stop)))
}

/// The stacks of a result must differ, so each says whose it is.
fn stack((position, run): (usize, &Run)) -> Value {
    let frames = run.stack.iter().map(|frame| json!({ "location": location(run, &frame.place) }));
    let title = format!("Run {}: {}", position + 1, run.function);
    json!({ "message": message(&title), "frames": frames.collect::<Value>() })
}

fn flow(run: &Run) -> Value {
    let locations: Value = run.events.iter().map(|event| flow_location(run, event)).collect();
    json!({ "message": message(&run.function), "locations": locations })
}

fn flow_location(run: &Run, event: &Event) -> Value {
    let state: Map<_, _> =
        event.changes.iter().map(|(name, value)| (name.clone(), message(value))).collect();
    let mut location = location(run, &event.place);
    let changes =
        if state.is_empty() { String::new() } else { format!(": {}", assignments(&event.changes)) };
    location["message"] = message(&format!("Step {}{changes}", event.step));
    json!({
        "location": location,
        "nestingLevel": event.depth,
        "executionOrder": event.step,
        "state": state,
    })
}

/// Code scanning refuses a location without a file, so a place without a line is in the program's.
fn location(run: &Run, place: &Place) -> Value {
    let path = place.source.as_ref().map_or(Path::new(&run.file), |source| &source.path);
    let mut physical = json!({
        "artifactLocation": { "uri": uri(path) },
        "address": { "absoluteAddress": place.address },
    });
    if let Some(source) = &place.source {
        physical["region"] = json!({ "startLine": source.line });
    }
    let logical = place.function.iter().map(|name| json!({ "name": name, "kind": "function" }));
    json!({ "physicalLocation": physical, "logicalLocations": logical.collect::<Value>() })
}

/// In a message, braces stand for arguments and brackets for links, unless they are escaped.
pub fn message(text: &str) -> Value {
    let unbraced = text.replace('{', "{{").replace('}', "}}");
    json!({ "text": unbraced.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]") })
}

/// Relative to the working directory where it can be, which is what code review tools want.
fn uri(path: &Path) -> String {
    let path =
        std::env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok()).unwrap_or(path);
    let escape = |byte: u8| match byte {
        b'/' | b'.' | b'-' | b'_' | b'~' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    let escaped: String = path.to_string_lossy().bytes().map(escape).collect();
    if path.has_root() { format!("file://{escaped}") } else { escaped }
}
