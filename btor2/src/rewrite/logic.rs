//! Rules for bitwise logic and choice.

use crate::{Op, Term, Terms};

impl Terms {
    /// The bitwise complement.
    pub fn not(&mut self, a: Term) -> Term {
        match self.matching(Op::Not, a) {
            // match: ~~a   result: a
            Some([inner, ..]) => inner,
            None => self.bitwise(Op::Not, &[a]),
        }
    }

    /// The bitwise conjunction.
    pub fn and(&mut self, a: Term, b: Term) -> Term {
        let (a, b) = self.ordered(a, b);
        self.absorbed(Op::And, a, b).unwrap_or_else(|| {
            self.rewritten(Op::And, &[a, b], self.sort(a), |terms| {
                terms.masked(a, b).or_else(|| terms.bitwise_on_halves(Op::And, &[a, b]))
            })
        })
    }

    /// The bitwise disjunction.
    pub fn or(&mut self, a: Term, b: Term) -> Term {
        if self.analysis.is_some() {
            let (a, b) = self.ordered(a, b);
            return self.absorbed(Op::Or, a, b).unwrap_or_else(|| self.bitwise(Op::Or, &[a, b]));
        }
        // match: a | b   result: ~(~a & ~b)
        let (a, b) = (self.not(a), self.not(b));
        let neither = self.and(a, b);
        self.not(neither)
    }

    /// `b`, or not `a`.
    pub fn implies(&mut self, a: Term, b: Term) -> Term {
        let not_a = self.not(a);
        self.or(not_a, b)
    }

    /// The conjunction of conditions.
    pub fn all(&mut self, conditions: impl IntoIterator<Item = Term>) -> Term {
        conditions.into_iter().fold(Term::TRUE, |all, condition| self.and(all, condition))
    }

    /// The disjunction of conditions.
    pub fn any(&mut self, conditions: impl IntoIterator<Item = Term>) -> Term {
        conditions.into_iter().fold(Term::FALSE, |any, condition| self.or(any, condition))
    }

    /// The bitwise exclusive or.
    pub fn xor(&mut self, a: Term, b: Term) -> Term {
        // match: ~a ^ b   result: ~(a ^ b)
        let ((a, flip_a), (b, flip_b)) = (self.without_not(a), self.without_not(b));
        let plain = match self.ordered(a, b) {
            // match: a ^ a   result: 0
            (a, b) if a == b => self.zero_like(a),
            // match: a ^ 0   result: a
            (a, b) if self.is_zero(b) => a,
            // match: a ^ ~0   result: ~a
            (a, b) if self.is_ones(b) => self.not(a),
            (a, b) => self.bitwise(Op::Xor, &[a, b]),
        };
        if flip_a == flip_b { plain } else { self.not(plain) }
    }

    /// `then` where `condition` holds, and `otherwise` elsewhere.
    pub fn ite(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        // match: ~p ? a : b   result: p ? b : a
        let (condition, flipped) = self.without_not(condition);
        let (then, otherwise) = if flipped { (otherwise, then) } else { (then, otherwise) };
        let branch = |term, position: usize| match self.matching(Op::Ite, term) {
            // match: p ? (p ? a : b) : e   result: p ? a : e
            Some(inner) if inner[0] == condition => inner[position],
            // match: p ? p : e   result: p ? 1 : e
            _ if term == condition => (position == 1).into(),
            _ => term,
        };
        match (condition, branch(then, 1), branch(otherwise, 2)) {
            // match: 1 ? a : b, 0 ? b : a, p ? a : a   result: a
            (Term::TRUE, only, _) | (Term::FALSE, _, only) => only,
            (_, then, otherwise) if then == otherwise => then,
            // match: a choice of one bit with a constant branch   result: one gate
            (_, Term::TRUE, otherwise) => self.or(condition, otherwise),
            (_, then, Term::FALSE) => self.and(condition, then),
            (_, then, Term::TRUE) => self.implies(condition, then),
            (_, Term::FALSE, otherwise) => {
                let unless = self.not(condition);
                self.and(unless, otherwise)
            }
            (_, a, b) => self.rewritten(Op::Ite, &[condition, a, b], self.sort(a), |terms| {
                // match: p ? 1 : 0, ~p ? 0 : 1   result: 0 ++ p
                let bit = match (terms.as_number(a), terms.as_number(b)) {
                    (Some(1), Some(0)) => condition,
                    (Some(0), Some(1)) => terms.not(condition),
                    _ => return terms.bitwise_on_halves(Op::Ite, &[condition, a, b]),
                };
                Some(terms.resize(bit, terms.width(a)))
            }),
        }
    }

    /// As [`Terms::ite`], for a write's enable over its address decoder. Joining the two saves a
    /// multiplexer a bit.
    pub fn ite_joined(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        match self.matching(Op::Ite, then) {
            // match: p ? (q ? a : b) : b   result: p & q ? a : b
            Some([inner, value, kept]) if kept == otherwise => {
                let both = self.and(condition, inner);
                self.ite(both, value, otherwise)
            }
            _ => self.ite(condition, then, otherwise),
        }
    }

    fn bitwise(&mut self, op: Op, operands: &[Term]) -> Term {
        let sort = self.sort(operands[0]);
        self.rewritten(op, operands, sort, |terms| terms.bitwise_on_halves(op, operands))
    }

    /// The rules of `and`, and their duals for `or`.
    #[inline]
    fn absorbed(&mut self, op: Op, a: Term, b: Term) -> Option<Term> {
        let (is_zero, is_ones) = (self.is_zero(b), self.is_ones(b));
        let (is_neutral, absorbs) =
            if op == Op::And { (is_ones, is_zero) } else { (is_zero, is_ones) };
        if a == b || is_neutral {
            // match: a & a, a & ~0   result: a
            Some(a)
        } else if absorbs || self.are_complements(a, b) {
            // match: a & 0, a & ~a   result: 0
            Some(if op == Op::And { self.zero_like(a) } else { self.ones_like(a) })
        } else {
            None
        }
    }

    fn masked(&mut self, a: Term, b: Term) -> Option<Term> {
        // match: a & b, where b has every bit that a may have   result: a
        if self.known_bits(a).possible() & !self.known_bits(b).ones == 0 {
            return Some(a);
        }
        // match: a & (2^k - 1)   result: 0 ++ a[k-1:0]
        let mask = self.as_number(b).filter(|mask| mask & mask.wrapping_add(1) == 0)?;
        let low = self.resize(a, mask.count_ones());
        Some(self.resize(low, self.width(a)))
    }

    fn without_not(&self, term: Term) -> (Term, bool) {
        self.matching(Op::Not, term).map_or((term, false), |[inner, ..]| (inner, true))
    }

    pub(super) fn are_complements(&self, a: Term, b: Term) -> bool {
        self.without_not(a) == (b, true) || self.without_not(b) == (a, true)
    }
}
