//! Which inputs a value is made from. It only guides the fuzzer, so it may be wrong.

use binary::isa::{Instruction, Operand, Register};
use rustc_hash::FxHashMap;

/// The latest few inputs, each by its number. Those of the argument registers come first, and zero
/// is none.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Sources([u32; 4]);

pub enum Source {
    Argument(Register),
    /// The load with this index.
    Load(usize),
}

const ARGUMENTS: u32 = 8;

impl Sources {
    pub fn of_load(index: usize) -> Self {
        Self([1 + ARGUMENTS + index as u32, 0, 0, 0])
    }

    pub fn iter(self) -> impl Iterator<Item = Source> {
        self.0.into_iter().filter_map(|it| it.checked_sub(1)).map(|it| {
            match it.checked_sub(ARGUMENTS) {
                Some(index) => Source::Load(index as usize),
                None => Source::Argument(Register::argument(it.into())),
            }
        })
    }

    fn union(mut self, other: Self) -> Self {
        for number in other.0 {
            if number > self.0[3] && !self.0.contains(&number) {
                self.0[3] = number;
                self.0.sort_unstable_by(|a, b| b.cmp(a));
            }
        }
        self
    }
}

pub struct Taint {
    registers: [Sources; Register::COUNT],
    /// By the first address of each store.
    stored: FxHashMap<u64, Sources>,
}

impl Taint {
    pub fn at_entry() -> Self {
        let mut taint = Self { registers: [Sources::default(); _], stored: FxHashMap::default() };
        for position in 0..ARGUMENTS {
            taint.set(Register::argument(position.into()), Sources([1 + position, 0, 0, 0]));
        }
        taint
    }

    pub fn of(&self, register: Register) -> Sources {
        self.registers[register.index()]
    }

    pub fn set(&mut self, register: Register, sources: Sources) {
        if register != Register::ZERO {
            self.registers[register.index()] = sources;
        }
    }

    /// Follows an `instruction`, which accesses `address` if anything. `loaded` is for the inputs.
    pub fn follow(
        &mut self,
        instruction: Instruction,
        address: u64,
        loaded: &FxHashMap<u64, Sources>,
    ) {
        match instruction {
            Instruction::Lui { rd, .. } | Instruction::Auipc { rd, .. } => {
                self.set(rd, Sources::default())
            }
            Instruction::Compute { rd, rs1, operand: Operand::Register(rs2), .. } => {
                self.set(rd, self.of(rs1).union(self.of(rs2)));
            }
            Instruction::Compute { rd, rs1, .. } | Instruction::Annotation { rd, rs1, .. } => {
                self.set(rd, self.of(rs1))
            }
            // What a table of constants gives comes from the index.
            Instruction::Load { rd, base, .. } => {
                let held = self.stored.get(&address).or(loaded.get(&address));
                self.set(rd, held.copied().unwrap_or(self.of(base)));
            }
            Instruction::Store { source, .. } => drop(self.stored.insert(address, self.of(source))),
            _ => {}
        }
    }
}
