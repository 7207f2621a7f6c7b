//! Tells in what two runs differ.

use btor2::word::Word;

use super::Run;
use crate::execute::interpreter::{Interpreter, Witness};
use crate::machine::{Event, Stop};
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
    let kind = match position {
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
        (Difference::VolatileAccess, ..) => {
            let pairs = runs[0].events.iter().zip(&runs[1].events);
            let alike = pairs.take_while(|(a, b)| a.0 == b.0).count();
            let [a, b] = [0, 1].map(|side| event(&runs[side], alike));
            format!("in volatile access {}, the first {a}, and the second {b}", alike + 1)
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

fn event(run: &Interpreter, index: usize) -> String {
    let Some(&(Event { address, size, written }, pc)) = run.events.get(index) else {
        return "makes none".into();
    };
    let action = written.map_or("reads".into(), |it| format!("writes {:#x} to", it.number()));
    let place = run.context.side.program.place(pc);
    format!("{action} the {} bits at {:#x}, at {place}", 8 * size, address.number())
}
