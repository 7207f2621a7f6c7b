//! The part of a report that only a question on a program has.

use rotor::{Difference, Explanation, Failure, Input, InputByte, Place, SourceTrace};
use serde_json::{Map, Value, json};

use crate::report::Report;

/// The text shows no more inputs or frames than this. The JSON and the trace have them all.
const MAX_SHOWN: usize = 24;
/// An input of a whole program from here up is most often a pattern of bits, so it gets both forms.
const HEXADECIMAL_FROM: u64 = 0x1_0000;

/// The JSON of every question has `check`, `difference`, `differs` and `inputs`.
pub fn describe_trace(report: &mut Report, trace: Option<&SourceTrace>) {
    let failure = trace.and_then(SourceTrace::failure);
    report.field("check", failure.map(|failure| failure.check.name()));
    let kind = trace.and_then(SourceTrace::difference_kind).map(Difference::name);
    report.lines("differ in", kind);
    report.json_only("difference", kind);
    report.field("differs", trace.and_then(SourceTrace::difference));
    if let Some(failure) = failure {
        report.lines("place", [position(&failure.place)]);
        let frames = failure.backtrace.iter().enumerate();
        report.lines(
            "backtrace",
            abridged(frames.map(|(depth, place)| format!("#{depth} {}", position(place)))),
        );
    }
    report.lines("inputs", abridged(trace.into_iter().flat_map(assignments)));
    report.json_only("inputs", trace.map(inputs));
    let Some((trace, failure)) = trace.zip(failure) else { return };
    if failure.needs_uninitialised_memory {
        report.lines("note", ["the failure also depends on memory that the program has not set"]);
    }
    for (key, value) in failure_keys(failure) {
        report.json_only(&key, value);
    }
    describe_failures(report, trace);
    if let Some(explanation) = trace.explanation() {
        explanation_lines(report, explanation);
        explanation_keys(report, explanation);
    }
}

fn describe_failures(report: &mut Report, first: &SourceTrace) {
    let all = || {
        [first]
            .into_iter()
            .chain(first.other_failures())
            .filter_map(|trace| Some((trace, trace.failure()?)))
    };
    for (trace, failure) in all().skip(1) {
        let heading =
            format!("{} in {}: {}", failure.check.name(), position(&failure.place), failure.cause);
        let inputs = abridged(assignments(trace)).into_iter().map(|line| format!("  {line}"));
        report.lines("also", [heading].into_iter().chain(inputs));
    }
    let object = |(trace, failure): (&SourceTrace, &Failure)| {
        let mut object = failure_keys(failure);
        object.extend([
            ("step".into(), trace.step().into()),
            ("inputs".into(), inputs(trace).into()),
        ]);
        Value::Object(object)
    };
    report.json_only("failures", all().map(object).collect::<Value>());
}

fn failure_keys(failure: &Failure) -> Map<String, Value> {
    let place = |place: &Place| {
        json!({
            "address": format!("{:#x}", place.address),
            "function": place.function,
            "file": place.source.as_ref().map(|source| source.path.to_string_lossy()),
            "line": place.source.as_ref().map(|source| source.line),
        })
    };
    let keys = [
        ("check", failure.check.name().into()),
        ("cause", failure.cause.clone().into()),
        ("place", place(&failure.place)),
        ("backtrace", failure.backtrace.iter().map(place).collect()),
        ("uninitialised", failure.needs_uninitialised_memory.into()),
    ];
    keys.into_iter().map(|(key, value)| (key.into(), value)).collect()
}

fn explanation_lines(report: &mut Report, explanation: &Explanation) {
    let Explanation { responsible, change, is_minimal, .. } = explanation;
    let shown = |byte: &InputByte| format!("{} = {}", byte.name, character(byte.value));
    report.lines(
        "because",
        match responsible.as_deref() {
            None => vec!["the input alone is not known to force the failure".into()],
            Some([]) => vec!["every input fails this way".into()],
            Some(bytes) => bytes.iter().map(shown).collect(),
        },
    );
    report.lines(
        "change",
        match change.as_deref() {
            None => vec!["no input of this length was found that ends without a failure".into()],
            Some([]) => vec!["none: the same input can also end without a failure".into()],
            Some(bytes) => bytes
                .iter()
                .map(|(byte, new)| format!("{} to {}", shown(byte), character(*new)))
                .collect(),
        },
    );
    report.lines(
        "note",
        (!is_minimal).then_some("a search was left open, so these may not be the fewest bytes"),
    );
}

fn explanation_keys(report: &mut Report, explanation: &Explanation) {
    let Explanation { responsible, change, is_minimal, .. } = explanation;
    let object =
        |byte: &InputByte| json!({ "offset": byte.offset, "name": byte.name, "value": byte.value });
    let changed = |(byte, new): &(InputByte, u8)| {
        let mut object = object(byte);
        object["to"] = json!(new);
        object
    };
    report.json_only(
        "responsible",
        responsible.as_ref().map(|bytes| bytes.iter().map(object).collect::<Value>()),
    );
    report.json_only(
        "change",
        change.as_ref().map(|bytes| bytes.iter().map(changed).collect::<Value>()),
    );
    report.json_only("minimal", *is_minimal);
}

fn character(byte: u8) -> String {
    if byte.is_ascii_graphic() {
        format!("{byte:#04x} '{}'", char::from(byte))
    } else {
        format!("{byte:#04x}")
    }
}

fn position(place: &Place) -> String {
    match (&place.function, &place.source) {
        (Some(function), Some(source)) => format!("{function} ({source})"),
        _ => place.to_string(),
    }
}

fn inputs(trace: &SourceTrace) -> Map<String, Value> {
    trace.inputs().iter().map(|input| (input.name.clone(), input.value.clone().into())).collect()
}

pub fn assignments(trace: &SourceTrace) -> impl Iterator<Item = String> {
    trace.inputs().iter().map(|Input { name, value, .. }| match value.parse::<u64>() {
        Ok(number @ HEXADECIMAL_FROM..) if trace.failure().is_some() => {
            format!("{name} = {number:#X} ({value})")
        }
        _ => format!("{name} = {value}"),
    })
}

pub fn abridged(lines: impl Iterator<Item = String>) -> Vec<String> {
    let mut lines: Vec<_> = lines.collect();
    let rest = lines.split_off(lines.len().min(MAX_SHOWN)).len();
    lines.extend((rest > 0).then(|| format!("and {rest} more")));
    lines
}
