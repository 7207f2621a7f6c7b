//! What expressions mean, in exact arithmetic.
//!
//! An expression has no value here if it depends on a quantifier, on a division by zero, on an
//! array that is a formula or an index, or on a number that is too large to hold.

use dashu_int::IBig;
use dashu_int::ops::{BitTest, DivRemEuclid};
use dashu_ratio::RBig;
use rustc_hash::FxHashMap;

use crate::expression::{Expr, Exprs, Node, Op, Type};
use crate::{Array, Value};

/// A few dozen products of constants would fill any memory.
const MAX_NUMBER_BITS: usize = 1 << 20;

/// Whether `condition` holds of a state and the next one, if that can be told.
pub fn holds(exprs: &Exprs, condition: Expr, now: &[Value], next: &[Value]) -> Option<bool> {
    let mut values = FxHashMap::<Expr, Value>::default();
    for expr in exprs.cone([condition]) {
        let node = &exprs[expr];
        let value = match node.op {
            Op::Now(variable) => Some(now[variable].clone()),
            Op::Next(variable) => Some(next[variable].clone()),
            _ => apply(node, &node.operands.iter().map(|it| values.get(it)).collect::<Vec<_>>()),
        };
        let is_exact = |value: &Value| is_plain(&node.ty) && is_held(value);
        values.extend(value.filter(is_exact).map(|value| (expr, value)));
    }
    values.get(&condition).map(|value| *value == Value::Bool(true))
}

/// Arrays as indices may be so few that the cells which are listed hide the default.
fn is_plain(ty: &Type) -> bool {
    let Type::Array(parts) = ty else { return true };
    !matches!(parts[0], Type::Array(_)) && is_plain(&parts[1])
}

fn is_held(value: &Value) -> bool {
    match value {
        Value::Number(it) => {
            it.numerator().bit_len() + it.denominator().bit_len() < MAX_NUMBER_BITS
        }
        Value::Formula(_) => false,
        Value::Bool(_) | Value::Array(_) => true,
    }
}

fn apply(node: &Node, operands: &[Option<&Value>]) -> Option<Value> {
    use Value::{Bool, Number};
    Some(match (&node.op, operands) {
        (Op::Literal(value), _) | (Op::ToRat, &[Some(value)]) => value.clone(),
        (Op::Not, [Some(Bool(truth))]) => Bool(!truth),
        (Op::And, _) if operands.contains(&Some(&Bool(false))) => Bool(false),
        (Op::Or, _) if operands.contains(&Some(&Bool(true))) => Bool(true),
        (Op::And | Op::Or, &[Some(_), Some(same)]) => same.clone(),
        (Op::Ite, &[Some(&Bool(truth)), then, otherwise]) => {
            if truth { then } else { otherwise }?.clone()
        }
        (Op::Equal, [Some(a), Some(b)]) => Bool(a == b),
        (Op::Less, [Some(Number(a)), Some(Number(b))]) => Bool(a < b),
        (_, [Some(Number(a)), Some(Number(b))]) => Number(calculate(node, a, b)?),
        (Op::Read, [Some(Value::Array(array)), Some(index)]) => array.read(index).clone(),
        (Op::Write, &[Some(Value::Array(array)), Some(index), Some(cell)]) => {
            let mut array = Array::clone(array);
            array.write(index.clone(), cell.clone());
            array.into()
        }
        _ => return None,
    })
}

fn calculate(node: &Node, a: &RBig, b: &RBig) -> Option<RBig> {
    let euclid = || a.numerator().div_rem_euclid(b.numerator());
    Some(match node.op {
        Op::Add => a + b,
        Op::Subtract => a - b,
        Op::Multiply => a * b,
        _ if b.is_zero() => return None,
        Op::Divide if node.ty == Type::Rat => a / b,
        Op::Divide => euclid().0.into(),
        Op::Rem if *b < RBig::ZERO => (-IBig::from(euclid().1)).into(),
        Op::Mod | Op::Rem => euclid().1.into(),
        _ => return None,
    })
}
