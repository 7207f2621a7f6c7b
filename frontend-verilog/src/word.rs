//! Four-state values on two-state terms.
//!
//! Hardware has no `x`: such a bit is a 0 or a 1 that nobody knows, and so it is here. Two masks
//! say which bits a simulator would show as `x` or `z`. Only `$isunknown`, comparisons with such
//! digits and nets with several drivers look at them, so most masks never reach a model.

use btor2::{BitVec, Sort, Term};

use crate::circuit::Circuit;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Word {
    pub bits: Term,
    /// The bits that are `x` or `z`.
    pub unknown: Term,
    /// The bits that are `z`.
    pub floating: Term,
}

impl Word {
    pub fn planes(self) -> [Term; 3] {
        [self.bits, self.unknown, self.floating]
    }

    pub fn of_planes([bits, unknown, floating]: [Term; 3]) -> Self {
        Self { bits, unknown, floating }
    }

    pub fn map(self, change: impl FnMut(Term) -> Term) -> Self {
        Self::of_planes(self.planes().map(change))
    }

    pub fn zip(self, other: Self, mut combine: impl FnMut(Term, Term) -> Term) -> Self {
        Self::of_planes([0, 1, 2].map(|it| combine(self.planes()[it], other.planes()[it])))
    }
}

impl Circuit {
    pub fn known(&mut self, bits: Term) -> Word {
        let none = self.filled(self.sort(bits), false);
        Word { bits, unknown: none, floating: none }
    }

    /// It has an `x` where `unknown` has a one.
    pub fn partly_known(&mut self, bits: Term, unknown: Term) -> Word {
        Word { unknown, ..self.known(bits) }
    }

    /// All `x`.
    pub fn unknown(&mut self, sort: Sort) -> Word {
        let (bits, unknown) = (self.variable(sort), self.filled(sort, true));
        self.partly_known(bits, unknown)
    }

    /// All `z`.
    pub fn floating(&mut self, sort: Sort) -> Word {
        let word = self.unknown(sort);
        Word { floating: word.unknown, ..word }
    }

    /// What a variable holds before it is assigned (IEEE 1800 6.8).
    pub fn default_value(&mut self, sort: Sort, is_four_state: bool) -> Word {
        let zero = self.filled(sort, false);
        if is_four_state { self.unknown(sort) } else { self.known(zero) }
    }

    pub fn placeholder(&mut self, sort: Sort) -> Word {
        Word::of_planes([(); 3].map(|()| self.variable(sort)))
    }

    pub fn literal(&mut self, digits: &str) -> Word {
        let is_known = |digit: &u8| b"01".contains(digit);
        let runs = digits.as_bytes().chunk_by(|a, b| a == b || is_known(a) && is_known(b));
        let words = runs.rev().map(|run| match run[0] {
            b'x' => self.unknown(Sort::Bits(run.len() as u32)),
            b'z' => self.floating(Sort::Bits(run.len() as u32)),
            _ => {
                let bits = self.constant(BitVec::from_bits(run.iter().rev().map(|&it| it == b'1')));
                self.known(bits)
            }
        });
        let words = Vec::from_iter(words);
        self.join(&words)
    }

    pub fn part(&mut self, word: Word, low: u32, width: u32) -> Word {
        word.map(|plane| self.slice(plane, low + width - 1, low))
    }

    /// The lowest part first.
    pub fn join(&mut self, parts: &[Word]) -> Word {
        let plane = |at: usize| Vec::from_iter(parts.iter().map(|part| part.planes()[at]));
        Word::of_planes([0, 1, 2].map(|at| self.join_bits(&plane(at))))
    }

    /// `word` with `part` in place of its bits from `low` upwards.
    pub fn insert(&mut self, word: Word, low: u32, part: Word) -> Word {
        let (end, width) = (low + self.width(part.bits), self.width(word.bits));
        let below = (low > 0).then(|| self.part(word, 0, low));
        let above = (end < width).then(|| self.part(word, end, width - end));
        self.join(&Vec::from_iter(below.into_iter().chain([part]).chain(above)))
    }

    pub fn choose(&mut self, condition: Term, then: Word, otherwise: Word) -> Word {
        then.zip(otherwise, |then, otherwise| self.ite(condition, then, otherwise))
    }

    pub fn resize(&mut self, word: Word, width: u32, by_sign: bool) -> Word {
        let resized = word.map(|plane| self.fit(plane, width, by_sign));
        if by_sign && width > self.width(word.bits) { self.decoupled(resized) } else { resized }
    }

    /// `word` with a value of its own for each bit that is surely `x` or `z`, copy or not.
    pub fn decoupled(&mut self, word: Word) -> Word {
        let mask = self.sure_ones(word.unknown);
        if self.as_constant(mask).is_some_and(BitVec::is_zero) {
            return word;
        }
        let anything = self.like(word.bits);
        Word { bits: self.blend(mask, anything, word.bits), ..word }
    }

    /// `word` in a two-state type, which makes 0 of what is surely `x` or `z`.
    pub fn two_state(&mut self, word: Word) -> Word {
        let surely_unknown = self.sure_ones(word.unknown);
        let bits = self.and_not(word.bits, surely_unknown);
        self.known(bits)
    }

    /// `word`, but all `x` if any of `causes` has an `x` or a `z`.
    pub fn tainted(&mut self, word: Word, causes: &[Word]) -> Word {
        let each = Vec::from_iter(causes.iter().map(|cause| self.is_nonzero(cause.unknown)));
        let (any, ones) = (self.any(each), self.filled(self.sort(word.bits), true));
        let spoilt = self.partly_known(word.bits, ones);
        self.choose(any, spoilt, word)
    }

    /// The bits that are a known 1, or else a known 0.
    pub fn surely(&mut self, word: Word, bit: bool) -> Term {
        let wanted = if bit { word.bits } else { self.not(word.bits) };
        self.and_not(wanted, word.unknown)
    }
}
