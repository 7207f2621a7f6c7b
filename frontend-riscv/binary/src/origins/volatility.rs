//! Which accesses of a function may be `volatile`, although DWARF describes no cast.

use rustc_hash::FxHashMap;

use super::types::{self, State, Typed};
use crate::Binary;
use crate::cfg::successors;
use crate::dwarf::{Shape, Type};
use crate::elf::Symbol;
use crate::isa::{Instruction, Register};

/// The most instructions of a loop that only polls.
const MAX_POLLING: usize = 8;

/// Why an access may be `volatile`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Volatility {
    /// Its address is an integer of the source, or that of a `volatile` member.
    Device,
    /// Its address is a `void *`, or an integer that may as well stand for a plain pointer.
    Untyped,
    /// It is to a variable that DWARF does not describe.
    Undescribed,
    /// An optimiser has kept it, although another has just had the same address.
    Repeated,
}

/// Those of `function`, by their addresses.
pub fn volatile_accesses(binary: &Binary, function: &Symbol) -> FxHashMap<u64, Volatility> {
    let states = types::propagate(binary, function);
    let is_described =
        binary.debug.function_at(function.address).is_some_and(|it| it.is_fully_compiled());
    // Code that is not optimised has a frame pointer, and repeats any load.
    let has_frame_pointer = states.iter().any(|(.., it)| *it.get(Register::FP) == Typed::Frame(0));
    let judge = |(pc, instruction, state): &(u64, Instruction, State)| {
        let (base, offset, is_repeated) = match *instruction {
            Instruction::Load { base, offset, size, .. } => {
                // Plain code has this too at times, so it counts only where no type can tell.
                let reads_back = !is_described && state.reads_back(base, offset, size);
                (
                    base,
                    offset,
                    reads_back || state.repeats(base, offset, size) || polls(binary, *pc, base),
                )
            }
            Instruction::Store { base, offset, size, .. } => {
                (base, offset, state.overwrites(base, offset, size))
            }
            _ => return None,
        };
        let address = state.address(binary, base, offset);
        let by_type = is_described.then(|| by_type(binary, *pc, &address)).flatten();
        let found = by_type.or((!has_frame_pointer && is_repeated).then_some(Volatility::Repeated));
        Some((*pc, found?))
    };
    states.iter().filter_map(judge).collect()
}

fn by_type(binary: &Binary, pc: u64, address: &Typed) -> Option<Volatility> {
    let debug = &binary.debug;
    let views = || pointer_variables(binary, pc);
    let has_view =
        |is_volatile| views().iter().any(|it| debug.is_register_block(it) == is_volatile);
    match address {
        Typed::Constant(at) | Typed::Indexed(at) if binary.image.mapped.contains(*at) => {
            (types::variable(binary, *at)? == Typed::Undescribed).then_some(Volatility::Undescribed)
        }
        Typed::Undescribed => Some(Volatility::Undescribed),
        Typed::Number { .. } | Typed::Indexed(_) => {
            let may_be_pointer = *address == Typed::Number { is_masked: true } || has_view(false);
            Some(if may_be_pointer && !has_view(true) {
                Volatility::Untyped
            } else {
                Volatility::Device
            })
        }
        Typed::Pointer(target, _) if target.is_volatile => Some(Volatility::Device),
        Typed::Pointer(target, _) if target.shape == Shape::Void && !target.is_constant => {
            match (has_view(true), has_view(false)) {
                (true, false) => Some(Volatility::Device),
                (false, true) => None,
                _ => Some(Volatility::Untyped),
            }
        }
        Typed::Pointer(target, Some(offset)) => {
            let parts = debug.parts_at(target, *offset as u64);
            parts.iter().any(|it| it.is_volatile).then_some(Volatility::Device)
        }
        Typed::Pointer(target, None) => {
            debug.is_register_block(target).then_some(Volatility::Device)
        }
        _ => None,
    }
}

/// The targets of the variables at `pc` to which a cast may have been assigned.
fn pointer_variables(binary: &Binary, pc: u64) -> Vec<Type> {
    let activations = binary.debug.activations(pc);
    let parameters = activations.first().map(|it| it.function.parameters()).unwrap_or_default();
    let variables = activations.iter().flat_map(|it| &it.variables);
    let own = variables.filter(|it| parameters.iter().all(|other| other.id() != it.id()));
    let targets = own.filter_map(|it| match it.declared_type().shape {
        Shape::Pointer(target) => Some(Type::clone(&target)),
        _ => None,
    });
    targets.filter(|it| it.is_volatile || it.shape != Shape::Void).collect()
}

/// Whether the load at `start` is in a loop of one block that changes neither memory nor `base`.
fn polls(binary: &Binary, start: u64, base: Register) -> bool {
    let (image, mut pc) = (&binary.image, start);
    let mut has_turned = false;
    for _ in 0..MAX_POLLING {
        let Some(instruction) = image.instruction_at(pc) else { break };
        pc = match (instruction, &successors(image, pc)[..]) {
            (Instruction::Branch { .. }, &[_, back]) if back <= start && !has_turned => {
                has_turned = true;
                back
            }
            (
                Instruction::Load { .. } | Instruction::Compute { .. } | Instruction::Fence,
                &[next],
            ) if instruction.registers().0 != base => next,
            _ => break,
        };
        if pc == start {
            return true;
        }
    }
    false
}
