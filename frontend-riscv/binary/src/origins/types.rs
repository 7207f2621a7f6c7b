//! Type propagation over one function: what DWARF's types say of each register and stack slot.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::constants::graph;
use crate::Binary;
use crate::abi::{Signature, Slot};
use crate::cfg::{direct_target, instructions};
use crate::dwarf::{Shape, Type};
use crate::elf::{Symbol, SymbolKind};
use crate::isa::{Alu, Instruction, Operand, Register};

#[derive(Clone, PartialEq, Eq)]
pub enum Typed {
    Unknown,
    Constant(u64),
    /// A constant plus a number.
    Indexed(u64),
    /// An offset from `sp` at entry.
    Frame(i64),
    /// An integer of the source. One that is masked may be a pointer without its tag.
    Number {
        is_masked: bool,
    },
    /// With the offset into its target, leaving out any index.
    Pointer(Arc<Type>, Option<i64>),
    /// The address of a variable that DWARF does not describe.
    Undescribed,
}

const NUMBER: Typed = Typed::Number { is_masked: false };

/// What holds before an instruction.
#[derive(Clone, PartialEq, Eq)]
pub struct State {
    registers: Vec<Typed>,
    slots: BTreeMap<i64, Typed>,
    /// The loads that every path has made since its last store or call.
    available: BTreeSet<Read>,
    /// The stores since the last branch, load or call.
    unread: BTreeSet<Read>,
    /// The registers that every path has written since its last call, and not read since.
    pub prepared: BTreeSet<usize>,
}

/// A base register, an offset and a size. The base of a constant address is `zero`.
type Read = (usize, i64, u32);

impl Typed {
    fn of(of: &Type) -> Self {
        match &of.shape {
            Shape::Pointer(target) => Self::Pointer(Arc::clone(target), Some(0)),
            Shape::Integer { .. } | Shape::Boolean => NUMBER,
            _ => Self::Unknown,
        }
    }

    fn moved(&self, by: i64) -> Self {
        match self {
            Self::Constant(at) => Self::Constant(at.wrapping_add_signed(by)),
            Self::Indexed(at) => Self::Indexed(at.wrapping_add_signed(by)),
            Self::Frame(at) => Self::Frame(at.wrapping_add(by)),
            Self::Pointer(to, at) => Self::Pointer(to.clone(), at.map(|it| it.wrapping_add(by))),
            _ => self.clone(),
        }
    }

    fn is_integer(&self) -> bool {
        matches!(self, Self::Constant(_) | Self::Indexed(_) | Self::Number { .. })
    }

    fn join(&self, other: &Self) -> Self {
        match (self, other) {
            _ if self == other => self.clone(),
            (Self::Pointer(a, _), Self::Pointer(b, _)) if a == b => Self::Pointer(a.clone(), None),
            _ => self.mixed(other, false),
        }
    }

    /// What is left of two values that a computation or a choice combines.
    fn mixed(&self, other: &Self, masks: bool) -> Self {
        match (self, other) {
            _ if self.is_integer() && other.is_integer() => {
                let masked = &Self::Number { is_masked: true };
                Self::Number { is_masked: masks || self == masked || other == masked }
            }
            (pointer @ (Self::Pointer(..) | Self::Undescribed), number)
            | (number, pointer @ (Self::Pointer(..) | Self::Undescribed))
                if number.is_integer() =>
            {
                pointer.clone()
            }
            _ => Self::Unknown,
        }
    }
}

/// The state before each instruction of `function` that can be reached.
pub fn propagate(binary: &Binary, function: &Symbol) -> Vec<(u64, Instruction, State)> {
    let code: FxHashMap<u64, Instruction> = instructions(&binary.image, function).collect();
    let graph = graph(binary, function, &code);
    let mut before = FxHashMap::from_iter([(function.address, State::at_entry(binary, function))]);
    let mut pending = BTreeSet::from([function.address]);
    while let Some(pc) = pending.pop_first() {
        let (Some(&instruction), mut state) = (code.get(&pc), before[&pc].clone()) else {
            continue;
        };
        state.step(binary, pc, instruction);
        for next in graph.neighbors(pc) {
            let joined = before.get(&next).map_or_else(|| state.clone(), |old| old.join(&state));
            if before.get(&next) != Some(&joined) {
                before.insert(next, joined);
                pending.insert(next);
            }
        }
    }
    before.into_iter().filter_map(|(pc, state)| Some((pc, *code.get(&pc)?, state))).collect()
}

