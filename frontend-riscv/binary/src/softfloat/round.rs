//! The rounder that every operation ends in.

use btor2::word::Word;

use super::unpack::Real;
use super::{Exception, Flagged, Fpu};

/// The bits that rounding needs below those that it keeps: a half, and whether there is more.
pub const EXTRA_BITS: u32 = 2;

/// A rounding mode, named and numbered as in an instruction and in `frm`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    /// To nearest, with ties to even.
    Rne,
    Rtz,
    Rdn,
    Rup,
    /// To nearest, with ties away from zero.
    Rmm,
}

impl Rounding {
    pub const ALL: [Self; 5] = [Self::Rne, Self::Rtz, Self::Rdn, Self::Rup, Self::Rmm];
    /// The width of `frm`.
    pub const BITS: u32 = 3;

    pub fn word(self) -> Word {
        Word::new(Self::BITS, self as u64)
    }
}

impl Fpu<'_> {
    pub(super) fn is_mode(self, mode: Rounding) -> Word {
        self.words.equal(self.rounding, mode.word())
    }

    /// Whether a magnitude grows by one when its extra bits go. `tail` ends as the magnitude does.
    pub(super) fn rounds_up(self, sign: Word, tail: Word) -> Word {
        let words = self.words;
        let [has_more, has_half, is_odd] = [0, 1, 2].map(|at| words.bit(tail, at));
        let is_inexact = self.is_inexact(tail);
        let by_mode = [
            (Rounding::Rne, words.and(has_half, words.or(has_more, is_odd))),
            (Rounding::Rdn, words.and(is_inexact, sign)),
            (Rounding::Rup, words.unless(is_inexact, sign)),
            (Rounding::Rmm, has_half),
        ];
        by_mode
            .into_iter()
            .fold(Word::FALSE, |rest, (mode, up)| words.ite(self.is_mode(mode), up, rest))
    }

    pub(super) fn is_inexact(self, tail: Word) -> Word {
        self.words.not(self.words.is(self.words.slice(tail, 0, EXTRA_BITS), 0))
    }

    /// `real` has to be normalised.
    pub(super) fn round(self, Real { sign, exponent, significand }: Real) -> Flagged {
        let (words, format) = (self.words, self.format);
        let (precision, infinity) = (format.precision(), format.infinity());
        let exponent =
            words.sign_extend(exponent, exponent.width().max(format.wide_exponent_bits()));
        let biased = words.offset(exponent, format.bias());
        let (zero, one) = (biased.like(0), biased.like(1));

        let (is_small, width) = (words.signed_less(biased, one), precision + EXTRA_BITS);
        let whole = significand.resized(width);
        let distance = words.ite(is_small, words.subtract(one, biased), zero);
        let (whole, kept) = (whole.part(0, width), whole.shifted_down(distance).part(0, width));
        let field = words.ite(words.sign(kept), biased, zero);

        // A carry out of the fraction goes on into the exponent, which is where it belongs.
        let truncated = words.concat(
            words.slice(field, 0, format.exponent_bits()),
            words.slice(kept, EXTRA_BITS, precision - 1),
        );
        let step = words.zero_extend(self.rounds_up(sign, kept), truncated.width());
        let magnitude = words.add(truncated, step);
        let overflows = words
            .or(words.less(field.like(2 * format.bias()), field), words.equal(magnitude, infinity));
        let largest = words.offset(infinity, u64::MAX);
        let limit = words.ite(self.rounds_up(sign, kept.like(u64::MAX)), infinity, largest);

        // A result is tiny if it would still be small after rounding to the full precision.
        let is_full = words.is(words.slice(whole, EXTRA_BITS, precision), u64::MAX);
        let escapes =
            words.and(words.is(biased, 0), words.and(is_full, self.rounds_up(sign, whole)));
        let (is_tiny, is_inexact) = (words.unless(is_small, escapes), self.is_inexact(kept));
        Flagged::exact(words.concat(sign, words.ite(overflows, limit, magnitude)))
            .raising(words, Exception::Inexact, words.or(is_inexact, overflows))
            .raising(words, Exception::Underflow, words.and(is_tiny, is_inexact))
            .raising(words, Exception::Overflow, overflows)
    }
}
