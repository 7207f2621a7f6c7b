//! Tells from their instructions alone that two functions are alike, which spares a proof.

use std::collections::BTreeSet;

use binary::cfg::callee_at;
use binary::elf::{Image, Symbol, SymbolKind};
use binary::isa::{Instruction, LOWER_REACH, Operand, Register};

use crate::query::Side;

/// Whether two functions, and all that they call, have the same instructions. Those must make no
/// address, which could mean something else in the other file.
pub fn are_copies(sides: [&Side; 2], symbols: [&Symbol; 2]) -> bool {
    let images = sides.map(|side| &side.program.image);
    let (mut pending, mut seen) = (vec![symbols], BTreeSet::new());
    while let Some([a, b]) = pending.pop() {
        if a.kind == SymbolKind::Import || b.kind == SymbolKind::Import {
            if a.kind != b.kind || a.name != b.name {
                return false;
            }
        } else if seen.insert([a.address, b.address]) {
            let Some(callees) = same_instructions(images, [a, b]) else { return false };
            pending.extend(callees);
        }
    }
    true
}

/// The pairs of functions that these call, if they are the same but for that.
fn same_instructions<'a>(
    images: [&'a Image; 2],
    symbols: [&Symbol; 2],
) -> Option<Vec<[&'a Symbol; 2]>> {
    let (size, mut offset, mut callees) = (symbols[0].size, 0, Vec::new());
    let mut falls_through = true;
    while offset < size && size == symbols[1].size {
        let places = [0, 1].map(|side| symbols[side].address + offset);
        let [Some(bits), Some(other)] =
            [0, 1].map(|side| images[side].instruction_bits(places[side]))
        else {
            return None;
        };
        let decoded = |side: usize, at| images[side].instruction_at(places[side] + at);
        let mut last = decoded(0, 0);
        if let [Some(a), Some(b)] = [0, 1].map(|side| callee_at(images[side], places[side])) {
            let is_long = matches!(last, Some(Instruction::Auipc { .. }));
            let link = |side| match decoded(side, if is_long { 4 } else { 0 }) {
                Some(Instruction::Jal { rd, .. } | Instruction::Jalr { rd, .. }) => Some(rd),
                _ => None,
            };
            if bits & 3 != other & 3 || link(0)? != link(1)? {
                return None;
            }
            last = decoded(0, if is_long { 4 } else { 0 });
            offset += if is_long { 4 } else { 0 };
            callees.push([a, b]);
        } else if bits != other
            || !(0..2).all(|side| is_placeless(images[side], last, offset, size))
        {
            return None;
        }
        falls_through = !last.is_some_and(Instruction::is_return)
            && !matches!(
                last,
                Some(Instruction::Jal { .. } | Instruction::Jalr { .. } | Instruction::Ebreak)
            );
        offset += binary::isa::length(bits);
    }
    (!falls_through).then_some(callees)
}

/// Whether an instruction at `offset` in a function of `size` bytes means the same anywhere.
fn is_placeless(image: &Image, instruction: Option<Instruction>, offset: u64, size: u64) -> bool {
    let is_number = |value: u64| {
        !image.mapped.meets(value.saturating_sub(LOWER_REACH), value.saturating_add(LOWER_REACH))
    };
    let is_base = |register| [Register::GP, Register::TP].contains(&register);
    let stays_within = |by| offset.checked_add_signed(by).is_some_and(|target| target < size);
    // An instruction that is not modelled is none of the ways to make an address.
    let Some(instruction) = instruction else { return true };
    is_number(0)
        && match instruction {
            Instruction::Auipc { .. } => false,
            Instruction::Lui { value, .. } => is_number(image.beside(0, value)),
            Instruction::Jalr { rd, base, .. } => rd == Register::ZERO && base == Register::RA,
            Instruction::Jal { offset: by, .. } => stays_within(by),
            Instruction::Branch { rs1, rs2, offset: by, .. } => {
                stays_within(by) && !is_base(rs1) && !is_base(rs2)
            }
            Instruction::Load { base, .. } => !is_base(base),
            Instruction::Store { base, source, .. } | Instruction::Atomic { base, source, .. } => {
                !is_base(base) && !is_base(source)
            }
            Instruction::Compute { rs1, operand: Operand::Register(rs2), .. } => {
                !is_base(rs1) && !is_base(rs2)
            }
            Instruction::Compute { rs1, .. } => !is_base(rs1),
            Instruction::Compound(_)
            | Instruction::Fence
            | Instruction::Ecall
            | Instruction::Ebreak => true,
            _ => false,
        }
}
