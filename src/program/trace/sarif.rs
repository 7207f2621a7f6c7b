//! A trace as a SARIF 2.1.0 log with a result for each failure.

use std::collections::BTreeSet;
use std::path::Path;

use riscv::{Event, Place, Run};
use serde_json::{Map, Value, json};

use super::{SourceTrace, assignments};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

pub fn log(trace: &SourceTrace) -> Value {
    let traces = || [trace].into_iter().chain(trace.other_failures());
    let rules: BTreeSet<_> = traces().map(rule).collect();
    let rules: Value = rules.into_iter().map(|id| json!({ "id": id })).collect();
    let driver = json!({ "name": "rotor", "version": env!("CARGO_PKG_VERSION"), "rules": rules });
    let run =
        json!({ "tool": { "driver": driver }, "results": traces().map(result).collect::<Value>() });
    json!({ "$schema": SCHEMA, "version": "2.1.0", "runs": [run] })
}

fn rule(trace: &SourceTrace) -> &'static str {
    trace.failure().map_or(trace.verb, |failure| failure.check.name())
}

fn result(trace: &SourceTrace) -> Value {
    let runs = &trace.story.runs;
    let inputs: Vec<_> =
        trace.inputs().iter().map(|input| (input.name.clone(), input.value.clone())).collect();
    let inputs = if inputs.is_empty() {
        String::new()
    } else {
        format!(" Inputs: {}.", assignments(&inputs))
    };
    let last = runs.first().and_then(|run| run.events.last());
    let place = trace.failure().map(|failure| &failure.place).or(last.map(|event| &event.place));
    json!({
        "ruleId": rule(trace),
        // Whoever asks for an input is glad to get one.
        "level": if trace.verb == "find-input" { "note" } else { "error" },
        "message": message(&(trace.summary() + &inputs)),
        "locations": place.into_iter().map(location).collect::<Value>(),
        "stacks": runs.iter().enumerate().map(stack).collect::<Value>(),
        "codeFlows": [{ "threadFlows": runs.iter().map(flow).collect::<Value>() }],
    })
}

/// The stacks of a result must differ, so each says whose it is.
fn stack((position, run): (usize, &Run)) -> Value {
    let frames = run.stack.iter().map(|frame| json!({ "location": location(&frame.place) }));
    let title = format!("Run {}: {}", position + 1, run.function);
    json!({ "message": message(&title), "frames": frames.collect::<Value>() })
}

fn flow(run: &Run) -> Value {
    let locations: Value = run.events.iter().map(flow_location).collect();
    json!({ "message": message(&run.function), "locations": locations })
}

fn flow_location(event: &Event) -> Value {
    let state: Map<_, _> =
        event.changes.iter().map(|(name, value)| (name.clone(), message(value))).collect();
    let mut location = location(&event.place);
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

fn location(place: &Place) -> Value {
    let mut physical = json!({ "address": { "absoluteAddress": place.address } });
    if let Some(source) = &place.source {
        physical["artifactLocation"] = json!({ "uri": uri(&source.path) });
        physical["region"] = json!({ "startLine": source.line });
    }
    let logical = place.function.iter().map(|name| json!({ "name": name, "kind": "function" }));
    json!({ "physicalLocation": physical, "logicalLocations": logical.collect::<Value>() })
}

/// In a message, braces stand for arguments and brackets for links, unless they are escaped.
fn message(text: &str) -> Value {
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
