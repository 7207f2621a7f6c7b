//! Word-level rules that narrow 64-bit operations to the 32 bits in use.
//!
//! Compilers keep an `int` extended in a wide register, and compute on it at either width. With
//! these rules both ways come out as one term. `a'` is the low half of `a`.

use crate::{Op, Sort, Term, Terms};

const HALF: u32 = 32;
const WHOLE: Sort = Sort::Bits(2 * HALF);

impl Terms {
    /// match:  (a op b)', where the low bits of the operands decide those of the result
    /// result: a' op b'
    pub(super) fn pushed_low_half(&mut self, term: Term) -> Option<Term> {
        use Op::*;
        let node = self[term];
        let is_causal = matches!(node.op, Add | Sub | Mul | And | Or | Xor | Not | Ite);
        (is_causal && node.sort == WHOLE).then(|| {
            self.memoised((node.op, [term; 2]), |terms| terms.on_halves(node.op, node.operands()))
        })
    }

    /// match:  sext(a') op sext(b'), where op is bitwise or a choice
    /// result: sext(a' op b')
    pub(super) fn bitwise_on_halves(&mut self, op: Op, operands: &[Term]) -> Option<Term> {
        let words = &operands[usize::from(op == Op::Ite)..];
        let half = self.are_extended_halves(words).then(|| self.on_halves(op, operands))?;
        Some(self.sign_extend(half, HALF))
    }

    /// match:  sext(a') op sext(b') for any comparison, 0 ++ a' op 0 ++ b' for an unsigned one
    /// result: a' op b'
    pub(super) fn compare_halves(&mut self, op: Op, a: Term, b: Term) -> Option<Term> {
        let is_short =
            |term| self.width(term) > HALF && self.known_bits(term).significant_bits() <= HALF;
        (self.are_extended_halves(&[a, b]) || op != Op::Slt && is_short(a) && is_short(b))
            .then(|| self.on_halves(op, &[a, b]))
    }

    fn on_halves(&mut self, op: Op, operands: &[Term]) -> Term {
        let mut halves = [Term::FALSE; 3];
        for (half, &operand) in halves.iter_mut().zip(operands) {
            // The condition of a choice stays as it is.
            *half = self.resize(operand, self.width(operand).min(HALF));
        }
        self.build(op, &halves[..operands.len()])
    }

    fn are_extended_halves(&self, terms: &[Term]) -> bool {
        let fits = |term| self.known_bits(term).interval.fits_signed(HALF);
        terms.iter().all(|&term| self.sort(term) == WHOLE && fits(term))
    }
}
