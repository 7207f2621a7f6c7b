//! The integer registers.

use std::fmt;

const NAMES: [&str; 32] = [
    "zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1", "a0", "a1", "a2", "a3", "a4",
    "a5", "a6", "a7", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4",
    "t5", "t6",
];

/// One of `x0` to `x31`, or the reservation.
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
    pub const FP: Self = Self(8);
    pub const A0: Self = Self(10);
    /// The address that the last `lr` reserved, which no instruction can name.
    pub const RESERVATION: Self = Self(32);
    pub const COUNT: usize = 33;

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

    /// The register called `a0`, `x10` or the like.
    pub fn named(name: &str) -> Option<Self> {
        let by_role = NAMES.iter().position(|&known| known == name).map(|index| Self(index as u8));
        let by_number = || Self::numbered(name.strip_prefix('x')?.parse().ok()?);
        by_role.or_else(by_number).or((name == "fp").then_some(Self::FP))
    }

    pub fn all() -> [Self; Self::COUNT] {
        std::array::from_fn(|index| Self(index as u8))
    }

    pub fn index(self) -> usize {
        self.0.into()
    }

    /// Whether calls keep their return address here.
    pub fn is_link(self) -> bool {
        self == Self::RA || self == Self::T0
    }
}

impl fmt::Display for Register {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(NAMES.get(self.index()).unwrap_or(&"reservation"))
    }
}
