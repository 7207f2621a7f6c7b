//! Bitwise logic, equality and choice.

use btor2::Op;

use super::{Knowledge, Word, Words, mask};

impl Words {
    pub fn not(&self, word: Word) -> Word {
        if let Some(value) = word.known() {
            return word.like(!value);
        }
        self.rewritten(Op::Not, &[word], || match self.view(word)? {
            (Op::Not, [inner, ..]) => Some(inner),
            _ => self.extended_low_half(&[word], || self.not(self.low_half(word))),
        })
    }

    pub fn and(&self, a: Word, b: Word) -> Word {
        self.binary(Op::And, a, b)
    }

    pub fn or(&self, a: Word, b: Word) -> Word {
        self.binary(Op::Or, a, b)
    }

    pub fn xor(&self, a: Word, b: Word) -> Word {
        self.binary(Op::Xor, a, b)
    }

    /// `a` without the bits of `b`. On conditions: `a`, and not `b`.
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

    pub fn equal(&self, a: Word, b: Word) -> Word {
        self.binary(Op::Eq, a, b)
    }

    pub fn differ(&self, a: Word, b: Word) -> Word {
        self.not(self.equal(a, b))
    }

    /// Whether `word` is the constant `value`.
    pub fn is(&self, word: Word, value: u64) -> Word {
        self.equal(word, word.like(value))
    }

    /// `then` where `condition` holds, and `otherwise` elsewhere.
    pub fn ite(&self, condition: Word, then: Word, otherwise: Word) -> Word {
        if condition == Word::TRUE || then == otherwise {
            return then;
        } else if condition == Word::FALSE {
            return otherwise;
        }
        self.rewritten(Op::Ite, &[condition, then, otherwise], || {
            self.rewrite_choice(condition, then, otherwise)
        })
    }

    fn rewrite_choice(&self, condition: Word, then: Word, otherwise: Word) -> Option<Word> {
        if let Some((Op::Not, [opposite, ..])) = self.view(condition) {
            return Some(self.ite(opposite, otherwise, then));
        }
        match (then, otherwise) {
            (Word::TRUE, _) => Some(self.or(condition, otherwise)),
            (Word::FALSE, _) => Some(self.unless(otherwise, condition)),
            (_, Word::TRUE) => Some(self.or(self.not(condition), then)),
            (_, Word::FALSE) => Some(self.and(condition, then)),
            _ if then.known() == Some(1) && otherwise.is_zero() => {
                Some(self.zero_extend(condition, then.width()))
            }
            _ if then.is_zero() && otherwise.known() == Some(1) => {
                Some(self.zero_extend(self.not(condition), then.width()))
            }
            _ => self.extended_low_half(&[then, otherwise], || {
                self.ite(condition, self.low_half(then), self.low_half(otherwise))
            }),
        }
    }

    pub(super) fn rewrite_bitwise(&self, op: Op, a: Word, b: Word) -> Option<Word> {
        let (known_a, known_b) = (self.knowledge(a), self.knowledge(b));
        let is_negation = |x, y| matches!(self.view(x), Some((Op::Not, [inner, ..])) if inner == y);
        let is_low_mask = |bits: &u64| bits & bits.wrapping_add(1) == 0;
        match op {
            _ if is_negation(a, b) || is_negation(b, a) => {
                Some(a.like(if op == Op::And { 0 } else { u64::MAX }))
            }
            Op::Xor if a == b => Some(a.like(0)),
            Op::And | Op::Or if a == b => Some(a),
            Op::And if b.is_zero() => Some(b),
            Op::And if known_a.possible() & !known_b.ones == 0 => Some(a),
            Op::Or | Op::Xor if b.is_zero() => Some(a),
            Op::Xor if b.is_ones() => Some(self.not(a)),
            Op::And if b.known().filter(is_low_mask).is_some() => {
                Some(self.zero_extend(self.slice(a, 0, known_b.significant_bits()), a.width()))
            }
            _ => (self.extended_low_half(&[a, b], || {
                self.binary(op, self.low_half(a), self.low_half(b))
            }))
            .or_else(|| self.without_lowest_bit(op, a, b)),
        }
    }

    /// `x & (x - 1)` has one more zero at its low end than `x`, which ends loops over set bits.
    fn without_lowest_bit(&self, op: Op, a: Word, b: Word) -> Option<Word> {
        let is_predecessor = self.base_and_offset(b) == (a, mask(a.width()));
        let zeros = self.knowledge(a).possible().trailing_zeros() + 1;
        (op == Op::And && is_predecessor).then(|| {
            self.sharpen(self.node(op, &[a, b]), |known| {
                Knowledge::new(known.ones, known.open & !mask(zeros), known.interval)
            })
        })
    }

    pub(super) fn rewrite_equality(&self, a: Word, b: Word) -> Option<Word> {
        if a.width() == 1 {
            return Some(self.not(self.xor(a, b)));
        } else if let Some(is_equal) = self.known_equality(a, b) {
            return Some(is_equal.into());
        }
        let with_constant = b.known().and_then(|value| self.equality_with_constant(a, value));
        with_constant
            .or_else(|| self.on_low_halves(Op::Eq, a, b))
            .or_else(|| self.first_equal_equation(a, b))
    }

    /// Whether `a` and `b` are equal, if that can be told without making a term.
    pub(super) fn known_equality(&self, a: Word, b: Word) -> Option<bool> {
        let ((base_a, offset_a), (base_b, offset_b)) =
            (self.base_and_offset(a), self.base_and_offset(b));
        if base_a == base_b {
            return Some(offset_a == offset_b);
        }
        let by_range = Knowledge::of(Op::Eq, 1, &[self.knowledge(a), self.knowledge(b)]).single();
        by_range.map(|bit| bit == 1).or_else(|| {
            let difference = self.linear_of(Op::Sub, a.width(), &[a, b])?;
            difference.atoms.is_empty().then_some(difference.constant == 0)
        })
    }

    fn equality_with_constant(&self, word: Word, value: u64) -> Option<Word> {
        let (op, [a, b, c]) = self.view(word)?;
        Some(match op {
            Op::Not => self.is(a, !value),
            Op::Add => self.is(a, value.wrapping_sub(b.known()?)),
            Op::Sub | Op::Xor if value == 0 => self.equal(a, b),
            Op::Xor => self.is(a, value ^ b.known()?),
            Op::Sext(_) => {
                let fits = self.is(self.sign_extend(a.like(value), word.width()), value);
                self.and(fits, self.is(a, value))
            }
            Op::Concat if a.known().or(b.known()).is_some() => {
                self.and(self.is(a, value >> b.width()), self.is(b, value))
            }
            Op::Ite if b.known().or(c.known()).is_some() => {
                self.ite(a, self.is(b, value), self.is(c, value))
            }
            _ => return None,
        })
    }
}
