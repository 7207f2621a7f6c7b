//! Rules for bitwise logic, equality and choice.

use crate::{Op, Sort, Term, Terms};

impl Terms {
    /// The bitwise complement.
    pub fn not(&mut self, a: Term) -> Term {
        match self.matching(Op::Not, a) {
            Some([inner, ..]) => inner,
            None => self.folded(Op::Not, &[a]),
        }
    }

    /// The bitwise conjunction.
    pub fn and(&mut self, a: Term, b: Term) -> Term {
        let (a, b) = self.ordered(a, b);
        if a == b || self.is_ones(b) {
            a
        } else if self.is_zero(b) || self.are_complements(a, b) {
            self.zero_like(a)
        } else {
            self.folded(Op::And, &[a, b])
        }
    }

    /// The bitwise disjunction.
    pub fn or(&mut self, a: Term, b: Term) -> Term {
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
        let ((a, flip_a), (b, flip_b)) = (self.without_not(a), self.without_not(b));
        let (a, b) = self.ordered(a, b);
        let plain = if a == b {
            self.zero_like(a)
        } else if self.is_zero(b) {
            a
        } else if self.is_ones(b) {
            self.not(a)
        } else {
            self.folded(Op::Xor, &[a, b])
        };
        if flip_a == flip_b { plain } else { self.not(plain) }
    }

    /// Whether two terms of any one sort are equal.
    pub fn equal(&mut self, a: Term, b: Term) -> Term {
        let (mut a, mut b) = self.ordered(a, b);
        if self.sort(a) == Sort::BOOL {
            let differ = self.xor(a, b);
            return self.not(differ);
        }
        if let Some(known) = self.known_equality(a, b) {
            return known.into();
        }
        if let (Some(_), Some([inner, offset, _])) =
            (self.as_constant(b), self.matching(Op::Add, a))
            && let Some(moved) = self.fold(Op::Sub, &[b, offset])
        {
            (a, b) = (inner, moved);
        }
        self.folded(Op::Eq, &[a, b])
    }

    /// Whether two terms of any one sort differ.
    pub fn differ(&mut self, a: Term, b: Term) -> Term {
        let equal = self.equal(a, b);
        self.not(equal)
    }

    /// `then` where `condition` holds, and `otherwise` elsewhere.
    pub fn ite(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        let (condition, flipped) = self.without_not(condition);
        let (then, otherwise) = if flipped { (otherwise, then) } else { (then, otherwise) };
        let branch = |term, position: usize| match self.matching(Op::Ite, term) {
            Some(inner) if inner[0] == condition => inner[position],
            _ if term == condition => (position == 1).into(),
            _ => term,
        };
        match (condition, branch(then, 1), branch(otherwise, 2)) {
            (Term::TRUE, only, _) | (Term::FALSE, _, only) => only,
            (_, then, otherwise) if then == otherwise => then,
            (_, Term::TRUE, otherwise) => self.or(condition, otherwise),
            (_, then, Term::FALSE) => self.and(condition, then),
            (_, then, Term::TRUE) => self.implies(condition, then),
            (_, Term::FALSE, otherwise) => {
                let unless = self.not(condition);
                self.and(unless, otherwise)
            }
            (_, then, otherwise) => self.folded(Op::Ite, &[condition, then, otherwise]),
        }
    }

    /// Whether `a` and `b` are equal, where their shape alone decides it.
    pub fn known_equality(&self, a: Term, b: Term) -> Option<bool> {
        if a == b {
            return Some(true);
        }
        // Constants are interned, so one base with two offsets has two values.
        let (base_a, offset_a) = self.base_and_offset(a);
        let (base_b, offset_b) = self.base_and_offset(b);
        let is_nonzero = |offset: Option<Term>| offset.filter(|&offset| !self.is_zero(offset));
        let offsets_differ = is_nonzero(offset_a) != is_nonzero(offset_b);
        (base_a == base_b && offsets_differ || self.are_complements(a, b)).then_some(false)
    }

    fn base_and_offset(&self, term: Term) -> (Option<Term>, Option<Term>) {
        match self.matching(Op::Add, term) {
            Some([base, offset, _]) if self.as_constant(offset).is_some() => {
                (Some(base), Some(offset))
            }
            _ if self.as_constant(term).is_some() => (None, Some(term)),
            _ => (Some(term), None),
        }
    }

    fn without_not(&self, term: Term) -> (Term, bool) {
        self.matching(Op::Not, term).map_or((term, false), |[inner, ..]| (inner, true))
    }

    fn are_complements(&self, a: Term, b: Term) -> bool {
        self.without_not(a) == (b, true) || self.without_not(b) == (a, true)
    }
}