impl State {
    fn at_entry(binary: &Binary, function: &Symbol) -> Self {
        let (slots, available, unread, prepared) = Default::default();
        let registers = vec![Typed::Unknown; Register::INTEGERS];
        let mut state = Self { registers, slots, available, unread, prepared };
        state.registers[Register::ZERO.index()] = Typed::Constant(0);
        state.set(Register::SP, Typed::Frame(0));
        state.set(Register::GP, binary.global_pointer.map_or(Typed::Unknown, Typed::Constant));
        let signature = Signature::of(binary, function.address);
        for parameter in signature.iter().flat_map(|it| &it.parameters) {
            for piece in &parameter.pieces {
                let size = piece.bytes.end - piece.bytes.start;
                let value = match parameter.is_by_reference {
                    true => Typed::Pointer(parameter.of.clone().into(), Some(0)),
                    false => scalar(binary, &parameter.of, piece.bytes.start, size),
                };
                match piece.slot {
                    Slot::Register(register) => state.set(register, value),
                    Slot::Stack(index) => {
                        let offset = index as i64 * i64::from(binary.image.xlen / 8);
                        state.slots.insert(offset, value);
                    }
                }
            }
        }
        state
    }

    fn join(&self, other: &Self) -> Self {
        let slot = |(at, it): (&i64, &Typed)| Some((*at, it.join(other.slots.get(at)?)));
        Self {
            registers: self
                .registers
                .iter()
                .zip(&other.registers)
                .map(|(a, b)| a.join(b))
                .collect(),
            slots: self.slots.iter().filter_map(slot).collect(),
            available: &self.available & &other.available,
            unread: &self.unread & &other.unread,
            prepared: &self.prepared & &other.prepared,
        }
    }

    pub fn get(&self, register: Register) -> &Typed {
        self.registers.get(register.index()).unwrap_or(&Typed::Unknown)
    }

    fn set(&mut self, register: Register, value: Typed) {
        if register != Register::ZERO && !register.is_in_float_unit() {
            self.registers[register.index()] = value;
            self.available.retain(|&(base, ..)| base != register.index());
            self.unread.retain(|&(base, ..)| base != register.index());
        }
    }

    pub fn address(&self, binary: &Binary, base: Register, offset: i64) -> Typed {
        match self.get(base).moved(offset) {
            Typed::Constant(at) => Typed::Constant(binary.image.beside(at, 0)),
            Typed::Indexed(at) => Typed::Indexed(binary.image.beside(at, 0)),
            other => other,
        }
    }

    fn read(&self, base: Register, offset: i64, size: u32) -> Read {
        match self.get(base).moved(offset) {
            Typed::Constant(at) => (Register::ZERO.index(), at as i64, size),
            _ => (base.index(), offset, size),
        }
    }

    /// Whether this load would give what an earlier one has, if memory kept its value.
    pub fn repeats(&self, base: Register, offset: i64, size: u32) -> bool {
        self.available.contains(&self.read(base, offset, size))
    }

    /// Whether this load would give what was just stored, if memory kept its value.
    pub fn reads_back(&self, base: Register, offset: i64, size: u32) -> bool {
        let read = self.read(base, offset, size);
        self.unread.contains(&read) && self.unread.iter().all(|it| it.0 == read.0)
    }

    /// Whether this store would make an earlier one useless, if nothing else read memory.
    pub fn overwrites(&self, base: Register, offset: i64, size: u32) -> bool {
        self.unread.contains(&self.read(base, offset, size))
    }

    fn step(&mut self, binary: &Binary, pc: u64, instruction: Instruction) {
        if let Instruction::Compound(compound) = instruction {
            return compound.parts().into_iter().for_each(|part| self.step(binary, pc, part));
        } else if !matches!(
            instruction,
            Instruction::Lui { .. }
                | Instruction::Auipc { .. }
                | Instruction::Compute { .. }
                | Instruction::Store { .. }
        ) {
            self.unread.clear();
        }
        let (target, sources) = instruction.registers();
        self.prepared.retain(|&it| sources.iter().all(|source| source.index() != it));
        self.prepared.insert(target.index());
        let result = match instruction {
            Instruction::Lui { value, .. } => Typed::Constant(value as u64),
            Instruction::Auipc { offset, .. } => Typed::Constant(binary.image.beside(pc, offset)),
            Instruction::Compute { alu, rs1, operand, .. } => {
                let b = match operand {
                    Operand::Register(register) => self.get(register).clone(),
                    Operand::Immediate(value) => Typed::Constant(value as u64),
                    Operand::None => Typed::Constant(0),
                };
                compute(alu, self.get(rs1), &b)
            }
            Instruction::Load { base, offset, size, .. } => {
                self.available.insert(self.read(base, offset, size));
                self.load(binary, &self.address(binary, base, offset), size.into())
            }
            Instruction::Store { source, base, offset, size } => {
                if let Typed::Frame(at) = self.address(binary, base, offset) {
                    self.slots.insert(at, self.get(source).clone());
                }
                self.unread.insert(self.read(base, offset, size));
                return self.available.clear();
            }
            // Such a call only stands for a prologue.
            Instruction::Jal { rd: Register::T0, .. } => Typed::Unknown,
            call if call.is_call() => return self.call(binary, pc),
            Instruction::Atomic { .. } | Instruction::Ecall => {
                self.available.clear();
                Typed::Unknown
            }
            _ => Typed::Unknown,
        };
        self.set(target, result);
    }

