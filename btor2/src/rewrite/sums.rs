//! Word-level rules that make sums and equations with one linear form the same term.
//!
//! A SAT solver takes seconds to see that `3 * i + 3` is `3 * (i + 1)`. The first term that is made
//! for a form stands for all later ones, so no sum is multiplied out.

use crate::term::Linear;
use crate::{Op, Term, Terms, inverse, signed};

impl Terms {
    /// `constant` plus each term, cut or zero-extended to its width, times a factor.
    pub(crate) fn weighted_sum(&mut self, constant: Term, parts: &[(Term, u64)]) -> Term {
        let width = self.width(constant);
        parts.iter().fold(constant, |sum, &(term, factor)| {
            let (term, factor) = (self.resize(term, width), signed(factor, width));
            let size = self.number(width, factor.unsigned_abs());
            let multiple = self.multiply(term, size);
            if factor < 0 { self.subtract(sum, multiple) } else { self.add(sum, multiple) }
        })
    }

    /// match:  (a + c) ± (b + d)
    /// result: (a ± b) + (c ± d)
    pub(super) fn normal_sum(&mut self, op: Op, a: Term, b: Term) -> Option<Term> {
        let ((base_a, offset_a), (base_b, offset_b)) =
            (self.base_and_offset(a), self.base_and_offset(b));
        let base_b = base_b?;
        if offset_a.or(offset_b).is_none() {
            return self.first_equal_sum(op, a, b);
        }
        let zero = self.zero_like(a);
        let base = self.build(op, &[base_a.unwrap_or(zero), base_b]);
        let offset = self.fold(op, &[offset_a.unwrap_or(zero), offset_b.unwrap_or(zero)])?;
        Some(self.add(base, offset))
    }

    pub(super) fn first_equal_sum(&mut self, op: Op, a: Term, b: Term) -> Option<Term> {
        let form = self.linear_of(op, self.width(a), &[a, b])?;
        let (sum, constant) = match form.atoms[..] {
            // match: a sum whose atoms cancel   result: its constant
            [] => return Some(self.number_like(a, form.constant)),
            // match: a sum of the form 2^k * x + c   result: (x << k) + c
            [(atom, factor)] if factor.is_power_of_two() && self.width(atom) <= form.width => {
                let atom = self.resize(atom, form.width);
                (self.shift_by(Op::Sll, atom, factor.ilog2()), form.constant)
            }
            // match: a sum that differs by c from an earlier sum s   result: s + c
            _ => {
                let (constant, key) = (form.constant, Linear { constant: 0, ..form });
                let earlier = self.tables().sums.get(&key).copied();
                let sum = earlier.unwrap_or_else(|| self.folded(op, &[a, b]));
                self.tables().sums.insert(key, sum);
                (sum, constant.wrapping_sub(self.linear(sum).constant))
            }
        };
        let constant = self.number_like(a, constant);
        Some(self.add(sum, constant))
    }

    pub(super) fn first_equal_equation(&mut self, a: Term, b: Term) -> Option<Term> {
        let form = self.linear_of(Op::Sub, self.width(a), &[a, b])?;
        let first = form.atoms.first()?.1;
        let key = form.times(inverse(first >> first.trailing_zeros()));
        // match:  a == b, where a - b is an odd multiple of that of an earlier equation
        // result: that equation
        if let Some(&earlier) = self.tables().equations.get(&key) {
            return Some(earlier);
        }
        // match:  a == b, where cancelling leaves fewer atoms or no multiplier
        // result: what is left of a - b == 0
        let cancels = form.atoms.len() < self.linear(a).atoms.len() + self.linear(b).atoms.len();
        let equation = if key.only_shifts() && (cancels || !form.only_shifts()) {
            let constant = self.number_like(a, key.constant);
            let difference = self.weighted_sum(constant, &key.atoms);
            self.is(difference, 0)
        } else {
            self.folded(Op::Eq, &[a, b])
        };
        self.tables().equations.insert(key, equation);
        Some(equation)
    }
}
