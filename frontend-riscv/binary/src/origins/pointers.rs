//! What the types in DWARF say of the pointers that a function calls through or adds to.

use rustc_hash::FxHashMap;

use super::constants::{self, Base, Content};
use super::types::{self, State, Typed};
use crate::Binary;
use crate::abi::{Signature, Slot};
use crate::cfg::{direct_target, instructions};
use crate::dwarf::Shape;
use crate::elf::Symbol;
use crate::isa::{Alu, Instruction, Operand, Register};

/// What a large constant is added to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum FarSum {
    Integer,
    Pointer,
}

/// The calls and tail calls of `function` through a pointer of a known type, by their addresses.
/// The callee is taken to be at `nowhere`, which has no symbol.
pub fn pointer_calls(binary: &Binary, function: &Symbol, nowhere: u64) -> Vec<(u64, Signature)> {
    let image = &binary.image;
    let is_indirect = |(pc, it): (u64, Instruction)| {
        it.is_indirect() && !it.is_return() && direct_target(image, image.beside(pc, -4)).is_none()
    };
    if !instructions(image, function).any(is_indirect) {
        return Vec::new();
    }
    let call = |(pc, instruction, state): (u64, Instruction, State)| {
        let Instruction::Jalr { base, offset: 0, .. } = instruction else { return None };
        let Typed::Pointer(target, Some(0)) = state.get(base) else { return None };
        let Shape::Function(id) = target.shape else { return None };
        let entry = binary.debug.entry(id).filter(|it| it.is_prototype())?;
        let signature = Signature::described(binary, &entry, nowhere)?;
        // DWARF shows no cast, but an argument that the type lacks does.
        let is_extra = |it: Register| {
            it != base
                && state.prepared.contains(&it.index())
                && signature.parameter_in(Slot::Register(it)).is_none()
        };
        let mut registers = (0..8).map(Register::argument).flat_map(|it| [it, it.float()]);
        (!registers.any(is_extra)).then_some((pc, signature))
    };
    types::propagate(binary, function).into_iter().filter_map(call).collect()
}

/// What `function` adds constants to that are further than `near` from 0, and not in the file.
pub fn far_sums(binary: &Binary, function: &Symbol, near: u64) -> Vec<FarSum> {
    let image = &binary.image;
    let is_far = |content: Content| {
        matches!(content, Content::Exact(Base::Zero, it)
            if it.unsigned_abs() > near && !image.mapped.contains(image.beside(0, it)))
    };
    let mut others = FxHashMap::default();
    for (pc, instruction, registers) in constants::propagate(binary, function) {
        if let Instruction::Compute {
            alu: Alu::Add, rs1, operand: Operand::Register(rs2), ..
        } = instruction
        {
            let pairs = [(rs1, rs2), (rs2, rs1)].into_iter();
            others.extend(pairs.filter(|it| is_far(registers[it.0.index()])).map(|it| (pc, it.1)));
        }
    }
    if others.is_empty() {
        return Vec::new();
    }
    let sum = |(pc, _, state): (u64, Instruction, State)| match state.get(*others.get(&pc)?) {
        Typed::Number { .. } => Some(FarSum::Integer),
        Typed::Pointer(..) => Some(FarSum::Pointer),
        _ => None,
    };
    types::propagate(binary, function).into_iter().filter_map(sum).collect()
}
