//! The kind and the value of an operand.

use btor2::word::{Word, Words};

use super::wide::Wide;
use super::{Exception, Flagged, Fpu};

/// A finite number with an exponent that no format limits.
#[derive(Clone, Copy)]
pub struct Real<'a> {
    pub sign: Word,
    /// Signed. The top bit of the significand stands for two to this power.
    pub exponent: Word,
    pub significand: Wide<'a>,
}

#[derive(Clone, Copy)]
pub struct Unpacked<'a> {
    /// It means nothing for an infinity or a NaN, but for its sign.
    pub real: Real<'a>,
    pub is_zero: Word,
    /// Zero or subnormal.
    pub is_below_normal: Word,
    pub is_infinite: Word,
    pub is_nan: Word,
    pub is_signalling: Word,
}

impl<'a> Fpu<'a> {
    pub(super) fn unpack(self, word: Word) -> Unpacked<'a> {
        let (words, format) = (self.words, self.format);
        let fraction = words.slice(word, 0, format.precision() - 1);
        let field = words.slice(word, fraction.width(), format.exponent_bits());
        let (is_below_normal, is_special) = (words.is(field, 0), words.is(field, u64::MAX));
        let biased = words.or(field, words.zero_extend(is_below_normal, field.width()));
        let biased = words.zero_extend(biased, format.wide_exponent_bits());
        let is_nan = words.unless(is_special, words.is(fraction, 0));
        Unpacked {
            real: Real {
                sign: words.sign(word),
                exponent: words.offset(biased, format.bias().wrapping_neg()),
                significand: Wide::new(words, words.concat(words.not(is_below_normal), fraction)),
            },
            is_zero: words.and(is_below_normal, words.is(fraction, 0)),
            is_below_normal,
            is_infinite: words.and(is_special, words.is(fraction, 0)),
            is_nan,
            is_signalling: words.unless(is_nan, words.sign(fraction)),
        }
    }

    /// `result`, or the infinity with this `sign` where `condition` holds.
    pub(super) fn infinite_if(self, result: Flagged, condition: Word, sign: Word) -> Flagged {
        result.replaced_if(self.words, condition, self.words.concat(sign, self.format.infinity()))
    }

    /// `result`, or a NaN where one of the `operands` is one or the operation `is_invalid`.
    pub(super) fn or_nan(
        self,
        result: Flagged,
        operands: &[Unpacked],
        is_invalid: Word,
    ) -> Flagged {
        let words = self.words;
        let any =
            |test: fn(&Unpacked) -> Word| words.any(operands.iter().map(test).chain([is_invalid]));
        result
            .replaced_if(words, any(|operand| operand.is_nan), self.format.canonical_nan())
            .raising(words, Exception::Invalid, any(|operand| operand.is_signalling))
    }
}

impl Real<'_> {
    /// The same number with the top bit of its significand set, unless it is zero.
    pub fn normalised(self, words: &Words) -> Self {
        self.normalised_within(words, self.significand.width() - 1)
    }

    /// The same for a significand that starts with at `most` so many zeros.
    pub fn normalised_within(self, words: &Words, most: u32) -> Self {
        let (significand, count) = self.significand.normalised(most);
        let count = words.zero_extend(count, self.exponent.width());
        Self { exponent: words.subtract(self.exponent, count), significand, ..self }
    }

    /// `other` where `condition` holds.
    pub fn replaced_if(self, words: &Words, condition: Word, other: Self) -> Self {
        Self {
            sign: words.ite(condition, other.sign, self.sign),
            exponent: words.ite(condition, other.exponent, self.exponent),
            significand: self.significand.replaced_if(condition, other.significand),
        }
    }
}
