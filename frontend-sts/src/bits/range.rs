//! Integers that are known exactly or only on one side, and the truth values that they give.
//!
//! Each result covers every value that the operator gives for values that its operands cover.

use btor2::{BitVec, Op as Word, Term, Terms};
use dashu_int::ops::{BitTest, UnsignedAbs};
use dashu_int::{IBig, UBig};

use crate::expression::Op;

/// A condition that holds for some of the values that are covered, and for all of them.
#[derive(Clone, Copy)]
pub struct Truth {
    pub may: Term,
    pub must: Term,
}

/// The number `value`, all below it where `below` holds, and all above it where `above` does.
#[derive(Clone)]
pub struct Range {
    /// In two's complement, as wide as `limit` needs.
    value: Term,
    /// The value is no further from zero, unless every number is covered anyway.
    limit: UBig,
    below: Term,
    above: Term,
}

impl Truth {
    pub fn exactly(condition: Term) -> Self {
        Self { may: condition, must: condition }
    }

    pub fn not(self, terms: &mut Terms) -> Self {
        Self { may: terms.not(self.must), must: terms.not(self.may) }
    }

    pub fn and(self, other: Self, terms: &mut Terms) -> Self {
        Self { may: terms.and(self.may, other.may), must: terms.and(self.must, other.must) }
    }

    pub fn or(self, other: Self, terms: &mut Terms) -> Self {
        Self { may: terms.or(self.may, other.may), must: terms.or(self.must, other.must) }
    }

    pub fn choose(self, then: Self, otherwise: Self, terms: &mut Terms) -> Self {
        let second = self.not(terms).and(otherwise, terms);
        self.and(then, terms).or(second, terms)
    }
}

fn width_for(limit: &UBig) -> u32 {
    limit.bit_len() as u32 + 1
}

impl Range {
    pub fn constant(terms: &mut Terms, number: &IBig) -> Self {
        let limit = number.unsigned_abs();
        let size = BitVec::new(width_for(&limit), limit.clone());
        let value = terms.constant(if *number < IBig::ZERO { size.negate() } else { size });
        Self { value, limit, below: Term::FALSE, above: Term::FALSE }
    }

    pub fn exactly(terms: &mut Terms, word: Term) -> Self {
        let limit = UBig::ONE << (terms.width(word) as usize - 1);
        Self { value: terms.sign_extend(word, 1), limit, below: Term::FALSE, above: Term::FALSE }
    }

    /// A word whose least and greatest values cover the numbers that it cannot spell.
    pub fn saturating(terms: &mut Terms, word: Term) -> Self {
        let least = BitVec::most_negative(terms.width(word));
        let [above, below] = [least.complement(), least].map(|end| {
            let end = terms.constant(end);
            terms.equal(word, end)
        });
        Self { below, above, ..Self::exactly(terms, word) }
    }

    pub fn width(&self) -> u32 {
        width_for(&self.limit)
    }

    pub fn less(&self, other: &Self, terms: &mut Terms) -> Truth {
        let values = self.both(other, (&self.limit).max(&other.limit), terms);
        let is_less = terms.build(Word::Slt, &values);
        let may_not_be = terms.or(self.above, other.below);
        Truth {
            may: terms.any([is_less, self.below, other.above]),
            must: terms.ite(may_not_be, Term::FALSE, is_less),
        }
    }

    pub fn equal(&self, other: &Self, terms: &mut Terms) -> Truth {
        let [a, b] = self.both(other, (&self.limit).max(&other.limit), terms);
        let (is_equal, is_less) = (terms.equal(a, b), terms.build(Word::Slt, &[a, b]));
        let [up, down] = [terms.or(self.above, other.below), terms.or(self.below, other.above)];
        let (closes_gap, is_inexact) = (terms.ite(is_less, up, down), terms.or(up, down));
        Truth {
            may: terms.or(is_equal, closes_gap),
            must: terms.ite(is_inexact, Term::FALSE, is_equal),
        }
    }

    pub fn choose(condition: Truth, then: &Self, otherwise: &Self, terms: &mut Terms) -> Self {
        let limit = (&then.limit).max(&otherwise.limit).clone();
        let [a, b] = then.both(otherwise, &limit, terms);
        let is_unsure = terms.xor(condition.may, condition.must);
        let [below, above] =
            [[then.below, otherwise.below], [then.above, otherwise.above]].map(|[a, b]| {
                let chosen = terms.ite(condition.must, a, b);
                terms.or(is_unsure, chosen)
            });
        Self { value: terms.ite(condition.must, a, b), limit, below, above }
    }

    pub fn negate(&self, terms: &mut Terms) -> Self {
        let value = terms.build(Word::Neg, &[self.value]);
        Self { value, limit: self.limit.clone(), below: self.above, above: self.below }
    }

    pub fn add(&self, other: &Self, terms: &mut Terms) -> Self {
        let limit = &self.limit + &other.limit;
        let [a, b] = self.both(other, &limit, terms);
        let (below, above) = (terms.or(self.below, other.below), terms.or(self.above, other.above));
        Self { value: terms.add(a, b), limit, below, above }
    }

    pub fn multiply(&self, other: &Self, terms: &mut Terms) -> Self {
        let limit = (&self.limit * &other.limit).max(&self.limit + &other.limit);
        let [a, b] = self.both(other, &limit, terms);
        let (below, above) = match (self.constant_sign(terms), other.constant_sign(terms)) {
            (Some(true), _) => (other.above, other.below),
            (Some(false), _) => (other.below, other.above),
            (_, Some(_)) => return other.multiply(self, terms),
            (None, None) => [self.is_either_inexact(other, terms); 2].into(),
        };
        Self { value: terms.multiply(a, b), limit, below, above }
    }

    /// Anything, for a divisor of zero.
    pub fn divide(&self, op: &Op, other: &Self, terms: &mut Terms) -> Self {
        let limit = &self.limit + &other.limit;
        let [a, b] = self.both(other, &limit, terms);
        let zero = terms.number(width_for(&limit), 0);
        let (is_negative, opposite) = (terms.build(Word::Slt, &[b, zero]), terms.subtract(zero, b));
        let size = terms.ite(is_negative, opposite, b);
        let modulus = terms.build(Word::Smod, &[a, size]);
        let value = match op {
            Op::Mod => modulus,
            Op::Rem => {
                let opposite = terms.subtract(zero, modulus);
                terms.ite(is_negative, opposite, modulus)
            }
            _ => {
                let multiple = terms.subtract(a, modulus);
                terms.build(Word::Sdiv, &[multiple, b])
            }
        };
        let causes = [self.is_either_inexact(other, terms), terms.equal(b, zero)];
        let is_anything = terms.any(causes);
        Self { value, limit, below: is_anything, above: is_anything }
    }

    /// Whether it is negative, if it is one number.
    fn constant_sign(&self, terms: &Terms) -> Option<bool> {
        let is_exact = [self.below, self.above] == [Term::FALSE; 2];
        terms.as_constant(self.value).filter(|_| is_exact).map(BitVec::is_negative)
    }

    fn is_either_inexact(&self, other: &Self, terms: &mut Terms) -> Term {
        terms.any([self.below, self.above, other.below, other.above])
    }

    /// Both values, as wide as `limit` needs, which is no less than their own.
    fn both(&self, other: &Self, limit: &UBig, terms: &mut Terms) -> [Term; 2] {
        [self, other].map(|range| terms.sign_extend(range.value, width_for(limit) - range.width()))
    }
}
