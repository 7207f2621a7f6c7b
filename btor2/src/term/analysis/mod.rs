//! What is known of each term without a solver: some bits, a range and a linear form.
//!
//! Each is computed once, when the term is made, from those of its operands. That takes more memory
//! than the term itself, so only an arena from [`Terms::word_level`] does it.

mod known_bits;
mod linear;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::{Interval, Node, Op, Sort, Term, Terms, mask};
pub use known_bits::KnownBits;
pub(crate) use linear::Linear;

#[derive(Clone, Debug, Default)]
pub(crate) struct Analysis {
    /// For each term. One without a linear form is an atom.
    facts: Vec<(KnownBits, Option<Arc<Linear>>)>,
    /// The first term that was made for each linear form, but for its constant.
    pub sums: FxHashMap<Linear, Term>,
    /// The first term that was made to say that a form is zero.
    pub equations: FxHashMap<Linear, Term>,
    /// The results of the rules that branch, and would else take exponential time.
    pub results: FxHashMap<(Op, [Term; 2]), Term>,
    /// How many rules are at work inside each other.
    pub depth: u32,
}

impl Terms {
    /// An empty arena that analyses its terms, and so rewrites with the word-level rules too.
    pub fn word_level() -> Self {
        let mut terms = Self { analysis: Some(Box::default()), ..Self::default() };
        terms.iter().for_each(|term| terms.analyse(term));
        terms
    }

    /// A superset of the values of `term`. It says nothing of an array, or of over 64 bits.
    pub fn known_bits(&self, term: Term) -> KnownBits {
        match &self.analysis {
            Some(analysis) => analysis.facts[term.index()].0,
            None => KnownBits::none(self.machine_width(term).unwrap_or(64)),
        }
    }

    /// The width of `term`, if it is a bit-vector that fits a `u64`.
    pub fn machine_width(&self, term: Term) -> Option<u32> {
        match self.sort(term) {
            Sort::Bits(width @ ..=64) => Some(width),
            _ => None,
        }
    }

    /// The value of `term`, if it is a constant that fits a `u64`.
    pub fn as_number(&self, term: Term) -> Option<u64> {
        self.as_constant(term)?.to_u64()
    }

    /// Notes what is known of `term`, if it is new.
    pub(super) fn analyse(&mut self, term: Term) {
        if self.analysis.as_ref().is_none_or(|analysis| analysis.facts.len() > term.index()) {
            return;
        }
        let node = self[term];
        let is_small = |&operand| self.machine_width(operand).is_some();
        let facts = match (self.machine_width(term), self.as_number(term)) {
            (None, _) => (KnownBits::none(64), None),
            (Some(width), Some(value)) => (KnownBits::exactly(width, value), None),
            (Some(width), None) if node.operands().iter().all(is_small) => {
                let form = self.linear_of(node.op, width, node.operands());
                (self.transfer(node, width), form.map(Arc::new))
            }
            (Some(width), None) => {
                let greatest = self.high_product_bound(node).unwrap_or(u128::MAX);
                (KnownBits::none(width).within(Interval::new(width, 0, greatest)), None)
            }
        };
        self.analysis.iter_mut().zip([facts]).for_each(|(all, facts)| all.facts.push(facts));
    }

    fn transfer(&self, node: Node, width: u32) -> KnownBits {
        let operands = node.args.map(|operand| self.known_bits(operand));
        let known = KnownBits::of(node.op, width, &operands[..node.op.arity()]);
        let ([x, y, _], [base, offset, _]) = (node.args, self[node.args[1]].args);
        let is_predecessor =
            self[y].op == Op::Add && base == x && self.as_number(offset) == Some(mask(width));
        if node.op != Op::And || !is_predecessor {
            return known;
        }
        // `x & (x - 1)` has one more zero at its low end than `x`, which ends loops over set bits.
        let zeros = operands[0].possible().trailing_zeros() + 1;
        KnownBits::new(known.ones, known.open & !mask(zeros), known.interval)
    }

    /// The greatest value of a slice of a wide product of two zero-extended machine words.
    fn high_product_bound(&self, node: Node) -> Option<u128> {
        let (Op::Slice { low, .. }, Node { op: Op::Mul, args, .. }) = (node.op, self[node.args[0]])
        else {
            return None;
        };
        let greatest = |factor: Term| match (self[factor].op, self[factor].args) {
            (Op::Concat, [zeros, word, _]) if self.as_number(zeros) == Some(0) => {
                self.machine_width(word).map(|_| self.known_bits(word).interval.unsigned().1)
            }
            _ => self.as_number(factor),
        };
        Some((u128::from(greatest(args[0])?) * u128::from(greatest(args[1])?)).unbounded_shr(low))
    }
}
