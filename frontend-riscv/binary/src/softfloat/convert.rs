//! Conversions between the formats and integers.

use btor2::word::{Word, mask};

use super::round::EXTRA_BITS;
use super::unpack::Real;
use super::wide::Wide;
use super::{Exception, Flagged, Format, Fpu, Integer};

impl Fpu<'_> {
    pub(super) fn convert_float(self, format: Format, a: Word) -> Flagged {
        let a = Fpu { format, ..self }.unpack(a);
        let rounded = self.round(a.real.normalised(self.words));
        self.or_nan(self.infinite_if(rounded, a.is_infinite, a.real.sign), &[a], Word::FALSE)
    }

    pub(super) fn convert_integer(self, Integer { bits, is_signed }: Integer, a: Word) -> Flagged {
        let words = self.words;
        let sign = if is_signed { words.sign(a) } else { Word::FALSE };
        let exponent = Word::new(self.format.wide_exponent_bits(), (bits - 1).into());
        let significand = Wide::new(words, self.negated_if(sign, a));
        self.round(Real { sign, exponent, significand }.normalised(words))
    }

    /// What does not fit gives the nearest integer that does, and a NaN gives the greatest.
    pub(super) fn round_to_integer(self, Integer { bits, is_signed }: Integer, a: Word) -> Flagged {
        let (words, a) = (self.words, self.unpack(a));
        let Real { sign, exponent, significand } = a.real;
        let distance = words.subtract(exponent.like((bits - 1).into()), exponent);
        let fixed = significand.resized(bits + EXTRA_BITS).shifted_down(distance);
        let (whole, tail) = (fixed.part(EXTRA_BITS, bits), fixed.part(0, EXTRA_BITS + 1));
        let rounds_up = self.rounds_up(sign, tail);
        let magnitude = words.add(whole, words.zero_extend(rounds_up, bits));

        let greatest = whole.like(mask(bits - u32::from(is_signed)));
        // The least integer is its own magnitude, whether it is signed or not.
        let limit = words.ite(words.unless(sign, a.is_nan), words.not(greatest), greatest);
        let wraps = words.and(rounds_up, words.is(whole, u64::MAX));
        let is_invalid = words.any([words.sign(distance), wraps, words.less(limit, magnitude)]);
        Flagged::exact(self.negated_if(sign, magnitude))
            .raising(words, Exception::Inexact, self.is_inexact(tail))
            .replaced_if(words, is_invalid, limit)
            .raising(words, Exception::Invalid, is_invalid)
    }

    fn negated_if(self, condition: Word, integer: Word) -> Word {
        self.words.ite(condition, self.words.subtract(integer.like(0), integer), integer)
    }
}