    fn call(&mut self, binary: &Binary, pc: u64) {
        self.available.clear();
        self.prepared.clear();
        for argument in (0..8).map(Register::argument) {
            if let &Typed::Frame(at) = self.get(argument) {
                self.slots.remove(&at);
            }
        }
        let start = match binary.image.instruction_at(pc) {
            Some(Instruction::Jal { .. }) => pc,
            _ => binary.image.beside(pc, -4),
        };
        let callee =
            direct_target(&binary.image, start).and_then(|it| binary.debug.function_at(it));
        self.set(Register::A0, callee.map_or(Typed::Unknown, |it| Typed::of(&it.declared_type())));
        self.set(Register::A1, Typed::Unknown);
    }

    fn load(&self, binary: &Binary, address: &Typed, size: u64) -> Typed {
        let image = &binary.image;
        let is_word = size == u64::from(image.xlen / 8);
        let value = match *address {
            Typed::Frame(at) => self.slots.get(&at).cloned().unwrap_or(Typed::Unknown),
            Typed::Pointer(ref target, _) if target.is_scalar() => scalar(binary, target, 0, size),
            Typed::Pointer(ref target, Some(at)) => scalar(binary, target, at as u64, size),
            Typed::Constant(at) | Typed::Indexed(at) => match (variable(binary, at), address) {
                (Some(Typed::Pointer(of, Some(at))), _) => scalar(binary, &of, at as u64, size),
                (None, Typed::Constant(_)) if is_word => in_offset_table(binary, at),
                _ => Typed::Unknown,
            },
            _ => Typed::Unknown,
        };
        if is_word || value.is_integer() { value } else { NUMBER }
    }
}

fn compute(alu: Alu, a: &Typed, b: &Typed) -> Typed {
    use Typed::{Constant, Indexed, Number, Pointer};
    match (alu, a, b) {
        (Alu::Add, other, &Constant(by)) | (Alu::Add, &Constant(by), other)
            if !matches!(other, Number { .. }) =>
        {
            other.moved(by as i64)
        }
        (Alu::Add, &Number { is_masked: false }, &(Constant(at) | Indexed(at)))
        | (Alu::Add, &(Constant(at) | Indexed(at)), &Number { is_masked: false })
        | (Alu::Sh1add | Alu::Sh2add | Alu::Sh3add, Number { .. }, &(Constant(at) | Indexed(at))) => {
            Indexed(at)
        }
        (Alu::Slt | Alu::Sltu, ..) => NUMBER,
        (Alu::Sub, Pointer(..), Pointer(..)) => Number { is_masked: true },
        (Alu::Sub, _, Pointer(..)) => Typed::Unknown,
        (Alu::Add | Alu::Sh1add | Alu::Sh2add | Alu::Sh3add, ..) => a.mixed(b, false),
        // A mask that keeps the high bits aligns, and any other leaves an index.
        (Alu::And, _, &Constant(mask)) if mask.cast_signed() >= 0 && mask < 1 << 16 => NUMBER,
        _ => match a.mixed(b, matches!(alu, Alu::And | Alu::Andn | Alu::Xor)) {
            Pointer(target, _) => Pointer(target, None),
            other => other,
        },
    }
}

/// What the `size` bytes at `offset` in an object of the type `of` are.
fn scalar(binary: &Binary, of: &Type, offset: u64, size: u64) -> Typed {
    let parts = binary.debug.parts_at(of, offset).into_iter();
    let values = parts.filter(|it| it.size == size).map(|it| Typed::of(&it));
    values.reduce(|a, b| a.join(&b)).unwrap_or(Typed::Unknown)
}

/// A pointer into the variable at `address`, if there is one.
pub fn variable(binary: &Binary, address: u64) -> Option<Typed> {
    let Binary { image, debug, .. } = binary;
    let is_variable = |it: &&Symbol| matches!(it.kind, SymbolKind::Object | SymbolKind::Import);
    let symbol =
        image.symbols.object_at(address).or(image.symbols.at(address)).filter(is_variable)?;
    Some(
        match debug.static_at(symbol.address) {
            Some(entry) => Typed::Pointer(entry.declared_type().into(), Some(0)),
            // The compiler has made it up, or has split a variable.
            None if symbol.is_local => Typed::Unknown,
            None => declared(binary, &symbol.name),
        }
        .moved(address.wrapping_sub(symbol.address) as i64),
    )
}

fn declared(binary: &Binary, name: &str) -> Typed {
    let mut declarations = binary.debug.unplaced_variables();
    let found = declarations.find(|it| it.symbol_name().as_deref() == Some(name));
    found.map_or(Typed::Undescribed, |it| Typed::Pointer(it.declared_type().into(), Some(0)))
}

/// The word at an `address` that may be in the GOT.
fn in_offset_table(binary: &Binary, address: u64) -> Typed {
    match binary.image.import_slots.get(&address) {
        Some(name) => declared(binary, name),
        None if binary.image.constant.contains(address) => {
            Typed::Constant(binary.image.word(address))
        }
        None => Typed::Unknown,
    }
}
