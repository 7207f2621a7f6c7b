//! Rules for sums, products and quotients.

use crate::{BitVec, Op, Term, Terms};

impl Terms {
    /// The sum, modulo the width.
    pub fn add(&mut self, a: Term, b: Term) -> Term {
        let (mut a, mut b) = self.ordered(a, b);
        // match: (a + c) + d   result: a + (c + d)
        if let Some([inner, offset, _]) = self.matching(Op::Add, a)
            && let Some(total) = self.fold(Op::Add, &[offset, b])
        {
            (a, b) = (inner, total);
        }
        if self.is_zero(b) {
            // match: a + 0   result: a
            a
        } else if self.width(a) == 1 {
            // match: p + q, of one bit   result: p ^ q
            self.xor(a, b)
        } else {
            self.rewritten(Op::Add, &[a, b], self.sort(a), |terms| terms.normal_sum(Op::Add, a, b))
        }
    }

    /// The difference, modulo the width.
    pub fn subtract(&mut self, a: Term, b: Term) -> Term {
        if a == b {
            // match: a - a   result: 0
            self.zero_like(a)
        } else if let Some(negated) = self.fold(Op::Neg, &[b]) {
            // match: a - c   result: a + -c
            self.add(a, negated)
        } else {
            self.rewritten(Op::Sub, &[a, b], self.sort(a), |terms| terms.normal_sum(Op::Sub, a, b))
        }
    }

    /// The product, modulo the width.
    pub fn multiply(&mut self, a: Term, b: Term) -> Term {
        let (a, b) = self.ordered(a, b);
        if self.is_zero(b) {
            // match: a * 0   result: 0
            b
        } else if let Some(distance) = self.as_constant(b).and_then(BitVec::exact_log2) {
            // match: a * 2^k   result: a << k
            self.shift_by(Op::Sll, a, distance)
        } else {
            let sort = self.sort(a);
            self.rewritten(Op::Mul, &[a, b], sort, |terms| terms.first_equal_sum(Op::Mul, a, b))
        }
    }

    /// The unsigned quotient or remainder.
    pub(super) fn divide(&mut self, op: Op, a: Term, b: Term) -> Term {
        match self.as_constant(b).and_then(BitVec::exact_log2) {
            None => self.folded(op, &[a, b]),
            // match: a / 2^k   result: a >> k
            Some(log) if op == Op::Udiv => self.shift_by(Op::Srl, a, log),
            // match: a % 2^k   result: 0 ++ a[k-1:0]
            Some(0) => self.zero_like(a),
            Some(log) => {
                let low = self.resize(a, log);
                self.resize(low, self.width(a))
            }
        }
    }

    /// The signed quotient or remainder.
    pub(super) fn divide_signed(&mut self, op: Op, a: Term, b: Term) -> Term {
        if self.analysis.is_none() {
            return self.derive_binary(op, a, b);
        }
        // match: a /s b, a %s b, where neither is negative   result: a / b, a % b
        let unsigned = if op == Op::Sdiv { Op::Udiv } else { Op::Urem };
        self.rewritten(op, &[a, b], self.sort(a), |terms| {
            terms.are_nonnegative(&[a, b]).then(|| terms.divide(unsigned, a, b))
        })
    }

    /// `term` as a base plus a constant, each absent if it is zero.
    pub(crate) fn base_and_offset(&self, term: Term) -> (Option<Term>, Option<Term>) {
        let (base, offset) = match self.matching(Op::Add, term) {
            Some([base, offset, _]) if self.as_constant(offset).is_some() => (Some(base), offset),
            _ if self.as_constant(term).is_some() => (None, term),
            _ => return (Some(term), None),
        };
        (base, Some(offset).filter(|&offset| !self.is_zero(offset)))
    }
}
