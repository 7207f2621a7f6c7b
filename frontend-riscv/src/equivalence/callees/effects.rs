//! Tells from its instructions what a function, with all that it calls, may change.

use binary::cfg::{called_from, callee_at, instructions};
use binary::elf::{Image, Symbol};
use binary::isa::{Instruction, Register};

use crate::Program;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// Only its own frame.
    None,
    Stores,
    /// It may run code that is not there.
    Unknown,
}

impl Effect {
    pub fn of(program: &Program, function: &Symbol) -> Self {
        let functions =
            called_from(&program.image, function.address).into_values().chain([function]);
        let own = |it| {
            if program.is_outside(it) { Self::Unknown } else { Self::of_body(&program.image, it) }
        };
        functions.map(own).max().unwrap_or(Self::Unknown)
    }

    fn of_body(image: &Image, function: &Symbol) -> Self {
        let effect = |(address, instruction): (u64, Instruction)| match instruction {
            Instruction::Jalr { .. }
                if instruction.is_return() || callee_at(image, address - 4).is_some() =>
            {
                Self::None
            }
            Instruction::Jalr { .. } | Instruction::Ecall => Self::Unknown,
            Instruction::Jal { offset, .. } => {
                let stays = function.range().contains(&image.beside(address, offset));
                if stays || callee_at(image, address).is_some() {
                    Self::None
                } else {
                    Self::Unknown
                }
            }
            Instruction::Store { base: Register::SP, .. }
            | Instruction::Lui { .. }
            | Instruction::Auipc { .. }
            | Instruction::Branch { .. }
            | Instruction::Load { .. }
            | Instruction::Compute { .. }
            | Instruction::Float(_) => Self::None,
            _ => Self::Stores,
        };
        instructions(image, function).map(effect).max().unwrap_or(Self::Unknown)
    }
}
