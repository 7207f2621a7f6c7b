//! The instruction set: RV32 and RV64 with I, M, A, F, D, C, Zba, Zbb, Zbc, Zbs, Zcb, Zcmp, Zfinx,
//! Zicond, Zicsr, the fences and machine mode.
//!
//! # How to add an instruction
//!
//! 1. Name it. One that only computes in integer registers is an [`Alu`], and its meaning goes
//!    beside it in `alu.rs`. One of the floating-point unit is a [`crate::softfloat::Operation`].
//!    Any other is an [`Instruction`], whose meaning goes into `Cpu::execute` in the frontend's
//!    `src/semantics/instruction.rs`.
//! 2. Decode it in `decode.rs`, `compressed.rs` or `float.rs`, and print it in `print.rs`.
//! 3. List it in the frontend's `src/encode/tests/`, which compare it with QEMU.
//!
//! The interpreter, every model and synthesis then have it.

mod alu;
mod compound;
mod compressed;
mod control;
mod decode;
mod extensions;
mod float;
mod print;
mod register;

pub use alu::{Alu, Width};
pub use compound::Compound;
pub use control::{Change, Control, Csr, CsrKind};
pub use decode::{COMPUTING_OPCODES, CUSTOM_0, annotation, decode};
pub use extensions::Extensions;
pub use float::Float;
pub use print::mnemonic;
pub use register::Register;

/// An instruction. A compressed one is the instruction that it expands to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Instruction {
    Lui {
        rd: Register,
        value: i64,
    },
    Auipc {
        rd: Register,
        offset: i64,
    },
    Jal {
        rd: Register,
        offset: i64,
    },
    Jalr {
        rd: Register,
        base: Register,
        offset: i64,
    },
    Branch {
        test: Test,
        rs1: Register,
        rs2: Register,
        offset: i64,
    },
    /// This and the next serve both kinds of registers.
    Load {
        rd: Register,
        base: Register,
        offset: i64,
        size: u32,
        is_signed: bool,
    },
    Store {
        source: Register,
        base: Register,
        offset: i64,
        size: u32,
    },
    Compute {
        alu: Alu,
        width: Width,
        rd: Register,
        rs1: Register,
        operand: Operand,
    },
    Atomic {
        kind: Atomic,
        rd: Register,
        base: Register,
        source: Register,
        size: u32,
    },
    Float(Float),
    Control(Control),
    Compound(Compound),
    Fence,
    /// `fence.i`.
    FenceInstructions,
    Ecall,
    Ebreak,
    Mret,
    Wfi,
    /// It has no encoding. Whoever has patched it into an image knows what its number means.
    Custom(usize),
    /// An R-type instruction of the opcode custom-0, by which instrumented code says what its
    /// source knows. `number` is its `funct7`.
    Annotation {
        number: u8,
        rd: Register,
        rs1: Register,
        rs2: Register,
    },
}

/// The second operand of a computation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    None,
    Register(Register),
    Immediate(i64),
}

/// The condition of a branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    Eq,
    Ne,
    Lt,
    Ge,
    Ltu,
    Geu,
}

/// An instruction of the A extension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Atomic {
    LoadReserved,
    StoreConditional,
    Swap,
    Update(Alu),
}

/// An instruction with the number of bytes that it takes.
#[derive(Clone, Copy, Debug)]
pub struct Decoded {
    pub instruction: Instruction,
    pub length: u64,
}

impl Decoded {
    /// `ret`.
    pub const RETURN: Self = Self {
        instruction: Instruction::Jalr { rd: Register::ZERO, base: Register::RA, offset: 0 },
        length: 4,
    };
}

/// How far the twelve bits that follow a `lui` reach.
pub const LOWER_REACH: u64 = 0x800;

impl Instruction {
    /// `addi`.
    pub fn add(rd: Register, rs1: Register, value: i64) -> Self {
        let operand = Operand::Immediate(value);
        Self::Compute { alu: Alu::Add, width: Width::Full, rd, rs1, operand }
    }

    /// The instructions that it stands for. Most stand for themselves.
    pub fn parts(self) -> Vec<Self> {
        if let Self::Compound(compound) = self { compound.parts() } else { vec![self] }
    }

    /// Whether it goes on at an address that a register holds.
    pub fn is_indirect(self) -> bool {
        matches!(self, Self::Jalr { .. } | Self::Mret) || self.is_return()
    }

    pub fn is_return(self) -> bool {
        matches!(
            self,
            Self::Jalr { rd: Register::ZERO, base: Register::RA, .. }
                | Self::Compound(Compound::PopReturn { .. })
        )
    }

    /// Whether it is illegal in user mode.
    pub fn is_privileged(self) -> bool {
        self == Self::Mret || matches!(self, Self::Control(it) if it.csr.is_privileged())
    }

