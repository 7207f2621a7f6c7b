//! Rules for sums, products, quotients and order.

use crate::{BitVec, Op, Term, Terms};

impl Terms {
    /// The sum, modulo the width.
    pub fn add(&mut self, a: Term, b: Term) -> Term {
        let (mut a, mut b) = self.ordered(a, b);
        if let Some([inner, offset, _]) = self.matching(Op::Add, a)
            && let Some(total) = self.fold(Op::Add, &[offset, b])
        {
            (a, b) = (inner, total);
        }
        if self.is_zero(b) {
            a
        } else if self.width(a) == 1 {
            self.xor(a, b)
        } else {
            self.folded(Op::Add, &[a, b])
        }
    }

    /// The difference, modulo the width.
    pub fn subtract(&mut self, a: Term, b: Term) -> Term {
        if a == b {
            self.zero_like(a)
        } else if let Some(negated) = self.fold(Op::Neg, &[b]) {
            self.add(a, negated)
        } else {
            self.folded(Op::Sub, &[a, b])
        }
    }

    /// The product, modulo the width.
    pub fn multiply(&mut self, a: Term, b: Term) -> Term {
        let (a, b) = self.ordered(a, b);
        if self.is_zero(b) {
            b
        } else if let Some(distance) = self.as_constant(b).and_then(BitVec::exact_log2) {
            self.shift_by(Op::Sll, a, distance)
        } else {
            self.folded(Op::Mul, &[a, b])
        }
    }

    /// Whether `a` is below `b` as unsigned numbers.
    pub fn less(&mut self, a: Term, b: Term) -> Term {
        if a == b || self.is_zero(b) || self.is_ones(a) {
            Term::FALSE
        } else if self.is_zero(a) || self.is_ones(b) {
            self.differ(a, b)
        } else {
            self.folded(Op::Ult, &[a, b])
        }
    }

    /// The unsigned quotient or remainder.
    pub(super) fn divide(&mut self, op: Op, a: Term, b: Term) -> Term {
        let Some(log) = self.as_constant(b).and_then(BitVec::exact_log2) else {
            return self.folded(op, &[a, b]);
        };
        if op == Op::Udiv {
            self.shift_by(Op::Srl, a, log)
        } else if log == 0 {
            self.zero_like(a)
        } else {
            let low = self.slice(a, log - 1, 0);
            self.zero_extend(low, self.width(a) - log)
        }
    }
}
