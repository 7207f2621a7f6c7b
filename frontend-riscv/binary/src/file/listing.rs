//! What `info` and `disasm` show.

use std::ops::Range;

use super::Binary;
use crate::InputError;
use crate::cfg::instruction_starts;
use crate::dwarf::SourceLine;
use crate::elf::Linking;
use crate::isa::{self, Instruction, Register};

/// The main facts about a file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Summary {
    /// The width of a register: 32 or 64.
    pub xlen: u32,
    /// `executable`, `position-independent` or `relocatable`.
    pub kind: &'static str,
    /// The address at which the program starts.
    pub entry: u64,
    /// The addresses that hold instructions.
    pub code: Vec<Range<u64>>,
    /// Whether DWARF describes any function.
    pub has_dwarf: bool,
}

/// A function in the symbol table.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Function {
    /// The name, demangled.
    pub name: String,
    /// The address of its first instruction.
    pub address: u64,
    /// Its length in bytes.
    pub size: u64,
}

/// A line of a disassembly.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ListedInstruction {
    /// The address of the instruction.
    pub address: u64,
    /// The instruction in assembly language, or as data if it is not modelled.
    pub text: String,
    /// The line that it was compiled from.
    pub source: Option<SourceLine>,
}

impl Binary {
    /// The main facts about the file.
    pub fn summary(&self) -> Summary {
        Summary {
            xlen: self.image.xlen,
            kind: match self.image.linking {
                Linking::Fixed => "executable",
                Linking::PositionIndependent => "position-independent",
                Linking::Relocatable => "relocatable",
            },
            entry: self.image.entry,
            code: self.image.code.ranges().collect(),
            has_dwarf: !self.debug.is_empty(),
        }
    }

    /// The functions, by address.
    pub fn functions(&self) -> Vec<Function> {
        (self.image.symbols.functions())
            .map(|symbol| Function {
                name: symbol.readable_name(),
                address: symbol.address,
                size: symbol.size,
            })
            .collect()
    }

    /// The instructions of a function, given by name or by address.
    pub fn disassemble(&self, function: &str) -> Result<Vec<ListedInstruction>, InputError> {
        let start = self.function_address(function)?;
        let sized = self.image.symbols.at(start).filter(|symbol| symbol.size > 0);
        let end = sized.map_or_else(|| self.end_of_flow(start), |symbol| symbol.range().end);
        let listed = |address| ListedInstruction {
            address,
            text: self.instruction_text(address),
            source: self.debug.lines.at(address).cloned(),
        };
        Ok(instruction_starts(&self.image, start)
            .take_while(|&address| address < end)
            .map(listed)
            .collect())
    }

    /// Where a function without a size ends: after the first jump that no branch leads past.
    fn end_of_flow(&self, start: u64) -> u64 {
        let mut furthest = start;
        let last = instruction_starts(&self.image, start).find(|&address| {
            match self.image.instruction_at(address) {
                Some(Instruction::Branch { offset, .. }) => {
                    furthest = furthest.max(self.image.beside(address, offset));
                    false
                }
                Some(Instruction::Jal { rd, .. } | Instruction::Jalr { rd, .. }) => {
                    rd == Register::ZERO && address >= furthest
                }
                _ => false,
            }
        });
        last.map_or(u64::MAX, |last| last + 1)
    }

    pub fn instruction_text(&self, address: u64) -> String {
        let label = |offset| {
            let target = self.image.beside(address, offset);
            let symbol = self.image.symbols.starting_at(target).next();
            let name = symbol.map(|symbol| format!(" <{}>", symbol.readable_name()));
            format!("{target:#x}{}", name.unwrap_or_default())
        };
        match (self.image.instruction(address), self.image.instruction_bits(address)) {
            (Some(decoded), _) => decoded.instruction.text(label),
            (None, Some(bits)) if isa::length(bits) == 2 => format!(".half {bits:#06x}"),
            (None, Some(bits)) => format!(".word {bits:#010x}"),
            (None, None) => "(no code)".into(),
        }
    }
}
