//! What each operator means on values. This is the reference for every other encoding.

use crate::{ArrayValue, BitVec, Op, Sort, Term, TermMap, Terms, Value, Walk};

impl Value {
    /// The value of `sort` in which no bit is set.
    pub fn zero(terms: &Terms, sort: Sort) -> Self {
        match sort {
            Sort::Bits(width) => BitVec::zero(width).into(),
            Sort::Array(array) => {
                ArrayValue::filled(Self::zero(terms, terms[array].element)).into()
            }
        }
    }
}

impl Terms {
    /// The value of `root`. `values` holds what is known and remembers what is found;
    /// `free` is asked for any other variable.
    pub fn evaluate<'v>(
        &self,
        root: Term,
        values: &'v mut TermMap<Value>,
        mut free: impl FnMut(Term) -> Value,
    ) -> &'v Value {
        let mut walk = Walk::to(root);
        while let Some(term) = walk.next(self, |term| values.contains(term)) {
            let value = if self.is_variable(term) {
                free(term)
            } else {
                self.evaluate_node(term, |operand| &values[operand])
            };
            values.insert(term, value);
        }
        &values[root]
    }

    /// The value of `term`, which is no variable, from the values of its operands.
    pub fn evaluate_node<'v>(&self, term: Term, value: impl Fn(Term) -> &'v Value) -> Value {
        let node = &self[term];
        let operand = |position: usize| value(node.args[position]);
        match node.op {
            Op::Const(id) => self[id].clone().into(),
            Op::Eq => (operand(0) == operand(1)).into(),
            Op::Neq => (operand(0) != operand(1)).into(),
            Op::Ite => operand(if operand(0).is_true() { 1 } else { 2 }).clone(),
            Op::Fill(_) => ArrayValue::filled(operand(0).clone()).into(),
            Op::Read => operand(0).array().read(operand(1).bits()).clone(),
            Op::Write => {
                let mut array = operand(0).array().clone();
                array.cells.insert(operand(1).bits().clone(), operand(2).clone());
                array.into()
            }
            op if op.arity() == 1 => unary(op, operand(0).bits()).into(),
            op => binary(op, operand(0).bits(), operand(1).bits()).into(),
        }
    }
}

pub(crate) fn unary(op: Op, a: &BitVec) -> BitVec {
    match op {
        Op::Not => a.complement(),
        Op::Inc => a.plus(&BitVec::one(a.width())),
        Op::Dec => a.minus(&BitVec::one(a.width())),
        Op::Neg => a.negate(),
        Op::RedAnd => a.is_ones().into(),
        Op::RedOr => (!a.is_zero()).into(),
        Op::RedXor => (a.number().count_ones() % 2 == 1).into(),
        Op::Slice { high, low } => a.slice(low, high - low + 1),
        Op::Uext(added) => a.zero_extend(a.width() + added),
        Op::Sext(added) => a.sign_extend(a.width() + added),
        _ => unreachable!("`{}` is no unary bit-vector operator", op.name()),
    }
}

pub(crate) fn binary(op: Op, a: &BitVec, b: &BitVec) -> BitVec {
    // An operation overflows when doing it at twice the width gives another number.
    let overflows = |extend: fn(&BitVec, u32) -> BitVec,
                     operate: fn(&BitVec, &BitVec) -> BitVec| {
        let wide = 2 * a.width();
        (operate(&extend(a, wide), &extend(b, wide)) != extend(&operate(a, b), wide)).into()
    };
    match op {
        Op::Eq | Op::Iff => (a == b).into(),
        Op::Neq => (a != b).into(),
        Op::Implies => a.complement().or(b),
        Op::Sgt => b.signed_less(a).into(),
        Op::Sgte => (!a.signed_less(b)).into(),
        Op::Slt => a.signed_less(b).into(),
        Op::Slte => (!b.signed_less(a)).into(),
        Op::Ugt => (a > b).into(),
        Op::Ugte => (a >= b).into(),
        Op::Ult => (a < b).into(),
        Op::Ulte => (a <= b).into(),
        Op::And => a.and(b),
        Op::Nand => a.and(b).complement(),
        Op::Nor => a.or(b).complement(),
        Op::Or => a.or(b),
        Op::Xnor => a.xor(b).complement(),
        Op::Xor => a.xor(b),
        Op::Rol => a.rotate_right(a.width() - b.rotation_distance()),
        Op::Ror => a.rotate_right(b.rotation_distance()),
        Op::Sll => a.shift_left(b.shift_distance()),
        Op::Sra => a.shift_right_signed(b.shift_distance()),
        Op::Srl => a.shift_right(b.shift_distance()),
        Op::Add => a.plus(b),
        Op::Sub => a.minus(b),
        Op::Mul => a.times(b),
        Op::Sdiv => a.signed_quotient(b),
        Op::Udiv => a.unsigned_quotient(b),
        Op::Smod => a.signed_modulo(b),
        Op::Srem => a.signed_remainder(b),
        Op::Urem => a.unsigned_remainder(b),
        Op::Saddo => overflows(BitVec::sign_extend, BitVec::plus),
        Op::Uaddo => overflows(BitVec::zero_extend, BitVec::plus),
        Op::Ssubo => overflows(BitVec::sign_extend, BitVec::minus),
        Op::Usubo => overflows(BitVec::zero_extend, BitVec::minus),
        Op::Smulo => overflows(BitVec::sign_extend, BitVec::times),
        Op::Umulo => overflows(BitVec::zero_extend, BitVec::times),
        Op::Sdivo => (*a == BitVec::most_negative(a.width()) && b.is_ones()).into(),
        Op::Concat => a.concat(b),
        _ => unreachable!("`{}` is no binary bit-vector operator", op.name()),
    }
}
