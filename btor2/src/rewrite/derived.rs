//! The operators outside the core, said with those inside it. Each `match` arm is a rule.

use crate::{BitVec, Op, Term, Terms};

impl Terms {
    pub(super) fn derive_unary(&mut self, op: Op, a: Term) -> Term {
        let constant = match op {
            Op::Inc => self.number(self.width(a), 1),
            Op::Dec | Op::RedAnd => self.ones_like(a),
            _ => self.zero_like(a),
        };
        match op {
            Op::Inc | Op::Dec => self.add(a, constant),
            Op::Neg => self.subtract(constant, a),
            Op::RedAnd => self.equal(a, constant),
            Op::RedOr => self.differ(a, constant),
            _ => unreachable!("`{}` is no derived unary operator", op.name()),
        }
    }

    pub(super) fn derive_binary(&mut self, op: Op, a: Term, b: Term) -> Term {
        match op {
            Op::Iff => self.equal(a, b),
            Op::Implies => self.implies(a, b),
            Op::Neq => self.negated(Op::Eq, a, b),
            Op::Nand => self.negated(Op::And, a, b),
            Op::Nor => self.negated(Op::Or, a, b),
            Op::Xnor => self.negated(Op::Xor, a, b),
            Op::Ugt => self.less(b, a),
            Op::Ugte => self.negated(Op::Ult, a, b),
            Op::Ulte => self.negated(Op::Ult, b, a),
            Op::Sgt => self.signed_less(b, a),
            Op::Sgte => self.negated(Op::Slt, a, b),
            Op::Slte => self.negated(Op::Slt, b, a),
            Op::Rol => self.rotate(Op::Sll, Op::Srl, a, b),
            Op::Ror => self.rotate(Op::Srl, Op::Sll, a, b),
            Op::Sdiv => self.signed_quotient(a, b),
            Op::Srem => self.signed_remainder(a, b),
            Op::Smod => self.signed_modulo(a, b),
            Op::Usubo => self.less(a, b),
            Op::Uaddo => self.overflows(Op::Add, Op::Uext, 1, a, b),
            Op::Saddo => self.overflows(Op::Add, Op::Sext, 1, a, b),
            Op::Ssubo => self.overflows(Op::Sub, Op::Sext, 1, a, b),
            Op::Umulo => self.overflows(Op::Mul, Op::Uext, self.width(a), a, b),
            Op::Smulo => self.overflows(Op::Mul, Op::Sext, self.width(a), a, b),
            Op::Sdivo => {
                let most_negative = self.constant(BitVec::most_negative(self.width(a)));
                let conditions = [self.equal(a, most_negative), self.build(Op::RedAnd, &[b])];
                self.all(conditions)
            }
            _ => unreachable!("`{}` is no derived binary operator", op.name()),
        }
    }

    fn negated(&mut self, op: Op, a: Term, b: Term) -> Term {
        let plain = self.build(op, &[a, b]);
        self.not(plain)
    }

    fn rotate(&mut self, forward: Op, backward: Op, a: Term, distance: Term) -> Term {
        let width = self.number(self.width(a), self.width(a).into());
        let distance = self.divide(Op::Urem, distance, width);
        let rest = self.subtract(width, distance);
        let (moved, wrapped) = (self.shift(forward, a, distance), self.shift(backward, a, rest));
        self.or(moved, wrapped)
    }

    fn sign(&mut self, a: Term) -> Term {
        self.bit(a, self.width(a) - 1)
    }

    fn signs_differ(&mut self, a: Term, b: Term) -> Term {
        let (a, b) = (self.sign(a), self.sign(b));
        self.xor(a, b)
    }

    fn negate_if(&mut self, condition: Term, a: Term) -> Term {
        let negated = self.build(Op::Neg, &[a]);
        self.ite(condition, negated, a)
    }

    fn divide_magnitudes(&mut self, op: Op, a: Term, b: Term) -> Term {
        let [a, b] = [a, b].map(|operand| {
            let sign = self.sign(operand);
            self.negate_if(sign, operand)
        });
        self.divide(op, a, b)
    }

    fn signed_quotient(&mut self, a: Term, b: Term) -> Term {
        let (negative, quotient) =
            (self.signs_differ(a, b), self.divide_magnitudes(Op::Udiv, a, b));
        self.negate_if(negative, quotient)
    }

    fn signed_remainder(&mut self, a: Term, b: Term) -> Term {
        let (negative, remainder) = (self.sign(a), self.divide_magnitudes(Op::Urem, a, b));
        self.negate_if(negative, remainder)
    }

    fn signed_modulo(&mut self, a: Term, b: Term) -> Term {
        let remainder = self.signed_remainder(a, b);
        let conditions = [self.signs_differ(a, b), self.build(Op::RedOr, &[remainder])];
        let (has_wrong_sign, corrected) = (self.all(conditions), self.add(remainder, b));
        self.ite(has_wrong_sign, corrected, remainder)
    }

    /// Whether the exact result, which fits in `added` more bits, needs any of them.
    fn overflows(&mut self, op: Op, extend: fn(u32) -> Op, added: u32, a: Term, b: Term) -> Term {
        let wide = [a, b].map(|operand| self.build(extend(added), &[operand]));
        let exact = self.build(op, &wide);
        let cut = self.slice(exact, self.width(a) - 1, 0);
        let restored = self.build(extend(added), &[cut]);
        self.differ(exact, restored)
    }
}
