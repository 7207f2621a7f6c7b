//! A word is a number or a term. Code written over words both runs programs and builds models.

use btor2::{Op, Term};

/// A bit-vector of at most 64 bits, or an array, whose width counts as 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Word {
    /// Never a constant. It sorts first, which puts a constant last among commuting operands.
    Term {
        term: Term,
        width: u32,
    },
    Known {
        value: u64,
        width: u32,
    },
}

impl Word {
    pub const FALSE: Self = Self::new(1, 0);
    pub const TRUE: Self = Self::new(1, 1);

    /// The low `width` bits of `value`.
    pub const fn new(width: u32, value: u64) -> Self {
        Self::Known { value: value & mask(width), width }
    }

    /// A constant as wide as this word.
    pub fn like(self, value: u64) -> Self {
        Self::new(self.width(), value)
    }

    pub fn width(self) -> u32 {
        let (Self::Term { width, .. } | Self::Known { width, .. }) = self;
        width
    }

    pub fn known(self) -> Option<u64> {
        match self {
            Self::Known { value, .. } => Some(value),
            Self::Term { .. } => None,
        }
    }

    pub fn term(self) -> Option<Term> {
        match self {
            Self::Term { term, .. } => Some(term),
            Self::Known { .. } => None,
        }
    }

    /// The number that this is. Panics on a term, which a concrete run never makes.
    pub fn number(self) -> u64 {
        self.known().expect("operations on numbers give numbers")
    }

    pub fn is_zero(self) -> bool {
        self.known() == Some(0)
    }

    pub fn is_ones(self) -> bool {
        self.known() == Some(mask(self.width()))
    }
}

impl From<bool> for Word {
    fn from(bit: bool) -> Self {
        Self::new(1, bit.into())
    }
}

/// The number whose low `width` bits are set.
pub const fn mask(width: u32) -> u64 {
    if width >= 64 { u64::MAX } else { (1 << width) - 1 }
}

/// The low `width` bits of `value`, read as a signed number.
pub fn signed(value: u64, width: u32) -> i64 {
    (value << (64 - width)) as i64 >> (64 - width)
}

/// The number with these bytes, the lowest first. Any beyond the eighth are dropped.
pub fn little_endian(bytes: impl DoubleEndedIterator<Item = u8>) -> u64 {
    bytes.rev().fold(0, |high, byte| high << 8 | u64::from(byte))
}

/// A binary operator of BTOR2 on numbers.
pub fn fold(op: Op, width: u32, a: u64, b: u64) -> Word {
    let (signed_a, signed_b) = (signed(a, width), signed(b, width));
    let value = match op {
        Op::Eq => return (a == b).into(),
        Op::Ult => return (a < b).into(),
        Op::Slt => return (signed_a < signed_b).into(),
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Udiv => a.checked_div(b).unwrap_or(u64::MAX),
        Op::Urem => a.checked_rem(b).unwrap_or(a),
        Op::Sdiv if b == 0 => (if signed_a < 0 { 1 } else { -1_i64 }) as u64,
        Op::Sdiv => signed_a.wrapping_div(signed_b) as u64,
        Op::Srem if b == 0 => a,
        Op::Srem => signed_a.wrapping_rem(signed_b) as u64,
        Op::Sll | Op::Srl if b >= width.into() => 0,
        Op::Sll => a << b,
        Op::Srl => a >> b,
        Op::Sra => (signed_a >> b.min(63)) as u64,
        _ => unreachable!("words have no operator `{}`", op.name()),
    };
    Word::new(width, value)
}
