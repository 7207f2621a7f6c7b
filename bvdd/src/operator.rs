//! The operators on words, and their values.

/// An operator on two words of one width, with the meaning that SMT-LIB gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Operator {
    /// The sum, modulo the width.
    Add,
    /// The difference, modulo the width.
    Subtract,
    /// The product, modulo the width.
    Multiply,
    /// The unsigned quotient; all ones for a divisor of 0.
    Divide,
    /// The unsigned remainder; the dividend for a divisor of 0.
    Remainder,
    /// Bitwise and.
    And,
    /// Bitwise or.
    Or,
    /// Bitwise exclusive or.
    Xor,
    /// A shift that gives 0 from the width on.
    ShiftLeft,
    /// A shift that fills with zeros.
    ShiftRight,
    /// A shift that fills with the sign.
    ShiftRightSigned,
    /// The set where the words are equal.
    Equal,
    /// The set where the first is less, unsigned.
    Less,
    /// The set where the first is less, in two's complement.
    LessSigned,
}

impl Operator {
    pub(crate) fn evaluate(self, width: u32, a: u64, b: u64) -> u64 {
        let spare = u64::BITS - width;
        let (a, b) = (a << spare >> spare, b << spare >> spare);
        let signed = |word: u64| (word << spare) as i64 >> spare;
        let distance = b.min(u64::BITS.into()) as u32;
        let result = match self {
            Self::Add => a.wrapping_add(b),
            Self::Subtract => a.wrapping_sub(b),
            Self::Multiply => a.wrapping_mul(b),
            Self::Divide => a.checked_div(b).unwrap_or(u64::MAX),
            Self::Remainder => a.checked_rem(b).unwrap_or(a),
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::ShiftLeft => a.unbounded_shl(distance),
            Self::ShiftRight => a.unbounded_shr(distance),
            Self::ShiftRightSigned => signed(a).unbounded_shr(distance) as u64,
            Self::Equal => (a == b).into(),
            Self::Less => (a < b).into(),
            Self::LessSigned => (signed(a) < signed(b)).into(),
        };
        result << spare >> spare
    }
}
