//! Rules for operators that only move bits: slices, concatenation, extension and shifts.

use crate::{BitVec, Op, Sort, Term, Terms};

/// How many wiring operators a slice looks through. Many slices of one long chain would
/// otherwise take quadratic time.
const SLICE_REACH: usize = 256;

impl Terms {
    /// Bits `high` down to `low` of `term`.
    pub fn slice(&mut self, mut term: Term, high: u32, mut low: u32) -> Term {
        let width = high - low + 1;
        // match:  a slice that lies within one operand of a slice, concatenation or extension
        // result: a slice of that operand
        for _ in 0..SLICE_REACH {
            let node = self[term];
            let [first, second, _] = node.args;
            (term, low) = match node.op {
                _ if width == self.width(term) => return term,
                Op::Slice { low: offset, .. } => (first, low + offset),
                Op::Concat if low + width <= self.width(second) => (second, low),
                Op::Concat if low >= self.width(second) => (first, low - self.width(second)),
                Op::Sext(_) if low + width <= self.width(first) => (first, low),
                _ => break,
            };
        }
        // match: all bits of a   result: a
        if width == self.width(term) {
            return term;
        }
        let high = low + width - 1;
        self.rewritten(Op::Slice { high, low }, &[term], Sort::Bits(width), |terms| {
            terms.pushed_slice(term, high, low)
        })
    }

    fn pushed_slice(&mut self, term: Term, high: u32, low: u32) -> Option<Term> {
        let [a, b, _] = self[term].args;
        match self[term].op {
            // match: (a ++ b)[h:l] across the seam   result: a[..:0] ++ b[..:l]
            Op::Concat if (low + 1..=high).contains(&self.width(b)) => {
                let seam = self.width(b);
                let (upper, lower) = (self.slice(a, high - seam, 0), self.slice(b, seam - 1, low));
                Some(self.concat(upper, lower))
            }
            // match: sext(a)[h:l] beyond a   result: sext(a[..:l])
            Op::Sext(_) if high >= self.width(a) => {
                let top = self.width(a) - 1;
                let kept = self.slice(a, top, low.min(top));
                Some(self.sign_extend(kept, high - low + 1 - self.width(kept)))
            }
            _ if high < 32 => self.pushed_low_half(term).map(|half| self.slice(half, high, low)),
            _ => None,
        }
    }

    /// Bit `index` of `term`.
    pub fn bit(&mut self, term: Term, index: u32) -> Term {
        self.slice(term, index, index)
    }

    /// `high` above `low`.
    pub fn concat(&mut self, high: Term, low: Term) -> Term {
        let (upper, lower) = (self[high], self[low]);
        // match: a[h:m+1] ++ a[m:l]   result: a[h:l]
        if let (Op::Slice { high: top, low: seam }, Op::Slice { high: below, low: bottom }) =
            (upper.op, lower.op)
            && upper.args[0] == lower.args[0]
            && seam == below + 1
        {
            return self.slice(upper.args[0], top, bottom);
        }
        let sort = Sort::Bits(self.width(high).saturating_add(self.width(low)));
        self.rewritten(Op::Concat, &[high, low], sort, |terms| {
            // match: c ++ (d ++ a)   result: (c ++ d) ++ a
            if let Some([middle, rest, _]) = terms.matching(Op::Concat, low)
                && let Some(constant) = terms.fold(Op::Concat, &[high, middle])
            {
                return Some(terms.concat(constant, rest));
            }
            // match: (a ++ c) ++ d   result: a ++ (c ++ d)
            let [rest, middle, _] = terms.matching(Op::Concat, high)?;
            terms.fold(Op::Concat, &[middle, low]).map(|constant| terms.concat(rest, constant))
        })
    }

    /// `term` below `added` zeros.
    pub fn zero_extend(&mut self, term: Term, added: u32) -> Term {
        if added == 0 {
            return term;
        }
        let zeros = self.constant(BitVec::zero(added));
        self.concat(zeros, term)
    }

    /// `term` cut, or filled up with zeros, to `width` bits.
    pub fn resize(&mut self, term: Term, width: u32) -> Term {
        match width.checked_sub(self.width(term)) {
            Some(added) => self.zero_extend(term, added),
            None => self.slice(term, width - 1, 0),
        }
    }

    /// `term` below `added` copies of its sign.
    pub fn sign_extend(&mut self, term: Term, added: u32) -> Term {
        let (term, added) = match self[term].op {
            _ if added == 0 => return term,
            // match: sext(sext(a))   result: sext(a)
            Op::Sext(earlier) => (self[term].args[0], earlier + added),
            _ => (term, added),
        };
        // match: sext(a), where a is not negative   result: 0 ++ a
        self.rewritten(Op::Sext(added), &[term], self.sort(term), |terms| {
            terms.are_nonnegative(&[term]).then(|| terms.zero_extend(term, added))
        })
    }

    pub(super) fn shift(&mut self, op: Op, term: Term, distance: Term) -> Term {
        match self.as_constant(distance) {
            Some(distance) => self.shift_by(op, term, distance.shift_distance()),
            // match: 0 shifted   result: 0
            None if self.is_zero(term) => term,
            None => self.folded(op, &[term, distance]),
        }
    }

    /// match:  a >>s k,         a >> k,         a << k
    /// result: sext(a[..:k]),   0 ++ a[..:k],   a[..-k:0] ++ 0
    pub(super) fn shift_by(&mut self, op: Op, term: Term, distance: u32) -> Term {
        let top = self.width(term) - 1;
        match op {
            _ if distance == 0 => term,
            Op::Sra => {
                let kept = self.slice(term, top, distance.min(top));
                self.sign_extend(kept, distance.min(top))
            }
            _ if distance > top => self.zero_like(term),
            Op::Srl => {
                let kept = self.slice(term, top, distance);
                self.zero_extend(kept, distance)
            }
            _ => {
                let kept = self.slice(term, top - distance, 0);
                let zeros = self.constant(BitVec::zero(distance));
                self.concat(kept, zeros)
            }
        }
    }
}
