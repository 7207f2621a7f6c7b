//! Constant propagation over one function, for the addresses that it makes itself.
//!
//! A register holds a constant offset from 0, from the top of the frame or from `tp`, maybe plus
//! something that varies: an index, or the progress of a loop. The constant is then that of the
//! first round.

use std::collections::BTreeSet;

use petgraph::graphmap::DiGraphMap;
use petgraph::visit::{DfsPostOrder, Walker};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::Binary;
use crate::cfg::{instructions, successors};
use crate::elf::{Linking, Symbol};
use crate::isa::{Alu, Instruction, Operand, Register, Width};

/// The longest routine that `-msave-restore` calls in place of a prologue.
const MAX_MILLICODE: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    Zero,
    Frame,
    Thread,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// Anything, to which this was added last. gcc adds a part of a frame's offset to the index.
    Unknown(i64),
    Exact(Base, i64),
    /// With the constant at which it began to vary, which tells it from the others.
    Varying {
        base: Base,
        offset: i64,
        root: i64,
        /// Whether an index was added, and it does not only move on in a loop.
        is_indexed: bool,
    },
}

pub type Registers = [Content; Register::INTEGERS];
const UNKNOWN: Content = Content::Unknown(0);

impl Content {
    fn moved(self, by: i64) -> Self {
        match self {
            Self::Unknown(_) => Self::Unknown(by),
            Self::Exact(base, offset) => Self::Exact(base, offset.wrapping_add(by)),
            Self::Varying { base, offset, root, is_indexed } => {
                Self::Varying { base, offset: offset.wrapping_add(by), root, is_indexed }
            }
        }
    }

    fn varying(self) -> Self {
        let Self::Exact(base, offset) = self else { return self };
        Self::Varying { base, offset, root: offset, is_indexed: false }
    }

    fn indexed(self) -> Self {
        let Self::Varying { base, offset, root, .. } = self.varying() else { return self };
        Self::Varying { base, offset, root, is_indexed: true }
    }

    fn root(self) -> Option<(Base, i64)> {
        let Self::Varying { base, root, .. } = self.varying() else { return None };
        Some((base, root))
    }

    fn join(self, other: Self) -> Self {
        match self.root() {
            _ if self == other => self,
            root @ Some(_) if root == other.root() => self.varying(),
            _ => UNKNOWN,
        }
    }
}

/// What the registers hold before each instruction of `function` that can be reached.
pub fn propagate(binary: &Binary, function: &Symbol) -> Vec<(u64, Instruction, Registers)> {
    let code: FxHashMap<u64, Instruction> = instructions(&binary.image, function).collect();
    let graph = graph(binary, function, &code);
    let mut order: Vec<u64> = DfsPostOrder::new(&graph, function.address).iter(&graph).collect();
    order.retain(|pc| code.contains_key(pc));
    order.reverse();
    // For a register at a loop head: whether it is unknown there, and not just varying.
    let mut widened = FxHashMap::<(u64, usize), bool>::default();
    loop {
        let mut before = FxHashMap::from_iter([(function.address, at_entry(binary))]);
        let (mut done, mut is_stable) = (BTreeSet::new(), true);
        for &pc in &order {
            let mut registers = before[&pc];
            for (index, content) in registers.iter_mut().enumerate() {
                match widened.get(&(pc, index)) {
                    Some(true) => *content = UNKNOWN,
                    Some(false) => *content = content.varying(),
                    None => {}
                }
            }
            before.insert(pc, registers);
            done.insert(pc);
            step(binary, pc, code[&pc], &mut registers);
            for next in graph.neighbors(pc) {
                let known = before.entry(next).or_insert(registers);
                for (index, (old, new)) in known.iter_mut().zip(registers).enumerate() {
                    if !done.contains(&next) {
                        *old = old.join(new);
                    } else if old.join(new) != *old && *old != UNKNOWN {
                        let is_unknown = widened.contains_key(&(next, index));
                        is_stable &= widened.insert((next, index), is_unknown) == Some(true);
                    }
                }
            }
        }
        if is_stable {
            return order.into_iter().map(|pc| (pc, code[&pc], before[&pc])).collect();
        }
    }
}

/// A jump through a table may go to the start of any block.
pub fn graph(
    binary: &Binary,
    function: &Symbol,
    code: &FxHashMap<u64, Instruction>,
) -> DiGraphMap<u64, (), FxBuildHasher> {
    let (mut graph, mut fallen_into) = (DiGraphMap::default(), BTreeSet::new());
    graph.add_node(function.address);
    let addresses = BTreeSet::from_iter(code.keys().copied());
    for &pc in &addresses {
        for next in successors(&binary.image, pc).into_iter().filter(|it| code.contains_key(it)) {
            graph.add_edge(pc, next, ());
            fallen_into.insert(next);
        }
    }
    let is_table = |pc: &&u64| matches!(code[pc], Instruction::Jalr { rd: Register::ZERO, base, .. } if !base.is_link());
    for &jump in addresses.iter().filter(is_table) {
        for &case in addresses.difference(&fallen_into).filter(|&&it| it != function.address) {
            graph.add_edge(jump, case, ());
        }
    }
    graph
}

