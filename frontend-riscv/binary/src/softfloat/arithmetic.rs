//! Sums, products, quotients and roots.

use btor2::word::Word;

use super::round::{EXTRA_BITS, Rounding};
use super::unpack::{Real, Unpacked};
use super::wide::Wide;
use super::{Exception, Flagged, Fpu};

/// A difference that has lost bits off its low end loses at most one off its top.
const GUARD_BITS: u32 = EXTRA_BITS + 1;

/// Operands that commute get one order, so that two builds of a formula give one term.
pub fn in_term_order(a: Word, b: Word) -> [Word; 2] {
    [a.min(b), a.max(b)]
}

impl<'a> Fpu<'a> {
    fn unpack_pair(self, a: Word, b: Word) -> [Unpacked<'a>; 2] {
        in_term_order(a, b).map(|word| self.unpack(word))
    }

    pub(super) fn add(self, a: Word, b: Word) -> Flagged {
        let [a, b] = self.unpack_pair(a, b);
        let (result, cancels) = self.sum([(a.real, a.is_infinite), (b.real, b.is_infinite)]);
        self.or_nan(result, &[a, b], cancels)
    }

    pub(super) fn multiply(self, a: Word, b: Word) -> Flagged {
        let [a, b] = self.unpack_pair(a, b);
        let (product, is_infinite, is_invalid) = self.product(a, b);
        let result = self.infinite_if(self.round(product), is_infinite, product.sign);
        self.or_nan(result, &[a, b], is_invalid)
    }

