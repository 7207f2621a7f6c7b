//! Whether a function without DWARF has a result that goes on in `a1`.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::cfg::{direct_target, instructions, successors, symbol_at};
use crate::elf::Image;
use crate::isa::{Instruction, Register};

/// How deep calls are followed. A deeper one counts as having such a result.
const MAX_DEPTH: usize = 64;

/// Whether the function at `entry` may return with a value in `a1` that it has not read itself.
/// A compiler computes none that only the caller could use, unless it is a result.
pub fn may_return_pair(image: &Image, entry: u64) -> bool {
    leaves_unread(image, entry, &mut FxHashMap::default(), 0)
}

fn leaves_unread(
    image: &Image,
    entry: u64,
    known: &mut FxHashMap<u64, bool>,
    depth: usize,
) -> bool {
    if let Some(&answer) = known.get(&entry) {
        return answer;
    } else if depth > MAX_DEPTH {
        return true;
    }
    known.insert(entry, false);
    // The cases of a jump table are among the instructions of the symbol.
    let listed = symbol_at(image, entry).into_iter().flat_map(|it| instructions(image, it));
    let body = reached(image, listed.map(|(pc, _)| pc).chain([entry]).collect(), |_| true);
    let mut writes = |&pc: &u64| match image.instruction_at(pc) {
        Some(call) if call.is_call() => {
            target(image, pc).is_none_or(|callee| leaves_unread(image, callee, known, depth + 1))
        }
        other => other.is_some_and(|it| it.registers().0 == Register::A1),
    };
    let written = body.into_iter().filter(&mut writes).flat_map(|pc| successors(image, pc));
    let keeps = |it: Instruction| {
        let (target, sources) = it.registers();
        !it.is_call() && target != Register::A1 && !sources.contains(&Register::A1)
    };
    let is_return = |pc: u64| image.instruction_at(pc).is_some_and(Instruction::is_return);
    let answer = reached(image, written.collect(), keeps).into_iter().any(is_return);
    known.insert(entry, answer);
    answer
}

/// Where the call or the jump at `pc` leads.
fn target(image: &Image, pc: u64) -> Option<u64> {
    let is_far = matches!(image.instruction_at(pc)?, Instruction::Jalr { .. });
    let start = if is_far { image.beside(pc, -4) } else { pc };
    let is_paired = matches!(image.instruction_at(start), Some(Instruction::Auipc { .. }));
    direct_target(image, start).filter(|_| is_paired == is_far)
}

/// The instructions that `pending` leads to, through tail calls too, past those that `pass`.
fn reached(
    image: &Image,
    mut pending: Vec<u64>,
    pass: impl Fn(Instruction) -> bool,
) -> BTreeSet<u64> {
    let mut found = BTreeSet::new();
    while let Some(pc) = pending.pop() {
        let instruction = image.instruction_at(pc).filter(|&it| pass(it));
        if let Some(instruction) = instruction.filter(|_| found.insert(pc)) {
            pending.extend(successors(image, pc));
            pending.extend(target(image, pc).filter(|_| !instruction.is_call()));
        }
    }
    found
}