fn at_entry(binary: &Binary) -> Registers {
    let mut registers = [UNKNOWN; Register::INTEGERS];
    registers[Register::ZERO.index()] = Content::Exact(Base::Zero, 0);
    registers[Register::SP.index()] = Content::Exact(Base::Frame, 0);
    registers[Register::TP.index()] = Content::Exact(Base::Thread, 0);
    if let Some(address) = binary.global_pointer {
        registers[Register::GP.index()] = Content::Exact(Base::Zero, address as i64);
    }
    registers
}

fn step(binary: &Binary, pc: u64, instruction: Instruction, registers: &mut Registers) {
    let (image, number) = (&binary.image, |value| Content::Exact(Base::Zero, value));
    let result = match instruction {
        Instruction::Compound(compound) => {
            return compound.parts().into_iter().for_each(|part| step(binary, pc, part, registers));
        }
        // What a relocation has given an object needs no guess.
        _ if image.references.in_code.contains_key(&pc) => UNKNOWN,
        // What comes from the GOT is the offset of a variable, and no index into the first.
        Instruction::Compute { rs1, operand: Operand::Register(rs2), .. }
            if [[rs1, rs2], [rs2, rs1]].iter().any(|&[base, offset]| {
                base == Register::TP && matches!(registers[offset.index()], Content::Unknown(_))
            }) =>
        {
            UNKNOWN
        }
        Instruction::Lui { value, .. } => number(value),
        Instruction::Auipc { offset, .. } => number(image.beside(pc, offset) as i64),
        Instruction::Compute { alu, width, rs1, operand, .. } => {
            let b = match operand {
                Operand::Register(register) => registers[register.index()],
                Operand::Immediate(value) => number(value),
                Operand::None => UNKNOWN,
            };
            compute(binary, alu, width, registers[rs1.index()], b)
        }
        Instruction::Jal { rd: Register::T0, offset } => {
            return run_millicode(binary, image.beside(pc, offset), registers);
        }
        // A compiler reads no other register that a call may change, unless it knows better.
        call if call.is_call() => {
            registers[Register::A0.index()..=Register::A1.index()].fill(UNKNOWN);
            UNKNOWN
        }
        _ => UNKNOWN,
    };
    let (target, _) = instruction.registers();
    if target != Register::ZERO && !target.is_in_float_unit() {
        registers[target.index()] = result;
    }
}

fn compute(binary: &Binary, alu: Alu, width: Width, a: Content, b: Content) -> Content {
    use Content::{Exact, Unknown, Varying};
    let is_address = |content: Content| match content {
        Exact(Base::Zero, at) | Varying { base: Base::Zero, offset: at, .. } => {
            // A position-independent file lies at 0, where its headers and code look like offsets.
            let (image, address) = (&binary.image, binary.image.beside(0, at));
            image.mapped.contains(address)
                && (image.linking != Linking::PositionIndependent
                    || address >= image.code.span().start && !image.code.contains(address))
        }
        Unknown(_) => false,
        _ => true,
    };
    let sum = |a: Content, b: Content| match (a, b) {
        (Exact(Base::Zero, by), other) if !is_address(a) => other.moved(by),
        (Exact(Base::Zero, by), other @ Exact(..)) => other.moved(by),
        (Unknown(bias), Exact(Base::Frame, _)) if bias % 16 == 0 => b.moved(bias).indexed(),
        _ if is_address(b) && !is_address(a) => b.indexed(),
        _ => UNKNOWN,
    };
    match (alu, width, a, b) {
        (Alu::Add, Width::Word, Exact(Base::Zero, _), Exact(Base::Zero, by)) => a.moved(by),
        (_, Width::Word, ..) => UNKNOWN,
        (Alu::Add, ..) => Some(sum(b, a)).filter(|&it| it != UNKNOWN).unwrap_or_else(|| sum(a, b)),
        (Alu::Sh1add | Alu::Sh2add | Alu::Sh3add, ..) => sum(UNKNOWN, b),
        (Alu::Sub, _, _, Exact(Base::Zero, by)) if !is_address(b) => a.moved(by.wrapping_neg()),
        (Alu::Sll, _, Exact(Base::Zero, value), Exact(Base::Zero, by)) => {
            Exact(Base::Zero, value.wrapping_shl(by as u32))
        }
        _ => UNKNOWN,
    }
}

fn run_millicode(binary: &Binary, mut pc: u64, registers: &mut Registers) {
    for _ in 0..MAX_MILLICODE {
        match (binary.image.instruction_at(pc), &successors(&binary.image, pc)[..]) {
            (Some(Instruction::Jalr { .. }), []) => return,
            (Some(instruction), &[next]) if !instruction.is_call() => {
                step(binary, pc, instruction, registers);
                pc = next;
            }
            _ => break,
        }
    }
    registers[Register::RA.index()..].fill(UNKNOWN);
}
