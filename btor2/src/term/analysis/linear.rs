//! Linear forms modulo 2^width: the key under which equal sums meet.
//!
//! A form names a term but is never turned into one, since multiplying out would undo the
//! sharing that the program had.

use std::borrow::Cow;

use crate::{Op, Term, Terms, mask, signed};

/// A longer sum counts as an atom. This covers a sum over each bit of a register.
const MAX_ATOMS: usize = 64;

/// `constant` plus a multiple of each atom. An atom is cut or zero-extended to `width`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Linear {
    pub width: u32,
    pub constant: u64,
    /// Sorted, and with no factor of zero.
    pub atoms: Vec<(Term, u64)>,
}

impl Linear {
    pub fn times(&self, factor: u64) -> Self {
        Self::sum(self.width, &[(self, factor)])
    }

    /// Whether it takes no multiplier to compute.
    pub fn only_shifts(&self) -> bool {
        self.atoms
            .iter()
            .all(|&(_, factor)| signed(factor, self.width).unsigned_abs().is_power_of_two())
    }

    /// The sum of each form times its factor.
    fn sum(width: u32, parts: &[(&Self, u64)]) -> Self {
        let mut sum = Self { width, constant: 0, atoms: Vec::new() };
        for &(form, factor) in parts {
            sum.constant = sum.constant.wrapping_add(form.constant.wrapping_mul(factor));
            sum.atoms
                .extend(form.atoms.iter().map(|&(atom, own)| (atom, own.wrapping_mul(factor))));
        }
        sum.atoms.sort();
        sum.atoms.dedup_by(|later, kept| {
            let is_same = later.0 == kept.0;
            kept.1 = kept.1.wrapping_add(if is_same { later.1 } else { 0 });
            is_same
        });
        sum.atoms.retain_mut(|(_, factor)| {
            *factor &= mask(width);
            *factor != 0
        });
        sum.constant &= mask(width);
        sum
    }
}

impl Terms {
    pub(crate) fn linear(&self, term: Term) -> Cow<'_, Linear> {
        let noted = self.analysis.as_ref().and_then(|all| all.facts[term.index()].1.as_deref());
        noted.map_or_else(|| Cow::Owned(self.atom(self.width(term), term)), Cow::Borrowed)
    }

    /// The form of `op` on `operands`, unless that is an atom.
    pub(crate) fn linear_of(&self, op: Op, width: u32, operands: &[Term]) -> Option<Linear> {
        const MINUS_ONE: u64 = u64::MAX;
        let sum = |parts: &[(&Linear, u64)]| Linear::sum(width, parts);
        let form = match (op, operands) {
            _ if width == 1 => return None,
            (Op::Add, &[a, b]) => sum(&[(&self.linear(a), 1), (&self.linear(b), 1)]),
            (Op::Sub, &[a, b]) => sum(&[(&self.linear(a), 1), (&self.linear(b), MINUS_ONE)]),
            (Op::Mul, &[a, b]) => sum(&[(&self.linear(a), self.as_number(b)?)]),
            (Op::Not, &[a]) => {
                sum(&[(&self.linear(a), MINUS_ONE), (&self.linear(Term::TRUE), MINUS_ONE)])
            }
            (Op::Slice { low: 0, .. }, &[a]) => sum(&[(&self.linear(a), 1)]),
            (Op::Concat, &[high, low])
                if self.as_number(high).or(self.as_number(low)).is_some() =>
            {
                sum(&[(&self.linear(high), 1 << self.width(low)), (&self.atom(width, low), 1)])
            }
            _ => return None,
        };
        (form.atoms.len() <= MAX_ATOMS).then_some(form)
    }

    /// The form of `term` zero-extended to `width`.
    fn atom(&self, width: u32, term: Term) -> Linear {
        match self.as_number(term) {
            Some(constant) => Linear { width, constant, atoms: Vec::new() },
            None => Linear { width, constant: 0, atoms: vec![(term, 1)] },
        }
    }
}
