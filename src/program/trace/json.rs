//! A trace as one JSON object. Values are text, since JSON's numbers do not hold 64 bits.

use riscv::{Place, Run};
use serde_json::{Map, Value, json};

use super::SourceTrace;

pub fn object(trace: &SourceTrace) -> Value {
    let inputs = trace
        .inputs()
        .iter()
        .map(|input| json!({ "name": input.name, "type": input.type_name, "value": input.value }));
    json!({
        "question": trace.verb,
        "meaning": trace.headline,
        "check": trace.failure().map(|failure| failure.check.name()),
        "step": trace.step(),
        "difference": trace.difference(),
        "inputs": inputs.collect::<Value>(),
        "runs": trace.story.runs.iter().map(run).collect::<Value>(),
    })
}

fn run(run: &Run) -> Value {
    let stack = run.stack.iter().map(|frame| {
        placed(
            &frame.place,
            json!({ "inlined": frame.is_inlined, "variables": variables(&frame.variables) }),
        )
    });
    let steps = run.events.iter().map(|event| {
        let rest = json!({
            "step": event.step,
            "depth": event.depth,
            "instruction": event.instruction,
            "changes": variables(&event.changes),
            "skipped": event.skipped,
        });
        placed(&event.place, rest)
    });
    json!({
        "function": run.function,
        "result": run.result,
        "stack": stack.collect::<Value>(),
        "steps": steps.collect::<Value>(),
    })
}

fn placed(place: &Place, mut object: Value) -> Value {
    object["address"] = json!(format!("{:#x}", place.address));
    object["function"] = json!(place.function);
    object["file"] = json!(place.source.as_ref().map(|source| source.path.to_string_lossy()));
    object["line"] = json!(place.source.as_ref().map(|source| source.line));
    object
}

fn variables(pairs: &[(String, String)]) -> Map<String, Value> {
    pairs.iter().map(|(name, value)| (name.clone(), json!(value))).collect()
}
