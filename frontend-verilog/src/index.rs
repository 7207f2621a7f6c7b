//! What the constant bits of a term say about its value, and the values that an index can take.

use std::ops::RangeInclusive;

use btor2::{BitVec, Op, Term};

use crate::circuit::Circuit;

/// Any number of this many bits fits an `i128`.
pub const MAX_INDEX_WIDTH: u32 = 126;

/// A term as a number.
#[derive(Clone, Copy)]
pub struct Number {
    pub term: Term,
    pub is_signed: bool,
}

/// A decision tree on the bits of an index.
pub enum Decoder {
    Value(i64),
    /// The index is out of range unless the condition holds.
    Only(Term, Box<Decoder>),
    Branch(Term, Box<[Decoder; 2]>),
}

impl Circuit {
    /// `term` with `bit` in place of each bit that is not constant.
    fn constant_part(&self, term: Term, bit: bool) -> BitVec {
        if let Some(constant) = self.as_constant(term) {
            return constant.clone();
        }
        let (mut bits, mut pending) = (Vec::new(), vec![term]);
        while let Some(term) = pending.pop() {
            match (self[term].op, self.as_constant(term)) {
                (Op::Concat, _) => pending.extend(self[term].operands()),
                (_, Some(constant)) => bits.extend(constant.bits()),
                _ => bits.resize(bits.len() + self.width(term) as usize, bit),
            }
        }
        BitVec::from_bits(bits)
    }

    /// The mask of the bits of `term` that are the constant 1.
    pub fn sure_ones(&mut self, term: Term) -> Term {
        let mask = self.constant_part(term, false);
        self.constant(mask)
    }

    /// `a < b`, folded where the constant bits decide it. That bounds loops such as `i < n`.
    pub fn is_less(&mut self, a: Term, b: Term, is_signed: bool) -> Term {
        let width = self.width(a);
        let is_natural = |term| !is_signed || !self.constant_part(term, true).is_negative();
        if !is_natural(a) || !is_natural(b) {
            return self.build(Op::Slt, &[a, b]);
        }
        let [[least_a, most_a], [least_b, most_b]] =
            [a, b].map(|term| [false, true].map(|bit| self.constant_part(term, bit)));
        if most_a.number() < least_b.number() || least_a.number() >= most_b.number() {
            return (most_a.number() < least_b.number()).into();
        }
        let needed = (0..width).rfind(|&bit| most_a.bit(bit) || most_b.bit(bit)).unwrap_or(0);
        let (a, b) = (self.slice(a, needed, 0), self.slice(b, needed, 0));
        self.less(a, b)
    }

    /// The value of a constant of at most [`MAX_INDEX_WIDTH`] bits.
    pub fn value_of(&self, Number { term, is_signed }: Number) -> Option<i128> {
        let constant = self.as_constant(term)?;
        let natural = i128::try_from(constant.number()).ok()?;
        let is_negative = is_signed && constant.is_negative();
        Some(if is_negative { natural - (1 << constant.width()) } else { natural })
    }

    pub fn is_within(&mut self, number: Number, range: RangeInclusive<i64>) -> Term {
        let width = self.width(number.term).max(i32::BITS) + 1;
        let value = self.fit(number.term, width, number.is_signed);
        let [first, last] = [range.start(), range.end()].map(|&bound| {
            let bound = self.number(i64::BITS, bound as u64);
            self.fit(bound, width, true)
        });
        let outside = [self.is_less(value, first, true), self.is_less(last, value, true)];
        let is_outside = self.any(outside);
        self.not(is_outside)
    }

    /// `None` if the index is never in `range`.
    pub fn decode(&mut self, index: Number, range: RangeInclusive<i64>) -> Option<Decoder> {
        match self.value_of(index) {
            Some(value) => {
                value.try_into().ok().filter(|it| range.contains(it)).map(Decoder::Value)
            }
            None => self.decode_below(index, self.width(index.term), 0, &range),
        }
    }

    /// All but the lowest `open` bits are decided, and add up to `base`.
    fn decode_below(
        &mut self,
        index: Number,
        open: u32,
        base: i128,
        range: &RangeInclusive<i64>,
    ) -> Option<Decoder> {
        let has_sign = index.is_signed && open == self.width(index.term);
        let is_outside =
            base > (*range.end()).into() || base + (1 << open) <= (*range.start()).into();
        if is_outside && !has_sign {
            return None;
        }
        let Some(position) = open.checked_sub(1) else { return Some(Decoder::Value(base as i64)) };
        let bit = self.bit(index.term, position);
        let weight = if has_sign { -(1 << position) } else { 1 << position };
        let [low, high] =
            [(Term::TRUE, base), (Term::FALSE, base + weight)].map(|(never, base)| {
                (bit != never).then(|| self.decode_below(index, position, base, range)).flatten()
            });
        match (low, high) {
            (Some(low), Some(high)) => Some(Decoder::Branch(bit, Box::new([low, high]))),
            (Some(low), None) => Some(Decoder::Only(self.not(bit), Box::new(low))),
            (None, high) => high.map(|high| Decoder::Only(bit, Box::new(high))),
        }
    }
}

impl Decoder {
    /// Adds each value with the condition under which the index has it, given `condition`.
    pub fn cases(&self, condition: Term, circuit: &mut Circuit, all: &mut Vec<(i64, Term)>) {
        match self {
            Self::Value(value) => all.push((*value, condition)),
            Self::Only(bit, rest) => rest.cases(circuit.and(condition, *bit), circuit, all),
            Self::Branch(bit, arms) => {
                arms[0].cases(circuit.and_not(condition, *bit), circuit, all);
                arms[1].cases(circuit.and(condition, *bit), circuit, all);
            }
        }
    }
}
