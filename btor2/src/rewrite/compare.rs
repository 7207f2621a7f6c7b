//! Rules for equality and order.

use crate::{BitVec, Op, Sort, Term, Terms, signed};

impl Terms {
    /// Whether two terms of any one sort are equal.
    pub fn equal(&mut self, a: Term, b: Term) -> Term {
        let (mut a, mut b) = self.ordered(a, b);
        // match: p == q, of one bit   result: ~(p ^ q)
        if self.sort(a) == Sort::BOOL {
            let differ = self.xor(a, b);
            return self.not(differ);
        }
        if let Some(known) = self.known_equality(a, b) {
            return known.into();
        }
        // match: (p ? c : d) == e   result: p ? c == e : d == e
        if let Some([condition, c, d]) = self.matching(Op::Ite, a)
            && let (Some(then), Some(otherwise)) =
                (self.fold(Op::Eq, &[c, b]), self.fold(Op::Eq, &[d, b]))
        {
            return self.ite(condition, then, otherwise);
        }
        // match: a + c == d   result: a == d - c
        if let Some([inner, offset, _]) = self.matching(Op::Add, a)
            && let Some(moved) = self.fold(Op::Sub, &[b, offset])
        {
            (a, b) = (inner, moved);
        }
        self.rewritten(Op::Eq, &[a, b], self.sort(a), |terms| {
            (terms.as_number(b).and_then(|value| terms.equal_to_constant(a, value)))
                .or_else(|| terms.compare_halves(Op::Eq, a, b))
                .or_else(|| terms.first_equal_equation(a, b))
        })
    }

    /// Whether two terms of any one sort differ.
    pub fn differ(&mut self, a: Term, b: Term) -> Term {
        let equal = self.equal(a, b);
        self.not(equal)
    }

    /// Whether `a` and `b` are equal, if that can be told without making a term.
    pub fn known_equality(&self, a: Term, b: Term) -> Option<bool> {
        // match: a + c == a + d   result: c == d
        let ((base_a, offset_a), (base_b, offset_b)) =
            (self.base_and_offset(a), self.base_and_offset(b));
        if base_a == base_b {
            return Some(offset_a == offset_b);
        }
        // match: a == ~a   result: 0
        if self.are_complements(a, b) {
            return Some(false);
        }
        // match: a == b, where known bits decide it or a - b has no atom   result: 0 or 1
        let width = self.analysis.as_ref().and_then(|_| self.machine_width(a))?;
        self.known_bits(a).compared(Op::Eq, self.known_bits(b)).or_else(|| {
            let difference = self.linear_of(Op::Sub, width, &[a, b])?;
            difference.atoms.is_empty().then_some(difference.constant == 0)
        })
    }

    /// Whether `a` is below `b` as unsigned numbers.
    pub fn less(&mut self, a: Term, b: Term) -> Term {
        if a == b || self.is_zero(b) || self.is_ones(a) {
            // match: a < a, a < 0, ~0 < b   result: 0
            Term::FALSE
        } else if self.is_zero(a) || self.is_ones(b) {
            // match: a < b, where a is 0 or b is ~0   result: a != b
            self.differ(a, b)
        } else {
            self.rewritten(Op::Ult, &[a, b], self.sort(a), |terms| match terms.as_number(b) {
                // match: a < 1   result: a == 0
                Some(1) => Some(terms.is(a, 0)),
                _ => terms.compare_halves(Op::Ult, a, b),
            })
        }
    }

    /// Whether `a` is below `b` as signed numbers.
    pub fn signed_less(&mut self, a: Term, b: Term) -> Term {
        // match: a <s b   result: (a ^ sign) < (b ^ sign)
        if self.analysis.is_none() {
            let sign = self.constant(BitVec::most_negative(self.width(a)));
            let (a, b) = (self.xor(a, sign), self.xor(b, sign));
            return self.less(a, b);
        }
        self.rewritten(Op::Slt, &[a, b], self.sort(a), |terms| {
            // match: a <s b, where both have one sign   result: a < b
            if a == b || terms.are_nonnegative(&[a, b]) {
                return Some(terms.less(a, b));
            }
            terms.compare_halves(Op::Slt, a, b)
        })
    }

    /// Whether `term` is the constant `value`, cut to its width.
    pub(super) fn is(&mut self, term: Term, value: u64) -> Term {
        let value = self.number_like(term, value);
        self.equal(term, value)
    }

    fn equal_to_constant(&mut self, term: Term, value: u64) -> Option<Term> {
        let [a, b, c] = self[term].args;
        let has_constant = |pair: [Term; 2]| pair.iter().any(|&it| self.as_number(it).is_some());
        Some(match self[term].op {
            // match: ~a == c   result: a == ~c
            Op::Not => self.is(a, !value),
            // match: a - b == 0, a ^ b == 0   result: a == b
            Op::Sub | Op::Xor if value == 0 => self.equal(a, b),
            // match: a ^ d == c   result: a == c ^ d
            Op::Xor => self.is(a, value ^ self.as_number(b)?),
            // match: sext(a) == sext(c)   result: a == c
            Op::Sext(_) if signed(value, self.width(a)) == signed(value, self.width(term)) => {
                self.is(a, value)
            }
            // match: a ++ b == c ++ d, where a or b is constant   result: a == c & b == d
            Op::Concat if has_constant([a, b]) => {
                let (high, low) = (self.is(a, value >> self.width(b)), self.is(b, value));
                self.and(high, low)
            }
            // match: (p ? a : b) == c, where a or b is constant   result: p ? a == c : b == c
            Op::Ite if has_constant([b, c]) => {
                let (then, otherwise) = (self.is(b, value), self.is(c, value));
                self.ite(a, then, otherwise)
            }
            _ => return None,
        })
    }
}
