//! Tells in what two runs differ.

use btor2::word::Word;

use super::Run;
use crate::execute::interpreter::{Interpreter, Witness};
use crate::machine::{EventKind, Stop, first_unlike};
use crate::query::{Compared, Property};
use crate::question::Difference;

/// What the caller sees of a run that has ended.
pub fn seen<'a>(run: &'a Interpreter) -> &'a [Word] {
    if let Some(Stop::Ended(seen)) = &run.stop { seen } else { &[] }
}

/// The first of the things that a caller sees in which the runs differ.
pub fn first_difference(runs: &[Interpreter]) -> Option<(usize, Difference)> {
    let ([first, second], query) = (runs, runs[0].context.query) else { return None };
    let Property::Difference(compared) = &query.property else { return None };
    let position = seen(first).iter().zip(seen(second)).position(|(a, b)| a != b)?;
    let unlike = first_unlike([&first.events, &second.events]).map(|(index, _)| index);
    let mut events = runs.iter().filter_map(|run| run.events.get(unlike?));
    let is_call = events.any(|(event, _)| event.is_call());
    let has_trapped = position == 0
        && second.context.side.program.image.code.contains(second.pc)
        && seen(second)[0] == Word::FALSE;
    let kind = match position {
        _ if is_call && !has_trapped => Difference::Call,
        0 if first.context.side.is_source => Difference::UndefinedBehaviour,
        0 => Difference::Ending,
        _ if compared.memory && position + 1 == seen(first).len() => Difference::Memory,
        _ if compared.memory && position + 2 == seen(first).len() => Difference::VolatileAccess,
        _ => Difference::Result,
    };
    Some((position, kind))
}

/// That difference in words. `told` are the same runs.
pub fn describe(
    runs: &[Interpreter],
    told: &[Run],
    compared: &Compared,
    witness: &Witness,
) -> Option<String> {
    let (position, kind) = first_difference(runs)?;
    let [a, b] = [0, 1].map(|side| seen(&runs[side])[position].number());
    let register = compared.registers.get(position.wrapping_sub(1));
    Some(match (kind, register, told[0].result.as_ref().zip(told[1].result.as_ref())) {
        (Difference::UndefinedBehaviour, ..) => {
            let place = runs[1].context.side.program.place(runs[1].pc);
            format!("only the second has undefined behaviour, at {place}")
        }
        (Difference::Ending, ..) => {
            let returning = if a == 1 { "first" } else { "second" };
            format!("the {returning} returns, and the other stops at ebreak")
        }
        (Difference::VolatileAccess | Difference::Call, ..) => {
            let (alike, _) = first_unlike([&runs[0].events, &runs[1].events])?;
            let [a, b] = [0, 1].map(|side| event(&runs[side], alike));
            let noun = if kind == Difference::Call { "event" } else { "volatile access" };
            let memory = if a.0 == b.0 { ", with other bytes in reach of the callee" } else { "" };
            format!(
                "in {noun} {}, the first {}{}, and the second {}{}{memory}",
                alike + 1,
                a.0,
                a.1,
                b.0,
                b.1
            )
        }
        (Difference::Memory, ..) => {
            let address = witness.call.probe.number();
            let symbol = runs[0].context.side.program.image.symbols.at(address);
            let name = symbol.map(|symbol| format!(" in {}", symbol.readable_name()));
            format!("the byte at {address:#x}{} is {a} and {b}", name.unwrap_or_default())
        }
        (_, _, Some((a, b))) if register.is_none() || compared.memory && a != b => {
            format!("the results are {a} and {b}")
        }
        _ => format!("{} is {a:#x} and {b:#x}", register?.0),
    })
}

/// What happens, and where.
fn event(run: &Interpreter, index: usize) -> (String, String) {
    let Some((event, pc)) = run.events.get(index) else {
        return ("makes none".into(), String::new());
    };
    let what = match &event.kind {
        EventKind::Access { address, size, written } => {
            let action =
                written.map_or("reads".into(), |it| format!("writes {:#x} to", it.number()));
            format!("{action} the {} bits at {:#x}", 8 * size, address.number())
        }
        EventKind::Call { callee, arguments } => {
            let shown = |word: &Word| match word.number() {
                it if run.context.query.layout.stack.contains(&it) => "a local".into(),
                it => format!("{it:#x}"),
            };
            let pointer = || format!("(*{:#x})", event.parts[1].word.number());
            let callee =
                callee.as_ref().map_or_else(pointer, |it| binary::elf::demangle(it, false));
            format!("calls {callee}({})", Vec::from_iter(arguments.iter().map(shown)).join(", "))
        }
    };
    (what, format!(", at {}", run.context.side.program.place(*pc)))
}
