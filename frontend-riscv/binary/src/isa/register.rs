//! The registers: the integer ones first, and then those of the floating-point unit.

use std::fmt;

use crate::softfloat::{FLEN, Flagged, Rounding};

const NAMES: [&str; Register::COUNT] = [
    "zero",
    "ra",
    "sp",
    "gp",
    "tp",
    "t0",
    "t1",
    "t2",
    "s0",
    "s1",
    "a0",
    "a1",
    "a2",
    "a3",
    "a4",
    "a5",
    "a6",
    "a7",
    "s2",
    "s3",
    "s4",
    "s5",
    "s6",
    "s7",
    "s8",
    "s9",
    "s10",
    "s11",
    "t3",
    "t4",
    "t5",
    "t6",
    "reservation",
    "ft0",
    "ft1",
    "ft2",
    "ft3",
    "ft4",
    "ft5",
    "ft6",
    "ft7",
    "fs0",
    "fs1",
    "fa0",
    "fa1",
    "fa2",
    "fa3",
    "fa4",
    "fa5",
    "fa6",
    "fa7",
    "fs2",
    "fs3",
    "fs4",
    "fs5",
    "fs6",
    "fs7",
    "fs8",
    "fs9",
    "fs10",
    "fs11",
    "ft8",
    "ft9",
    "ft10",
    "ft11",
    "frm",
    "fflags",
    "choices",
    "countdown",
    "sample",
    "mstatus",
    "mie",
    "mtvec",
    "mepc",
    "mcause",
    "mtval",
    "mscratch",
    "mstatus.mie",
    "is_user",
    "pmp",
    "nesting",
    "is_interruptible",
];

/// One of `x0` to `x31`, the reservation, one of `f0` to `f31`, a field of `fcsr`, a word in which
/// rotor keeps track of the environment, or a part of the privileged state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register(u8);

impl Register {
    pub const ZERO: Self = Self(0);
    pub const RA: Self = Self(1);
    pub const SP: Self = Self(2);
    pub const GP: Self = Self(3);
    pub const TP: Self = Self(4);
    pub const T0: Self = Self(5);
    pub const T1: Self = Self(6);
    pub const T2: Self = Self(7);
    pub const T3: Self = Self(28);
    pub const FP: Self = Self(8);
    pub const A0: Self = Self(10);
    pub const A1: Self = Self(11);
    /// The address that the last `lr` reserved, which no instruction can name.
    pub const RESERVATION: Self = Self(32);
    /// How many come before those of the floating-point unit.
    pub const INTEGERS: usize = 33;
    pub const FA0: Self = Self::A0.float();
    pub const FA1: Self = Self(Self::FA0.0 + 1);
    pub const FRM: Self = Self(65);
    pub const FFLAGS: Self = Self(66);
    /// How many bytes the environment has chosen so far. No instruction can name it either.
    pub const CHOICES: Self = Self(67);
    /// How many words of accesses to devices come before the one that is compared, and that word.
    pub const COUNTDOWN: Self = Self(68);
    pub const SAMPLE: Self = Self(69);
    /// All of `mstatus` but for [`Register::MSTATUS_MIE`].
    pub const MSTATUS: Self = Self(70);
    pub const MIE: Self = Self(71);
    pub const MTVEC: Self = Self(72);
    pub const MEPC: Self = Self(73);
    pub const MCAUSE: Self = Self(74);
    pub const MTVAL: Self = Self(75);
    pub const MSCRATCH: Self = Self(76);
    /// It is apart so that it stays a constant where the other fields vary.
    pub const MSTATUS_MIE: Self = Self(77);
    pub const IS_USER: Self = Self(78);
    /// Whether the first entry of the PMP covers all memory, and above that whether it allows all.
    pub const PMP: Self = Self(79);
    /// How many interrupts are being handled.
    pub const NESTING: Self = Self(80);
    /// Whether an interrupt before the next instruction could differ from one before the last.
    pub const IS_INTERRUPTIBLE: Self = Self(81);
    pub const COUNT: usize = 82;

    /// The register `x<number>`.
    pub fn numbered(number: u32) -> Option<Self> {
        (number < 32).then_some(Self(number as u8))
    }

    /// The register in the five bits of an instruction from bit `low` up.
    pub(super) fn field(bits: u32, low: u32) -> Self {
        Self((bits >> low & 31) as u8)
    }

    /// The register `a<position>`.
    pub fn argument(position: u64) -> Self {
        Self(Self::A0.0 + position as u8)
    }

    /// The floating-point register with the number of this integer one.
    pub const fn float(self) -> Self {
        Self(self.0 + Self::INTEGERS as u8)
    }

    /// The integer register with the number of this one.
    pub fn integer(self) -> Self {
        if self.is_float() { Self(self.0 - Self::INTEGERS as u8) } else { self }
    }

    /// The register `s<position>`.
    pub(super) fn saved(position: u32) -> Self {
        Self(position as u8 + if position < 2 { 8 } else { 16 })
    }

    /// Whether this is one of `f0` to `f31`.
    pub fn is_float(self) -> bool {
        (Self::ZERO.float().0..Self::FRM.0).contains(&self.0)
    }

    /// Whether it is that, or a field of `fcsr`.
    pub fn is_in_float_unit(self) -> bool {
        (Self::INTEGERS..=Self::FFLAGS.index()).contains(&self.index())
    }

    pub fn is_privileged(self) -> bool {
        self.0 >= Self::MSTATUS.0
    }

    /// Whether no instruction has it as an operand.
    pub fn is_ghost(self) -> bool {
        self == Self::RESERVATION || self.0 >= Self::CHOICES.0
    }

    pub fn width(self, xlen: u32) -> u32 {
        match self {
            Self::MSTATUS_MIE | Self::IS_USER | Self::IS_INTERRUPTIBLE => 1,
            Self::PMP => 2,
            Self::FRM => Rounding::BITS,
            Self::FFLAGS => Flagged::FLAGS,
            _ if self.is_float() => FLEN,
            _ => xlen,
        }
    }

    /// The register called `a0`, `x10`, `fa0`, `f10` or the like.
    pub fn named(name: &str) -> Option<Self> {
        let by_role = NAMES.iter().position(|&known| known == name).map(|index| Self(index as u8));
        let by_number = |letter| Self::numbered(name.strip_prefix(letter)?.parse().ok()?);
        let found = by_role.or_else(|| by_number('x')).or_else(|| by_number('f').map(Self::float));
        let found = found.filter(|found| !found.is_ghost());
        found.or((name == "fp").then_some(Self::FP))
    }

    pub fn all() -> [Self; Self::COUNT] {
        std::array::from_fn(|index| Self(index as u8))
    }

    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// Whether calls keep their return address here.
    pub fn is_link(self) -> bool {
        self == Self::RA || self == Self::T0
    }
}

impl fmt::Display for Register {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(NAMES[self.index()])
    }
}
