//! Follows a run line by line, and notes the variables as they change.

use std::collections::BTreeMap;

use binary::dwarf::Frame;
use binary::isa::Register;
use rustc_hash::FxHashMap;

use super::lifted::{Event, StackFrame};
use super::values::{MAX_BYTES, show};
use crate::execute::interpreter::{Interpreter, Registers};

/// How many events are kept of the start and of the end of a long run.
const FIRST_EVENTS: usize = 100;
const LAST_EVENTS: usize = 200;

/// The events of a fresh `run`, whose instructions will be those at `pcs`.
pub fn events(mut run: Interpreter, pcs: &[u64]) -> Vec<Event> {
    let program = &run.context.side.program;
    let lines = &program.debug.lines;
    let (mut steps, mut shown_line) = (Vec::new(), None);
    // What rotor has added to a whole program is no part of its trace.
    let own = || pcs.iter().enumerate().filter(|(_, pc)| !program.image.patches.contains_key(pc));
    let last = own().next_back().map(|(step, _)| step);
    for (step, &pc) in own() {
        let before = pcs[..step].last().filter(|pc| !program.image.patches.contains_key(pc));
        let (line, has_gone_back) = (lines.at(pc), before.is_some_and(|&before| pc <= before));
        let is_news =
            line.is_none() || lines.starts_statement(pc) && (line != shown_line || has_gone_back);
        if is_news || step == 0 || Some(step) == last {
            steps.push(step);
            shown_line = line;
        }
    }
    let middle = FIRST_EVENTS.min(steps.len())
        ..steps.len().saturating_sub(LAST_EVENTS).max(FIRST_EVENTS.min(steps.len()));
    let skipped = steps.drain(middle).count();

    let mut shown: FxHashMap<(usize, Option<String>), BTreeMap<String, String>> =
        FxHashMap::default();
    let event = |(position, step)| {
        while run.steps < step && run.stop.is_none() {
            run.step();
        }
        let mut frames = frames_of_call(&run, run.frames.len() - 1);
        let depth = run.frames.len() + frames.len() - 2;
        let StackFrame { place, variables: mut changes, .. } = frames.remove(0);
        shown.retain(|&(level, _), _| level <= depth);
        let known = shown.entry((depth, place.function.clone())).or_default();
        changes.retain(|(name, value)| {
            known.insert(name.clone(), value.clone()).as_ref() != Some(value)
        });
        let instruction = place.source.is_none().then(|| program.instruction_text(run.pc));
        Event {
            step,
            place,
            depth,
            instruction,
            changes,
            skipped: if position == FIRST_EVENTS { skipped } else { 0 },
        }
    };
    steps.into_iter().enumerate().map(event).collect()
}

/// The call stack, the innermost frame first.
pub fn stack(run: &Interpreter) -> Vec<StackFrame> {
    (0..run.frames.len())
        .rev()
        .take(LAST_EVENTS)
        .flat_map(|call| frames_of_call(run, call))
        .filter(|frame| !run.context.side.program.image.patches.contains_key(&frame.place.address))
        .collect()
}

/// The name of the variable that starts at `address`, in a frame of the call stack.
pub fn local_at(run: &Interpreter, address: u64, size: u64) -> Option<String> {
    let debug = &run.context.side.program.debug;
    (0..run.frames.len()).rev().take(LAST_EVENTS).find_map(|call| {
        let (pc, registers) = position(run, call);
        let (function, memory) = (&debug.function_at(pc)?, &|at| Some(run.byte(at)));
        let frame = Frame {
            function,
            pc,
            registers: &registers,
            at_entry: &run.frames[call].at_entry,
            memory,
        };
        function
            .local_variables()
            .into_iter()
            .find(|it| it.address(&frame) == Some(address) && it.declared_type().size == size)?
            .name()
    })
}

/// Where a call is, with its registers.
fn position(run: &Interpreter, call: usize) -> (u64, Registers) {
    match run.frames.get(call + 1) {
        Some(callee) => (callee.call_site, callee.registers_at_call),
        None => (run.pc, run.registers()),
    }
}

/// The frames of one call: those inlined into it, and last its own.
fn frames_of_call(run: &Interpreter, call: usize) -> Vec<StackFrame> {
    let side = run.context.side;
    let (debug, at_entry) = (&side.program.debug, &run.frames[call].at_entry);
    let (pc, registers) = position(run, call);
    let activations = debug.activations(pc);
    let Some(function) = activations.first().map(|outermost| &outermost.function) else {
        let arguments = (0..8)
            .map(Register::argument)
            .map(|register| (register.to_string(), format!("{:#x}", registers[register.index()])));
        return vec![StackFrame {
            place: side.program.place(pc),
            is_inlined: false,
            variables: arguments.collect(),
        }];
    };
    let memory = |address| run.byte_in_call(side.translation.shared(address), call);
    let frame = Frame { function, pc, registers: &registers, at_entry, memory: &memory };
    let frames = activations.iter().enumerate().rev().map(|(level, activation)| {
        let variables = activation.variables.iter().filter_map(|variable| {
            let of = variable.declared_type();
            Some((
                variable.name()?,
                show(debug, &of, &variable.bytes(&frame, of.size.min(MAX_BYTES) as usize)?),
            ))
        });
        let name =
            activation.function.symbol_name().map(|name| binary::elf::demangle(&name, false));
        let mut place = side.program.place(pc);
        (place.function, place.source) = (name, activation.source.clone());
        StackFrame { place, is_inlined: level > 0, variables: variables.collect() }
    });
    frames.collect()
}
