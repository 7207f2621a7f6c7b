//! How many bytes `printf` gives for an integer. The registers are those of `library/output.s`.

use binary::isa::Register;
use btor2::word::Word;

use crate::machine::{Cpu, Value};
use crate::memory::unset;

impl Cpu<'_> {
    /// It compares with each power of the base, as a division would burden the solver.
    pub(super) fn integer_length(&mut self) -> Word {
        let words = self.words;
        let [letter, precision, size, flags, low, high] = ["t0", "t2", "t5", "a2", "a4", "a5"]
            .map(|name| self.get(Register::named(name).expect("it is a register")));
        let is =
            |letters: &[u8]| words.any(letters.iter().map(|&it| words.is(letter.word, it.into())));
        let has = |flag: u8| words.bit(flags.word, (flag & 31).into());
        let (is_signed, is_octal, is_hexadecimal) = (is(b"di"), is(b"o"), is(b"xX"));
        let whole =
            if self.query.xlen == 64 { low.word } else { words.concat(high.word, low.word) };
        let sized = |wider, bytes: u32| {
            let part = words.slice(whole, 0, 8 * bytes);
            let part =
                words.ite(is_signed, words.sign_extend(part, 64), words.zero_extend(part, 64));
            words.ite(words.is(size.word, bytes.into()), part, wider)
        };
        let value = [1, 2, 4].into_iter().fold(whole, sized);
        let is_negative = words.and(is_signed, words.sign(value));
        let magnitude = words.ite(is_negative, words.subtract(value.like(0), value), value);
        let count = |base: u64| {
            let powers = std::iter::successors(Some(1_u64), |power| power.checked_mul(base));
            powers.zip(1..).fold(Word::new(8, 0), |fewer, (power, digits)| {
                words.ite(words.less(magnitude, value.like(power)), fewer, fewer.like(digits))
            })
        };
        let mut digits = Word::new(8, 0);
        for (base, is_used) in [(10, is(b"diu")), (8, is_octal), (16, is_hexadecimal)] {
            digits = if is_used == Word::FALSE {
                digits
            } else {
                words.ite(is_used, count(base), digits)
            };
        }
        let widen = |word| words.zero_extend(word, self.query.xlen);
        let digits = words.add(widen(digits), widen(words.and(is_octal, has(b'#'))));
        let least = words.ite(words.sign(precision.word), self.word(1), precision.word);
        let digits = words.ite(words.less(digits, least), least, digits);
        let has_sign = words.or(is_negative, words.and(is_signed, words.or(has(b'+'), has(b' '))));
        let has_prefix = words.unless(words.and(is_hexadecimal, has(b'#')), words.is(value, 0));
        self.check_printed(low);
        words.add(digits, widen(words.concat(has_prefix, has_sign)))
    }

    /// Only the low byte is sure to be part of the value, whatever its type.
    pub(super) fn check_printed(&mut self, value: Value) {
        let low = value.map(|word| self.words.slice(word, 0, 8));
        unset::check_use(self, low, "a value is printed that was never set");
    }
}
