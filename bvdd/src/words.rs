//! Words: diagrams whose leaves are numbers of up to 64 bits.

use crate::cache::{Family, Tag};
use crate::{ByteSet, Diagram, Forest, Meter, Result, Var};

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
    fn evaluate(self, width: u32, a: u64, b: u64) -> u64 {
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

impl<M: Meter> Forest<M> {
    /// The word that is the value of `var`.
    pub fn byte(&mut self, var: Var) -> Result<Diagram> {
        let leaves = (0..256).map(|value| self.leaf(value)).collect::<Result<Vec<_>>>()?;
        let start = self.drafts.len();
        (0..=u8::MAX)
            .zip(leaves)
            .for_each(|(value, leaf)| self.draft(ByteSet::single(value), leaf));
        self.finish(var, start)
    }

    /// `operator` on the low `width` bits of two words. Panics unless the width is 1 to 64.
    pub fn word(
        &mut self,
        operator: Operator,
        width: u32,
        a: Diagram,
        b: Diagram,
    ) -> Result<Diagram> {
        assert!((1..=u64::BITS).contains(&width), "a word has 1 to 64 bits");
        let tag = self.cache.tag(Family::Word(operator, width));
        self.zipped(tag, a, b, &|a, b| operator.evaluate(width, a, b))
    }

    /// Any function of one word.
    pub fn map(&mut self, word: Diagram, function: impl Fn(u64) -> u64) -> Result<Diagram> {
        self.zip(word, Diagram::EMPTY, |value, _| function(value))
    }

    /// Any function of two words.
    pub fn zip(
        &mut self,
        a: Diagram,
        b: Diagram,
        function: impl Fn(u64, u64) -> u64,
    ) -> Result<Diagram> {
        let tag = self.cache.fresh_tag();
        self.zipped(tag, a, b, &function)
    }

    fn zipped(
        &mut self,
        tag: Tag,
        a: Diagram,
        b: Diagram,
        function: &impl Fn(u64, u64) -> u64,
    ) -> Result<Diagram> {
        match self.as_constant(a).zip(self.as_constant(b)) {
            Some((a, b)) => self.leaf(function(a, b)),
            None => self.apply(tag, a, b, |forest, a, b| forest.zipped(tag, a, b, function)),
        }
    }
}
