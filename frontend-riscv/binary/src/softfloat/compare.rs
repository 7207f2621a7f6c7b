//! Order and kind, which need no rounding.

use btor2::word::{Word, Words};

use super::arithmetic::in_term_order;
use super::{Exception, Flagged, Fpu, Operation};

/// The width of a class, and the bits that it has for the infinities and for the NaNs.
pub const CLASS_BITS: u32 = 10;
pub const INFINITIES: u64 = 0b00_1000_0001;
pub const NANS: u64 = 0b11_0000_0000;

impl Fpu<'_> {
    /// The order of numbers, in which -0 comes before +0.
    fn precedes(self, a: Word, b: Word) -> Word {
        self.words.less(rank(self.words, a), rank(self.words, b))
    }

    /// `Eq`, `Lt` or `Le`, as one bit. Only the first lets a quiet NaN pass without an exception.
    pub(super) fn compare(self, operation: Operation, a: Word, b: Word) -> Flagged {
        let (words, x, y) = (self.words, self.unpack(a), self.unpack(b));
        let (has_nan, are_zeros) = (words.or(x.is_nan, y.is_nan), words.and(x.is_zero, y.is_zero));
        let (holds, is_invalid) = match operation {
            Operation::Eq => {
                (words.or(words.equal(a, b), are_zeros), words.or(x.is_signalling, y.is_signalling))
            }
            Operation::Lt => (words.unless(self.precedes(a, b), are_zeros), has_nan),
            _ => (words.or(words.not(self.precedes(b, a)), are_zeros), has_nan),
        };
        Flagged::exact(words.unless(holds, has_nan)).raising(words, Exception::Invalid, is_invalid)
    }

    /// `Min` or `Max`. Either passes over a NaN if it can.
    pub(super) fn extreme(self, operation: Operation, a: Word, b: Word) -> Flagged {
        let (words, [a, b]) = (self.words, in_term_order(a, b));
        let (x, y, is_less) = (self.unpack(a), self.unpack(b), self.precedes(a, b));
        let is_better = if operation == Operation::Min { is_less } else { words.not(is_less) };
        let chosen = words.ite(words.or(y.is_nan, words.unless(is_better, x.is_nan)), a, b);
        Flagged::exact(chosen)
            .replaced_if(words, words.and(x.is_nan, y.is_nan), self.format.canonical_nan())
            .raising(words, Exception::Invalid, words.or(x.is_signalling, y.is_signalling))
    }

    /// One of ten bits: eight kinds of numbers in their order, then signalling and quiet NaNs.
    pub(super) fn classify(self, a: Word) -> Word {
        let (words, a) = (self.words, self.unpack(a));
        let is_normal = words.not(words.any([a.is_below_normal, a.is_infinite, a.is_nan]));
        let sizes =
            [a.is_zero, words.unless(a.is_below_normal, a.is_zero), is_normal, a.is_infinite];
        let negative = sizes.into_iter().rev().map(|size| words.and(size, a.real.sign));
        let positive = sizes.map(|size| words.unless(size, a.real.sign));
        let nans = [a.is_signalling, words.unless(a.is_nan, a.is_signalling)];
        words.join(negative.chain(positive).chain(nans))
    }
}

/// The place of a number among all of its format, as an unsigned integer.
pub fn rank(words: &Words, number: Word) -> Word {
    let (sign, magnitude) = (words.sign(number), words.slice(number, 0, number.width() - 1));
    words.concat(words.not(sign), words.xor(magnitude, words.sign_extend(sign, magnitude.width())))
}
