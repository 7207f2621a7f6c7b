//! Rules for operators that only move bits: slices, concatenation, extension and shifts.

use crate::{BitVec, Op, Term, Terms};

/// How many wiring operators a slice looks through. Many slices of one long chain would
/// otherwise take quadratic time.
const SLICE_REACH: usize = 256;

impl Terms {
    /// Bits `high` down to `low` of `term`.
    pub fn slice(&mut self, mut term: Term, high: u32, mut low: u32) -> Term {
        let width = high - low + 1;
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
        if width == self.width(term) {
            return term;
        }
        self.folded(Op::Slice { high: low + width - 1, low }, &[term])
    }

    /// Bit `index` of `term`.
    pub fn bit(&mut self, term: Term, index: u32) -> Term {
        self.slice(term, index, index)
    }

    /// `high` above `low`.
    pub fn concat(&mut self, high: Term, low: Term) -> Term {
        let (upper, lower) = (self[high], self[low]);
        if let (Op::Slice { high: top, low: seam }, Op::Slice { high: below, low: bottom }) =
            (upper.op, lower.op)
            && upper.args[0] == lower.args[0]
            && seam == below + 1
        {
            return self.slice(upper.args[0], top, bottom);
        }
        self.folded(Op::Concat, &[high, low])
    }

    /// `term` below `added` zeros.
    pub fn zero_extend(&mut self, term: Term, added: u32) -> Term {
        if added == 0 {
            return term;
        }
        let zeros = self.constant(BitVec::zero(added));
        self.concat(zeros, term)
    }

    /// `term` below `added` copies of its sign.
    pub fn sign_extend(&mut self, term: Term, added: u32) -> Term {
        match self[term].op {
            _ if added == 0 => term,
            Op::Sext(earlier) => self.folded(Op::Sext(earlier + added), &[self[term].args[0]]),
            _ => self.folded(Op::Sext(added), &[term]),
        }
    }

    pub(super) fn shift(&mut self, op: Op, term: Term, distance: Term) -> Term {
        match self.as_constant(distance) {
            Some(distance) => self.shift_by(op, term, distance.shift_distance()),
            None if self.is_zero(term) => term,
            None => self.folded(op, &[term, distance]),
        }
    }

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
