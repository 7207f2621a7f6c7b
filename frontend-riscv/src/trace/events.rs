//! Follows a run line by line, and notes the variables as they change.

use std::collections::BTreeMap;

use binary::dwarf::Frame;
use binary::isa::Register;
use rustc_hash::FxHashMap;

use super::lifted::{Event, StackFrame};
use super::values::{MAX_BYTES, show};
use super::{choices, folding};
use crate::execute::interpreter::{Interpreter, Registers, Witness};
use crate::machine::Context;

/// How many events are kept of the start and of the end of a long run.
const FIRST_EVENTS: usize = 100;
const LAST_EVENTS: usize = 200;

/// The events of the run from `witness`, whose instructions are those at `pcs`.
pub fn events(context: Context, witness: &Witness, pcs: &[u64]) -> Vec<Event> {
    let (program, mut run) = (&context.side.program, Interpreter::new(context, witness));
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
    let is_shown = folding::shown(Interpreter::new(context, witness), pcs, &steps);
    let mut kept = Vec::from_iter((0..steps.len()).filter(|&at| is_shown[at]));
    let first = FIRST_EVENTS.min(kept.len());
    kept.drain(first..kept.len().saturating_sub(LAST_EVENTS).max(first));

    let mut next = 0;
    let mut shown: FxHashMap<(usize, Option<String>), BTreeMap<String, String>> =
        FxHashMap::default();
    let event = |position: usize| {
        let step = steps[position];
        run_up_to(&mut run, step);
        let mut frames = frames_of_call(&run, run.frames.len() - 1);
        let depth = run.frames.len() + frames.len() - 2;
        let StackFrame { place, variables: mut changes, .. } = frames.remove(0);
        shown.retain(|&(level, _), _| level <= depth);
        let known = shown.entry((depth, place.function.clone())).or_default();
        changes.retain(|(name, value)| {
            known.insert(name.clone(), value.clone()).as_ref() != Some(value)
        });
        let instruction = place.source.is_none().then(|| program.instruction_text(run.pc));
        let known = run.choices.len();
        run_up_to(&mut run, steps.get(position + 1).copied().unwrap_or(pcs.len()));
        let notes = run.choices[known..].iter().filter_map(|&it| choices::note(&run, it)).collect();
        let skipped = position - std::mem::replace(&mut next, position + 1);
        Event { step, place, depth, instruction, changes, notes, skipped }
    };
    kept.into_iter().map(event).collect()
}

fn run_up_to(run: &mut Interpreter, step: usize) {
    while run.steps < step && run.stop.is_none() {
        run.step();
    }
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