    pub(super) fn multiply_add(self, a: Word, b: Word, c: Word) -> Flagged {
        let (words, [a, b], c) = (self.words, self.unpack_pair(a, b), self.unpack(c));
        let (product, is_infinite, is_invalid) = self.product(a, b);
        let mut addend = c.real.normalised(words);
        addend.significand = addend.significand.resized(product.significand.width());
        let lowest = product.exponent.like(u64::MAX << (product.exponent.width() - 2));
        let sunk = |real: Real<'a>, is_zero| Real {
            exponent: words.ite(is_zero, lowest, real.exponent),
            ..real
        };
        let (result, cancels) = self.sum([
            (sunk(product, words.or(a.is_zero, b.is_zero)), is_infinite),
            (sunk(addend, c.is_zero), c.is_infinite),
        ]);
        self.or_nan(result, &[a, b, c], words.or(is_invalid, cancels))
    }

    /// The exact product, whether it is infinite, and whether it is that of an infinity and zero.
    fn product(self, a: Unpacked, b: Unpacked) -> (Real<'a>, Word, Word) {
        let words = self.words;
        let [x, y] = [a, b].map(|factor| factor.real.significand.part(0, self.format.precision()));
        let real = Real {
            sign: words.xor(a.real.sign, b.real.sign),
            exponent: words.offset(words.add(a.real.exponent, b.real.exponent), 1),
            significand: Wide::product(words, x, y),
        };
        let has_infinity = words.or(a.is_infinite, b.is_infinite);
        let is_infinite = words.unless(has_infinity, words.or(a.is_nan, b.is_nan));
        (
            real.normalised(words),
            is_infinite,
            words.and(has_infinity, words.or(a.is_zero, b.is_zero)),
        )
    }

    /// The sum of two terms that may be infinite, and whether they are opposite infinities. A term
    /// has to be normalised, or else have an exponent that is no greater than that of the other.
    fn sum(self, [(a, is_a_infinite), (b, is_b_infinite)]: [(Real, Word); 2]) -> (Flagged, Word) {
        let words = self.words;
        let is_a_less = words.ite(
            words.equal(a.exponent, b.exponent),
            a.significand.is_less(b.significand),
            words.signed_less(a.exponent, b.exponent),
        );
        let (large, small) =
            (a.replaced_if(words, is_a_less, b), b.replaced_if(words, is_a_less, a));
        let width = a.significand.width() + GUARD_BITS;
        let distance = words.subtract(large.exponent, small.exponent);
        let aligned = small.significand.resized(width).shifted_down(distance).extended(1);
        let subtracts = words.xor(a.sign, b.sign);
        let total = large.significand.resized(width).extended(1).plus_or_minus(subtracts, aligned);
        let vanishes = words.and(subtracts, total.is_zero());
        let real = Real {
            sign: words.ite(vanishes, self.is_mode(Rounding::Rdn), large.sign),
            exponent: words.offset(large.exponent, 1),
            significand: total,
        };
        let result = self.infinite_if(
            self.round(real.normalised(words)),
            words.or(is_a_infinite, is_b_infinite),
            words.ite(is_a_infinite, a.sign, b.sign),
        );
        (result, words.and(subtracts, words.and(is_a_infinite, is_b_infinite)))
    }

    /// Long division, with a remainder that is only as wide as the divisor.
    pub(super) fn divide(self, a: Word, b: Word) -> Flagged {
        let (words, precision) = (self.words, self.format.precision());
        let (a, b) = (self.unpack(a), self.unpack(b));
        let [x, y] = [a, b].map(|operand| operand.real.normalised(words));
        let [dividend, divisor] =
            [x, y].map(|real| real.significand.extended(1).part(0, precision + 1));
        let mut remainder = words.ite(b.is_infinite, dividend.like(0), dividend);
        let mut digits = Vec::new();
        for _ in 0..precision + EXTRA_BITS {
            let (digit, rest) = self.subtract_if_it_fits(remainder, divisor);
            remainder = words.concat(words.slice(rest, 0, precision), Word::FALSE);
            digits.push(digit);
        }
        let quotient = Real {
            sign: words.xor(x.sign, y.sign),
            exponent: words.subtract(x.exponent, y.exponent),
            significand: self.with_sticky_bit(words.join(digits.into_iter().rev()), remainder),
        };
        let rounded = self.round(quotient.normalised_within(words, 1));
        let result = self
            .infinite_if(rounded, words.or(a.is_infinite, b.is_zero), quotient.sign)
            .raising(words, Exception::DivisionByZero, words.unless(b.is_zero, a.is_infinite));
        let is_invalid =
            words.or(words.and(a.is_zero, b.is_zero), words.and(a.is_infinite, b.is_infinite));
        self.or_nan(result, &[a, b], is_invalid)
    }

    /// One digit of the root for each two of the radicand.
    pub(super) fn square_root(self, a: Word) -> Flagged {
        let (words, precision, a) = (self.words, self.format.precision(), self.unpack(a));
        let Real { sign, exponent, significand } = a.real.normalised(words);
        let doubled = significand.resized(precision + 1);
        let radicand = significand.extended(1).replaced_if(words.bit(exponent, 0), doubled);
        let radicand = radicand.resized(2 * (precision + 1));
        let (mut root, mut remainder) = (Word::new(1, 0), Word::new(2, 0));
        for pair in (0..=precision).rev() {
            let longer = words.concat(remainder, radicand.part(2 * pair, 2));
            let trial = words.zero_extend(words.concat(root, Word::new(2, 1)), longer.width());
            let (digit, rest) = self.subtract_if_it_fits(longer, trial);
            (root, remainder) = (words.concat(root, digit), words.slice(rest, 0, rest.width() - 1));
        }
        let half = words.slice(exponent, 1, exponent.width() - 1);
        let significand = self.with_sticky_bit(words.slice(root, 0, precision + 1), remainder);
        let rounded = self.round(Real { sign, exponent: half, significand });
        let is_negative = words.unless(sign, words.or(a.is_zero, a.is_nan));
        self.or_nan(self.infinite_if(rounded, a.is_infinite, sign), &[a], is_negative)
    }

    /// Whether `part` fits into `whole`, and what is left of that.
    fn subtract_if_it_fits(self, whole: Word, part: Word) -> (Word, Word) {
        let (words, width) = (self.words, whole.width());
        let difference =
            words.subtract(words.zero_extend(whole, width + 1), words.zero_extend(part, width + 1));
        let fits = words.not(words.sign(difference));
        (fits, words.ite(fits, words.slice(difference, 0, width), whole))
    }

    fn with_sticky_bit(self, digits: Word, remainder: Word) -> Wide<'a> {
        Wide::new(
            self.words,
            self.words.concat(digits, self.words.not(self.words.is(remainder, 0))),
        )
    }
}