    /// Whether this jumps and leaves a return address where the ABI expects one.
    pub fn is_call(self) -> bool {
        matches!(self, Self::Jal { rd, .. } | Self::Jalr { rd, .. } if rd.is_link())
    }

    /// The register that it writes, and those that it reads. A compound one gives its last write.
    pub fn registers(self) -> (Register, Vec<Register>) {
        const NONE: Register = Register::ZERO;
        let register =
            |operand| if let Operand::Register(register) = operand { register } else { NONE };
        match self {
            Self::Lui { rd, .. } | Self::Auipc { rd, .. } | Self::Jal { rd, .. } => (rd, vec![]),
            Self::Jalr { rd, base, .. } | Self::Load { rd, base, .. } => (rd, vec![base]),
            Self::Branch { rs1, rs2, .. } => (NONE, vec![rs1, rs2]),
            Self::Store { source, base, .. } => (NONE, vec![source, base]),
            Self::Compute { rd, rs1, operand, .. } => (rd, vec![rs1, register(operand)]),
            Self::Atomic { rd, base, source, .. } => (rd, vec![base, source]),
            Self::Annotation { rd, rs1, rs2, .. } => (rd, vec![rs1, rs2]),
            Self::Float(float) => {
                let mode = float.rounding.is_none().then_some(Register::FRM);
                (float.rd, float.sources().iter().copied().chain(mode).collect())
            }
            Self::Control(Control { csr, rd, operand, .. }) => {
                (rd, [csr.registers(), vec![register(operand)]].concat())
            }
            Self::Compound(compound) => {
                let (mut written, mut read) = (Vec::new(), Vec::new());
                for (target, sources) in compound.parts().into_iter().map(Self::registers) {
                    read.extend(sources.into_iter().filter(|it| !written.contains(it)));
                    written.extend(Some(target).filter(|&it| it != NONE));
                }
                (written.pop().unwrap_or(NONE), read)
            }
            Self::Mret => (NONE, vec![Register::MEPC]),
            Self::Fence | Self::FenceInstructions | Self::Wfi => (NONE, vec![]),
            Self::Ecall | Self::Ebreak | Self::Custom(_) => (NONE, vec![]),
        }
    }

    /// Whether this may change a register of the floating-point unit.
    pub fn changes_floats(self) -> bool {
        match self {
            Self::Load { rd, .. } => rd.is_float(),

            _ => matches!(self, Self::Float(_) | Self::Control(_)),
        }
    }
}

/// The length of the instruction whose first two bytes are `parcel`.
pub fn length(parcel: u32) -> u64 {
    if parcel & 3 == 3 { 4 } else { 2 }
}

/// How an immediate is spread over an instruction: runs of `(highest bit, lowest bit)` of the
/// instruction, each with the bit of the immediate at which it starts.
pub struct Layout(&'static [(u32, u32, u32)]);

impl Layout {
    pub const I: Self = Self(&[(31, 20, 0)]);
    pub const S: Self = Self(&[(31, 25, 5), (11, 7, 0)]);
    pub const U: Self = Self(&[(31, 12, 12)]);
    pub const B: Self = Self(&[(31, 31, 12), (30, 25, 5), (11, 8, 1), (7, 7, 11)]);
    pub const J: Self = Self(&[(31, 31, 20), (30, 21, 1), (20, 20, 11), (19, 12, 12)]);
    pub const CB: Self = Self(&[(12, 12, 8), (11, 10, 3), (6, 5, 6), (4, 3, 1), (2, 2, 5)]);
    pub const CJ: Self = Self(&[
        (12, 12, 11),
        (11, 11, 4),
        (10, 9, 8),
        (8, 8, 10),
        (7, 7, 6),
        (6, 6, 7),
        (5, 3, 1),
        (2, 2, 5),
    ]);

    fn unsigned(&self, bits: u32) -> i64 {
        self.0.iter().map(|&(high, low, start)| i64::from(field(bits, high, low)) << start).sum()
    }

    /// The first run holds the sign.
    pub fn signed(&self, bits: u32) -> i64 {
        let (high, low, start) = self.0[0];
        btor2::word::signed(self.unsigned(bits) as u64, start + high - low + 1)
    }

    /// `bits` with as much of `immediate` as it has room for.
    pub fn replace(&self, bits: u32, immediate: i64) -> u32 {
        self.0.iter().fold(bits, |bits, &(high, low, start)| {
            let run = field(u32::MAX, high, low) << low;
            bits & !run | ((immediate >> start) as u32) << low & run
        })
    }
}

fn field(bits: u32, high: u32, low: u32) -> u32 {
    bits << (31 - high) >> (31 - high + low)
}
