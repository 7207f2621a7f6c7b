//! Linear forms modulo 2^width: the key under which equal sums meet.
//!
//! A form names a term but is never turned into one, since multiplying out would undo the
//! sharing that the program had.

use std::rc::Rc;

use btor2::Op;

use super::{Word, Words, mask, signed};

/// A longer sum counts as an atom. This covers a sum over each bit of a register.
const MAX_ATOMS: usize = 64;

/// `constant` plus a multiple of each atom. An atom is cut or zero-extended to `width`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Linear {
    pub width: u32,
    pub constant: u64,
    /// Sorted, and with no factor of zero.
    pub atoms: Vec<(Word, u64)>,
}

impl Linear {
    /// The form of `word` zero-extended to `width`.
    fn atom(width: u32, word: Word) -> Self {
        match word.known() {
            Some(constant) => Self { width, constant, atoms: Vec::new() },
            None => Self { width, constant: 0, atoms: vec![(word, 1)] },
        }
    }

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

impl Words {
    /// The constant among the terms that `word` is the sum of.
    pub fn constant_part(&self, word: Word) -> u64 {
        self.linear(word).constant
    }

    pub(super) fn linear(&self, word: Word) -> Rc<Linear> {
        let noted = word.term().and_then(|term| self.arena.borrow().notes[term].linear.clone());
        noted.unwrap_or_else(|| Rc::new(Linear::atom(word.width(), word)))
    }

    /// The form of `op` on `operands`, unless that is an atom.
    pub(super) fn linear_of(&self, op: Op, width: u32, operands: &[Word]) -> Option<Linear> {
        const MINUS_ONE: u64 = u64::MAX;
        let sum = |parts: &[(&Linear, u64)]| Linear::sum(width, parts);
        let form = match (op, operands) {
            _ if width == 1 => return None,
            (Op::Add, &[a, b]) => sum(&[(&self.linear(a), 1), (&self.linear(b), 1)]),
            (Op::Sub, &[a, b]) => sum(&[(&self.linear(a), 1), (&self.linear(b), MINUS_ONE)]),
            (Op::Mul, &[a, b]) => sum(&[(&self.linear(a), b.known()?)]),
            (Op::Not, &[a]) => {
                sum(&[(&self.linear(a), MINUS_ONE), (&self.linear(a.like(1)), MINUS_ONE)])
            }
            (Op::Slice { low: 0, .. }, &[a]) => sum(&[(&self.linear(a), 1)]),
            (Op::Concat, &[high, low]) if high.known().or(low.known()).is_some() => {
                sum(&[(&self.linear(high), 1 << low.width()), (&Linear::atom(width, low), 1)])
            }
            _ => return None,
        };
        (form.atoms.len() <= MAX_ATOMS).then_some(form)
    }
}

/// The inverse of an odd number. Each of Newton's steps doubles the three bits that are right.
pub fn inverse(odd: u64) -> u64 {
    (0..5).fold(odd, |guess, _| guess.wrapping_mul(2_u64.wrapping_sub(odd.wrapping_mul(guess))))
}
