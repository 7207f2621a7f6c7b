//! The part of a report that only a counterexample to a program has.

use std::collections::BTreeMap;

use rotor::presentation::Frame;
use rotor::{Difference, Explanation, Failure, Input, InputByte, Place, SourceTrace};
use serde::Serialize;

use super::report::Text;

/// The text shows no more inputs or frames than this. The JSON and the trace have them all.
const MAX_SHOWN: usize = 24;
/// An input of a whole program from here up is most often a pattern of bits, so it gets both forms.
const HEXADECIMAL_FROM: u64 = 0x1_0000;

/// The keys that the JSON of a question has for its source trace, whether or not there is one.
#[derive(Default, Serialize)]
pub struct TraceKeys<'a> {
    difference: Option<&'static str>,
    differs: Option<&'a str>,
    #[serde(flatten)]
    run: RunKeys<'a>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    failures: Vec<ListedFailure<'a>>,
    #[serde(flatten)]
    explanation: Option<ExplanationKeys<'a>>,
}

#[derive(Default, Serialize)]
struct RunKeys<'a> {
    check: Option<&'static str>,
    inputs: Option<BTreeMap<&'a str, &'a str>>,
    #[serde(flatten)]
    failure: Option<FailureKeys<'a>>,
}

#[derive(Serialize)]
struct FailureKeys<'a> {
    cause: &'a str,
    place: Frame<'a>,
    backtrace: Vec<Frame<'a>>,
    uninitialised: bool,
}

#[derive(Serialize)]
struct ListedFailure<'a> {
    step: usize,
    #[serde(flatten)]
    run: RunKeys<'a>,
}

#[derive(Serialize)]
struct ExplanationKeys<'a> {
    responsible: Option<Vec<Byte<'a>>>,
    change: Option<Vec<Byte<'a>>>,
    minimal: bool,
}

#[derive(Serialize)]
struct Byte<'a> {
    offset: usize,
    name: &'a str,
    value: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    to: Option<u8>,
}

impl<'a> From<&'a SourceTrace> for TraceKeys<'a> {
    fn from(trace: &'a SourceTrace) -> Self {
        let listed =
            |(it, _): (&'a SourceTrace, _)| ListedFailure { step: it.step(), run: it.into() };
        Self {
            difference: trace.difference_kind().map(Difference::name),
            differs: trace.difference(),
            run: trace.into(),
            failures: failures(trace).map(listed).collect(),
            explanation: trace.explanation().map(ExplanationKeys::from),
        }
    }
}

impl<'a> From<&'a SourceTrace> for RunKeys<'a> {
    fn from(trace: &'a SourceTrace) -> Self {
        Self {
            check: trace.failure().map(|failure| failure.check.name()),
            inputs: Some(trace.inputs().iter().map(|it| (&it.name[..], &it.value[..])).collect()),
            failure: trace.failure().map(|failure| FailureKeys {
                cause: &failure.cause,
                place: (&failure.place).into(),
                backtrace: failure.backtrace.iter().map(Frame::from).collect(),
                uninitialised: failure.needs_uninitialised_memory,
            }),
        }
    }
}

impl<'a> From<&'a Explanation> for ExplanationKeys<'a> {
    fn from(Explanation { responsible, change, is_minimal, .. }: &'a Explanation) -> Self {
        let byte =
            |it: &'a InputByte, to| Byte { offset: it.offset, name: &it.name, value: it.value, to };
        let changed = |(it, new): &'a (InputByte, u8)| byte(it, Some(*new));
        Self {
            responsible: responsible
                .as_ref()
                .map(|all| all.iter().map(|it| byte(it, None)).collect()),
            change: change.as_ref().map(|all| all.iter().map(changed).collect()),
            minimal: *is_minimal,
        }
    }
}

fn failures(first: &SourceTrace) -> impl Iterator<Item = (&SourceTrace, &Failure)> {
    [first].into_iter().chain(first.other_failures()).filter_map(|it| Some((it, it.failure()?)))
}

pub fn write_text(trace: &SourceTrace, text: &mut Text) {
    text.field("differ in", trace.difference_kind().map(Difference::name));
    text.field("differs", trace.difference());
    let Some(failure) = trace.failure() else { return text.field("inputs", assignments(trace)) };
    let frame = |(depth, place)| format!("#{depth} {}", position(place));
    let note = "the failure also depends on memory that the program has not set";
    text.field("check", [failure.check.name()]);
    text.field("place", [position(&failure.place)]);
    text.field("backtrace", abridged(failure.backtrace.iter().enumerate().map(frame)));
    text.field("inputs", assignments(trace));
    text.field("note", failure.needs_uninitialised_memory.then_some(note));
    for (other, Failure { check, place, cause, .. }) in failures(trace).skip(1) {
        let heading = format!("{} in {}: {cause}", check.name(), position(place));
        let inputs = assignments(other).into_iter().map(|line| format!("  {line}"));
        text.field("also", [heading].into_iter().chain(inputs));
    }
    if let Some(explanation) = trace.explanation() {
        write_explanation(explanation, text);
    }
}

fn write_explanation(explanation: &Explanation, text: &mut Text) {
    let shown = |byte: &InputByte| format!("{} = {}", byte.name, character(byte.value));
    let changed = |(byte, new): &(_, u8)| format!("{} to {}", shown(byte), character(*new));
    match explanation.responsible.as_deref() {
        None => text.field("because", ["the input alone is not known to force the failure"]),
        Some([]) => text.field("because", ["every input fails this way"]),
        Some(bytes) => text.field("because", bytes.iter().map(shown)),
    }
    match explanation.change.as_deref() {
        None => {
            text.field("change", ["no input of this length was found that ends without a failure"])
        }
        Some([]) => text.field("change", ["none: the same input can also end without a failure"]),
        Some(bytes) => text.field("change", bytes.iter().map(changed)),
    }
    let note = "a search was left open, so these may not be the fewest bytes";
    text.field("note", (!explanation.is_minimal).then_some(note));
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

pub fn assignments(trace: &SourceTrace) -> Vec<String> {
    abridged(trace.inputs().iter().map(|Input { name, value, .. }| match value.parse::<u64>() {
        Ok(number @ HEXADECIMAL_FROM..) if trace.failure().is_some() => {
            format!("{name} = {number:#X} ({value})")
        }
        _ => format!("{name} = {value}"),
    }))
}

fn abridged(lines: impl Iterator<Item = String>) -> Vec<String> {
    let mut lines: Vec<_> = lines.collect();
    let rest = lines.split_off(lines.len().min(MAX_SHOWN)).len();
    lines.extend((rest > 0).then(|| format!("and {rest} more")));
    lines
}
