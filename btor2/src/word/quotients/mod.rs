//! Gives each division by a constant one form, however a compiler has spelt it.
//!
//! Compilers multiply by a reciprocal and shift (Granlund and Montgomery, "Division by Invariant
//! Integers using Multiplication", PLDI 1994). A SAT solver cannot see through that at 32 bits.
//! Here each term over one dividend is said in integers, where one inequality shows it to be a
//! quotient.

mod form;
mod reading;

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::{Substitution, Word, Words, word_of};
use crate::{Op, Term, Terms, mask, signed};
use reading::{Multiple, Readings};

/// No reciprocal is smaller.
const MIN_FACTOR: u64 = 1 << 5;

impl Words {
    /// A condition equal to `condition`, in which each quotient by a constant is an unsigned one by an
    /// odd number. It also states their remainders, which says all of them without a divider.
    pub fn with_plain_quotients(&self, condition: Word) -> Word {
        let (cone, mut images, mut facts) =
            (self.cone(&[condition]), Substitution::default(), Vec::new());
        let multiples = self.multiples(&cone);
        for &word in cone.iter().filter(|it| it.is_machine_sized()) {
            let mut quotient = |dividend, divisor, is_signed| {
                let dividend = self.substitute(dividend, &mut images);
                let quotient = self.quotient(dividend, divisor, is_signed, &mut facts);
                (dividend, self.extend(quotient, word.width(), is_signed))
            };
            let image = match (multiples.get(&word), self.view(word)) {
                (Some(&(dividend, Multiple { divisor, is_signed, factor, offset })), _) => self
                    .weighted_sum(
                        word.like(offset),
                        [(quotient(dividend, divisor, is_signed).1, factor)],
                    ),
                (_, Some((op @ (Op::Udiv | Op::Urem | Op::Sdiv | Op::Srem), [a, b, _]))) => {
                    let is_signed = matches!(op, Op::Sdiv | Op::Srem);
                    let is_plain = |it: &u64| *it > 1 && (!is_signed || signed(*it, b.width()) > 0);
                    let Some(divisor) = b.known().filter(is_plain) else { continue };
                    match quotient(a, divisor, is_signed) {
                        (_, quotient) if matches!(op, Op::Udiv | Op::Sdiv) => quotient,
                        (dividend, quotient) => {
                            self.subtract(dividend, self.binary(Op::Mul, quotient, b))
                        }
                    }
                }
                _ => continue,
            };
            images.insert(word, image);
        }
        match images.is_empty() {
            true => condition,
            false => self.and(self.substitute(condition, &mut images), self.all(facts)),
        }
    }

    /// The words of a `cone` that are multiples of a quotient, each with the dividend.
    fn multiples(&self, cone: &[Word]) -> FxHashMap<Word, (Word, Multiple)> {
        let terms = &mut *self.terms.borrow_mut();
        let cone = Vec::from_iter(cone.iter().filter_map(|it| it.term()));
        let mut found = FxHashMap::default();
        for dividend in BTreeSet::from_iter(cone.iter().filter_map(|&it| dividend(terms, it))) {
            let multiples = Readings::of(terms, dividend, &cone).multiples(terms);
            found.extend(
                multiples
                    .into_iter()
                    .map(|(term, it)| (word_of(terms, term), (word_of(terms, dividend), it))),
            );
        }
        found
    }

    /// It has 32 bits if those suffice, and else 64.
    fn quotient(
        &self,
        dividend: Word,
        divisor: u64,
        is_signed: bool,
        facts: &mut Vec<Word>,
    ) -> Word {
        let known = self.known_bits(dividend);
        if is_signed && !known.is_nonnegative() {
            let dividend =
                self.extend(dividend, if known.interval.fits_signed(32) { 32 } else { 64 }, true);
            let restored =
                |it: Word| self.ite(self.sign(dividend), self.subtract(it.like(0), it), it);
            let magnitude = self.quotient(restored(dividend), divisor, false, facts);
            return restored(self.extend(magnitude, dividend.width(), false));
        }
        let (twos, odd) = (divisor.trailing_zeros(), divisor >> divisor.trailing_zeros());
        let bits = known.significant_bits().saturating_sub(twos);
        if odd > mask(bits.max(1)) || bits == 0 {
            return Word::new(32, 0);
        }
        let dividend =
            self.zero_extend(self.slice(dividend, twos, bits), if bits <= 32 { 32 } else { 64 });
        let divisor = dividend.like(odd);
        let quotient = self.binary(Op::Udiv, dividend, divisor);
        let product = self.binary(Op::Mul, quotient, divisor);
        facts.extend([
            self.less(self.subtract(dividend, product), divisor),
            self.not(self.less(dividend, product)),
            self.not(self.less(dividend.like(mask(bits) / odd), quotient)),
        ]);
        quotient
    }
}

/// What `term` may divide, if it is the upper part of a multiple of that.
fn dividend(terms: &Terms, term: Term) -> Option<Term> {
    let (Op::Slice { low: 1.., .. }, [product, ..]) = (terms[term].op, terms[term].args) else {
        return None;
    };
    let mut inner = match terms[product].args {
        [a, b, _] if terms[product].op == Op::Mul && terms.as_constant(b).is_some() => a,
        _ if terms.width(product) > 64 => return None,
        _ => match terms.linear(product).atoms[..] {
            [(atom, factor)] if factor >= MIN_FACTOR && !factor.is_power_of_two() => atom,
            _ => return None,
        },
    };
    let is_zero = |term| terms.as_constant(term).is_some_and(|it| it.is_zero());
    loop {
        inner = match (terms[inner].op, terms[inner].args) {
            (Op::Sext(_), [kept, ..]) => kept,
            (Op::Concat, [zeros, kept, _] | [kept, zeros, _]) if is_zero(zeros) => kept,
            _ => return (terms.width(inner) <= 64).then_some(inner),
        };
    }
}
