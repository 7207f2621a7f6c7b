//! The operators on words, by name.

use super::{Interval, Word, Words, fold, term_of};
use crate::Op;

impl Words {
    /// A binary operator of BTOR2 that [`fold`] knows.
    #[inline]
    pub fn binary(&self, op: Op, a: Word, b: Word) -> Word {
        debug_assert!(op == Op::Concat || a.width() == b.width(), "operands of `{}`", op.name());
        if a.known().and(b.known()).is_some() { fold(op, a, b) } else { self.build(op, [a, b]) }
    }

    #[inline]
    fn unary(&self, op: Op, a: Word) -> Word {
        if a.known().is_some() { fold(op, a, a) } else { self.build(op, [a]) }
    }

    /// Operands beyond the arity of `op` are ignored.
    pub(super) fn build<const N: usize>(&self, op: Op, operands: [Word; N]) -> Word {
        self.with_terms(operands, |terms, operands| terms.build(op, &operands[..op.arity()]))
    }

    /// `a + b`
    pub fn add(&self, a: Word, b: Word) -> Word {
        self.binary(Op::Add, a, b)
    }

    /// `a - b`
    pub fn subtract(&self, a: Word, b: Word) -> Word {
        self.binary(Op::Sub, a, b)
    }

    /// `word` plus a constant.
    pub fn offset(&self, word: Word, offset: u64) -> Word {
        self.add(word, word.like(offset))
    }

    /// `constant` plus each word times its factor.
    pub fn weighted_sum(
        &self,
        constant: Word,
        parts: impl IntoIterator<Item = (Word, u64)>,
    ) -> Word {
        let parts = Vec::from_iter(parts);
        self.with_terms([constant], |terms, [constant]| {
            let parts = parts.into_iter().map(|(word, factor)| (term_of(terms, word), factor));
            let parts = Vec::from_iter(parts);
            terms.weighted_sum(constant, &parts)
        })
    }

    /// The upper half of the unsigned product.
    pub fn multiply_high(&self, a: Word, b: Word) -> Word {
        let width = a.width();
        if let (Some(x), Some(y)) = (a.known(), b.known()) {
            return a.like(((u128::from(x) * u128::from(y)) >> width) as u64);
        }
        self.with_terms([a, b], |terms, factors| {
            let [a, b] = factors.map(|factor| terms.zero_extend(factor, width));
            let product = terms.multiply(a, b);
            terms.slice(product, 2 * width - 1, width)
        })
    }

    /// `a == b`
    pub fn equal(&self, a: Word, b: Word) -> Word {
        self.binary(Op::Eq, a, b)
    }

    /// `a != b`
    pub fn differ(&self, a: Word, b: Word) -> Word {
        self.not(self.equal(a, b))
    }

    /// Whether `word` is the constant `value`.
    pub fn is(&self, word: Word, value: u64) -> Word {
        self.equal(word, word.like(value))
    }

    /// `a < b`, unsigned.
    pub fn less(&self, a: Word, b: Word) -> Word {
        self.binary(Op::Ult, a, b)
    }

    /// `a < b`, signed.
    pub fn signed_less(&self, a: Word, b: Word) -> Word {
        self.binary(Op::Slt, a, b)
    }

    /// Whether `word` lies in `interval`.
    pub fn is_within(&self, word: Word, interval: Interval) -> Word {
        let distance = self.offset(word, interval.low.wrapping_neg());
        let is_outside = self.less(word.like(interval.span), distance);
        if is_outside.term().is_some() {
            self.range_checks.borrow_mut().insert(is_outside);
        }
        self.not(is_outside)
    }

    /// Whether a comparison comes from [`Words::is_within`].
    pub fn is_range_check(&self, word: Word) -> bool {
        self.range_checks.borrow().contains(&word)
    }

    /// `~word`
    pub fn not(&self, word: Word) -> Word {
        self.unary(Op::Not, word)
    }

    /// `a & b`
    pub fn and(&self, a: Word, b: Word) -> Word {
        self.binary(Op::And, a, b)
    }

    /// `a | b`
    pub fn or(&self, a: Word, b: Word) -> Word {
        self.binary(Op::Or, a, b)
    }

    /// `a ^ b`
    pub fn xor(&self, a: Word, b: Word) -> Word {
        self.binary(Op::Xor, a, b)
    }

    /// `a & ~b`
    pub fn unless(&self, a: Word, b: Word) -> Word {
        self.and(a, self.not(b))
    }

    /// The disjunction of conditions.
    pub fn any(&self, conditions: impl IntoIterator<Item = Word>) -> Word {
        conditions.into_iter().fold(Word::FALSE, |any, condition| self.or(any, condition))
    }

    /// The conjunction of conditions.
    pub fn all(&self, conditions: impl IntoIterator<Item = Word>) -> Word {
        conditions.into_iter().fold(Word::TRUE, |all, condition| self.and(all, condition))
    }

    /// `then` where `condition` holds, and `otherwise` elsewhere.
    pub fn ite(&self, condition: Word, then: Word, otherwise: Word) -> Word {
        match condition {
            Word::FALSE => otherwise,
            _ if condition == Word::TRUE || then == otherwise => then,
            _ => self.build(Op::Ite, [condition, then, otherwise]),
        }
    }

    /// The `width` bits of `word` from bit `low` up.
    pub fn slice(&self, word: Word, low: u32, width: u32) -> Word {
        self.unary(Op::Slice { high: low + width - 1, low }, word)
    }

    /// Bit `index` of `word`.
    pub fn bit(&self, word: Word, index: u32) -> Word {
        self.slice(word, index, 1)
    }

    /// The highest bit of `word`.
    pub fn sign(&self, word: Word) -> Word {
        self.bit(word, word.width() - 1)
    }

    /// `high` above `low`.
    pub fn concat(&self, high: Word, low: Word) -> Word {
        self.binary(Op::Concat, high, low)
    }

    /// The words side by side, the first one lowest. There must be at least one.
    pub fn join(&self, parts: impl IntoIterator<Item = Word>) -> Word {
        parts.into_iter().reduce(|low, high| self.concat(high, low)).expect("a word has a part")
    }

    /// `word` cut, or filled up with zeros, to `width` bits.
    pub fn zero_extend(&self, word: Word, width: u32) -> Word {
        self.extend(word, width, false)
    }

    /// `word` cut, or filled up with copies of its sign, to `width` bits.
    pub fn sign_extend(&self, word: Word, width: u32) -> Word {
        self.extend(word, width, true)
    }

    /// One of [`Words::sign_extend`] and [`Words::zero_extend`].
    #[inline]
    pub fn extend(&self, word: Word, width: u32, is_signed: bool) -> Word {
        match width.checked_sub(word.width()) {
            Some(added) if is_signed => self.unary(Op::Sext(added), word),
            Some(added) => self.unary(Op::Uext(added), word),
            None => self.slice(word, 0, width),
        }
    }
}
