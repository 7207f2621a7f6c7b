//! The rewriter: constructors that simplify. Each rule has a `match:` and a `result:` above it, in
//! which `c` and `d` are constants and `++` is concatenation.
//!
//! There are two levels, and the arena decides which applies.
//!
//! The *local* rules apply in every arena. They look a bounded distance into their operands and
//! never add logic, so they suit unrolling and bit-blasting. They say every operator with the *core*
//! ones, which are all that solvers need to know: `not and xor eq ult add sub mul udiv urem sll srl
//! sra redxor slice concat sext ite read write fill`.
//!
//! The *word-level* rules apply in an arena from [`Terms::word_level`], to terms of up to 64 bits.
//! They use known bits, ranges and linear forms to reach one term for one value, however it was
//! spelt. They may undo sharing on the way. `or`, `slt`, `sdiv` and `srem` stay whole there, since
//! ranges are sharper through them; [`Terms::import`] into a plain arena leaves only core terms.
//!
//! Operands must be well sorted; ill-sorted ones are a bug in the caller and panic.

mod arithmetic;
mod arrays;
mod compare;
mod derived;
mod halves;
mod logic;
mod substitute;
mod sums;
mod wiring;

use crate::term::{Analysis, binary, unary};
use crate::{BitVec, Op, Sort, Term, Terms};

/// How many word-level rules may be at work inside each other. Deeper terms stay as they are.
const MAX_DEPTH: u32 = 96;

impl Terms {
    /// A term equal to `op` applied to `operands`. In a plain arena it is a core term if they are.
    pub fn build(&mut self, op: Op, operands: &[Term]) -> Term {
        debug_assert!(self.result_sort(op, operands).is_ok(), "ill-sorted `{}`", op.name());
        match (op, operands) {
            (Op::Not, &[a]) => self.not(a),
            (Op::Slice { high, low }, &[a]) => self.slice(a, high, low),
            (Op::Sext(added), &[a]) => self.sign_extend(a, added),
            (Op::Uext(added), &[a]) => self.zero_extend(a, added),
            (Op::RedXor, &[a]) if self.width(a) == 1 => a,
            (Op::RedXor | Op::Fill(_), _) => self.folded(op, operands),
            (Op::And, &[a, b]) => self.and(a, b),
            (Op::Or, &[a, b]) => self.or(a, b),
            (Op::Xor, &[a, b]) => self.xor(a, b),
            (Op::Eq, &[a, b]) => self.equal(a, b),
            (Op::Ult, &[a, b]) => self.less(a, b),
            (Op::Slt, &[a, b]) => self.signed_less(a, b),
            (Op::Add, &[a, b]) => self.add(a, b),
            (Op::Sub, &[a, b]) => self.subtract(a, b),
            (Op::Mul, &[a, b]) => self.multiply(a, b),
            (Op::Udiv | Op::Urem, &[a, b]) => self.divide(op, a, b),
            (Op::Sdiv | Op::Srem, &[a, b]) => self.divide_signed(op, a, b),
            (Op::Sll | Op::Srl | Op::Sra, &[a, b]) => self.shift(op, a, b),
            (Op::Concat, &[a, b]) => self.concat(a, b),
            (Op::Read, &[array, index]) => self.read(array, index),
            (Op::Write, &[array, index, value]) => self.write(array, index, value),
            (Op::Ite, &[condition, a, b]) => self.ite(condition, a, b),
            (_, &[a]) => self.derive_unary(op, a),
            (_, &[a, b]) => self.derive_binary(op, a, b),
            _ => unreachable!("`{}` with {} operands", op.name(), operands.len()),
        }
    }

    /// The constant `number`, cut to `width` bits.
    pub fn number(&mut self, width: u32, number: u64) -> Term {
        self.constant(BitVec::new(width, number))
    }

    /// What a word-level `rule` makes of `op` on `operands`, if it applies to terms of this `sort`.
    /// Otherwise the term with no rule applied but folding.
    #[inline]
    fn rewritten(
        &mut self,
        op: Op,
        operands: &[Term],
        sort: Sort,
        rule: impl FnOnce(&mut Self) -> Option<Term>,
    ) -> Term {
        let applies = self.analysis.as_ref().is_some_and(|analysis| analysis.depth < MAX_DEPTH)
            && matches!(sort, Sort::Bits(..=64))
            && operands.iter().any(|&operand| self.as_constant(operand).is_none());
        if !applies {
            return self.folded(op, operands);
        }
        self.tables().depth += 1;
        let result = rule(self);
        self.tables().depth -= 1;
        result.unwrap_or_else(|| self.folded(op, operands))
    }

    /// What `rule` gives, computed only once for each `key`.
    fn memoised(&mut self, key: (Op, [Term; 2]), rule: impl FnOnce(&mut Self) -> Term) -> Term {
        if let Some(&result) = self.tables().results.get(&key) {
            return result;
        }
        let result = rule(self);
        self.tables().results.insert(key, result);
        result
    }

    fn tables(&mut self) -> &mut Analysis {
        self.analysis.as_mut().expect("word-level rules run only where terms are analysed")
    }

    /// The constant that `op` gives, if all its operands are constants.
    fn fold(&mut self, op: Op, operands: &[Term]) -> Option<Term> {
        let value = match (op, operands) {
            (Op::Fill(_), _) => return None,
            (_, &[a]) => unary(op, self.as_constant(a)?),
            (_, &[a, b]) => binary(op, self.as_constant(a)?, self.as_constant(b)?),
            _ => return None,
        };
        Some(self.constant(value))
    }

    /// match:  a term whose operands are constants, or all of whose bits are known
    /// result: its value
    fn folded(&mut self, op: Op, operands: &[Term]) -> Term {
        if let Some(constant) = self.fold(op, operands) {
            return constant;
        }
        let term = self.apply(op, operands).unwrap_or_else(|error| panic!("ill-sorted: {error}"));
        let value = self.analysis.as_ref().and_then(|_| self.known_bits(term).single());
        value.map_or(term, |value| self.number_like(term, value))
    }

    /// The operands of a commutative operator in their one order: a constant last.
    fn ordered(&self, a: Term, b: Term) -> (Term, Term) {
        let key = |term| (self.as_constant(term).is_some(), term);
        if key(a) <= key(b) { (a, b) } else { (b, a) }
    }

    /// The operands of `term`, if its operator is `op`.
    fn matching(&self, op: Op, term: Term) -> Option<[Term; 3]> {
        (self[term].op == op).then_some(self[term].args)
    }

    fn is_zero(&self, term: Term) -> bool {
        self.as_constant(term).is_some_and(BitVec::is_zero)
    }

    fn is_ones(&self, term: Term) -> bool {
        self.as_constant(term).is_some_and(BitVec::is_ones)
    }

    fn are_nonnegative(&self, terms: &[Term]) -> bool {
        terms.iter().all(|&term| self.known_bits(term).is_nonnegative())
    }

    fn number_like(&mut self, term: Term, number: u64) -> Term {
        self.number(self.width(term), number)
    }

    fn zero_like(&mut self, term: Term) -> Term {
        self.constant(BitVec::zero(self.width(term)))
    }

    fn ones_like(&mut self, term: Term) -> Term {
        self.constant(BitVec::ones(self.width(term)))
    }
}
