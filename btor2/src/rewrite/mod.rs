//! Constructors that simplify.
//!
//! They fold constants and say every operator with the *core* ones: `not and xor eq ult add sub
//! mul udiv urem sll srl sra redxor slice concat sext ite read write fill`. Solvers need to know
//! only those. A rule looks a bounded distance into its operands, so none recurses deeply.
//!
//! Operands must be well sorted; ill-sorted ones are a bug in the caller and panic.

mod arithmetic;
mod arrays;
mod derived;
mod logic;
mod wiring;

use crate::{BitVec, Op, Term, Terms, evaluate};

impl Terms {
    /// A term equal to `op` applied to `operands`: a core term if the operands are.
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
            (Op::Xor, &[a, b]) => self.xor(a, b),
            (Op::Eq, &[a, b]) => self.equal(a, b),
            (Op::Ult, &[a, b]) => self.less(a, b),
            (Op::Add, &[a, b]) => self.add(a, b),
            (Op::Sub, &[a, b]) => self.subtract(a, b),
            (Op::Mul, &[a, b]) => self.multiply(a, b),
            (Op::Udiv | Op::Urem, &[a, b]) => self.divide(op, a, b),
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

    /// The constant that `op` gives, if all its operands are constants.
    fn fold(&mut self, op: Op, operands: &[Term]) -> Option<Term> {
        let value = match (op, operands) {
            (Op::Fill(_), _) => return None,
            (_, &[a]) => evaluate::unary(op, self.as_constant(a)?),
            (_, &[a, b]) => evaluate::binary(op, self.as_constant(a)?, self.as_constant(b)?),
            _ => return None,
        };
        Some(self.constant(value))
    }

    /// The term with no rule applied but folding.
    fn folded(&mut self, op: Op, operands: &[Term]) -> Term {
        self.fold(op, operands).unwrap_or_else(|| {
            self.apply(op, operands).unwrap_or_else(|error| panic!("ill-sorted term: {error}"))
        })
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

    fn zero_like(&mut self, term: Term) -> Term {
        self.constant(BitVec::zero(self.width(term)))
    }

    fn ones_like(&mut self, term: Term) -> Term {
        self.constant(BitVec::ones(self.width(term)))
    }
}
