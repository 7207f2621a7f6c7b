//! The type [`Word`], and the operators on those that are numbers.

use crate::{Op, Term, mask, signed};

/// A bit-vector of at most 64 bits, or an array, whose width counts as 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs, reason = "the fields are what their names say")]
pub enum Word {
    /// Never a constant.
    Term { term: Term, width: u32 },
    /// A number, which needs no arena.
    Known { value: u64, width: u32 },
}

impl Word {
    /// The bit 0.
    pub const FALSE: Self = Self::new(1, 0);
    /// The bit 1.
    pub const TRUE: Self = Self::new(1, 1);

    /// The low `width` bits of `value`.
    #[inline]
    pub const fn new(width: u32, value: u64) -> Self {
        Self::Known { value: value & mask(width), width }
    }

    /// A constant as wide as this word.
    #[inline]
    pub fn like(self, value: u64) -> Self {
        Self::new(self.width(), value)
    }

    /// The number of bits.
    #[inline]
    pub fn width(self) -> u32 {
        let (Self::Term { width, .. } | Self::Known { width, .. }) = self;
        width
    }

    /// False for arrays, and for the double-width product inside a high multiplication.
    pub fn is_machine_sized(self) -> bool {
        (1..=64).contains(&self.width())
    }

    /// The number, if it is one.
    #[inline]
    pub fn known(self) -> Option<u64> {
        if let Self::Known { value, .. } = self { Some(value) } else { None }
    }

    /// The term, if it is one.
    #[inline]
    pub fn term(self) -> Option<Term> {
        if let Self::Term { term, .. } = self { Some(term) } else { None }
    }

    /// The number that this is. Panics on a term, which a concrete run never makes.
    #[inline]
    pub fn number(self) -> u64 {
        self.known().expect("operations on numbers give numbers")
    }

    /// Whether it is the number 0.
    pub fn is_zero(self) -> bool {
        self.known() == Some(0)
    }

    /// Whether it is the number with every bit set.
    pub fn is_ones(self) -> bool {
        self.known() == Some(mask(self.width()))
    }
}

impl From<bool> for Word {
    #[inline]
    fn from(bit: bool) -> Self {
        Self::new(1, bit.into())
    }
}

/// An operator on numbers, without the allocations of [`BitVec`](crate::BitVec). A unary one
/// ignores the second.
#[inline]
pub fn fold(op: Op, first: Word, second: Word) -> Word {
    let (a, b, width) = (first.number(), second.number(), first.width());
    let (signed_a, signed_b) = (signed(a, width), signed(b, width));
    first.like(match op {
        Op::Eq => return (a == b).into(),
        Op::Ult => return (a < b).into(),
        Op::Slt => return (signed_a < signed_b).into(),
        Op::Slice { high, low } => return Word::new(high - low + 1, a >> low),
        Op::Uext(added) => return Word::new(width + added, a),
        Op::Sext(added) => return Word::new(width + added, signed_a as u64),
        Op::Concat => return Word::new(width + second.width(), a << second.width() | b),
        Op::Not => !a,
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
    })
}
