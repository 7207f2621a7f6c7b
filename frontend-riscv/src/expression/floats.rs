//! Floating point in expressions. It rounds to nearest whatever `frm` says, and raises no flags.

use binary::dwarf::Type;
use binary::softfloat::{CLASS_BITS, Format, INFINITIES, Integer, NANS, Operation, Rounding};
use btor2::Op;

use super::operand::{Operand, Scalar, boolean, number, resize};
use super::{Compiled, Expression, Node, compare, negation};
use crate::question::Comparison;

/// What can be called, of `<math.h>`. Each works in the type of its argument.
#[derive(Clone, Copy)]
pub enum Function {
    /// Whether the argument is in one of these classes.
    Is(u64),
    Signbit,
    Fabs,
    Sqrt,
}

impl Function {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "isnan" => Self::Is(NANS),
            "isinf" => Self::Is(INFINITIES),
            "isfinite" => Self::Is(!(NANS | INFINITIES)),
            "signbit" => Self::Signbit,
            "fabs" => Self::Fabs,
            "sqrt" => Self::Sqrt,
            _ => return None,
        })
    }

    pub fn call(self, (value, of): Scalar) -> Compiled<Operand> {
        let format = of.format().ok_or(format!("`{}` is no `float` or `double`", of.name))?;
        Ok(match self {
            Self::Is(classes) => {
                let class = apply(Operation::Class, format, [value]);
                let hit = Node::Binary(Op::And, class, number(CLASS_BITS, classes));
                boolean(compare(Comparison::Neq, hit.into(), number(CLASS_BITS, 0)))
            }
            Self::Signbit => {
                boolean(Node::Slice { operand: value, low: of.bits() - 1, width: 1 }.into())
            }
            Self::Fabs => {
                let positive = number(of.bits(), 0);
                Operand::computed(of, apply(Operation::Sgnj, format, [value, positive]))
            }
            Self::Sqrt => Operand::computed(of, apply(Operation::Sqrt, format, [value])),
        })
    }
}

pub fn constant(name: &str) -> Option<Operand> {
    let known = [("INFINITY", f32::INFINITY), ("NAN", f32::NAN)];
    known.into_iter().find(|&(other, _)| other == name).map(|(_, value)| single(value))
}

/// Whether a number in lower case is not meant as an integer.
pub fn is_literal(text: &str) -> bool {
    text.contains(['.', if text.starts_with("0x") { 'p' } else { 'e' }])
}

/// The value of a decimal number in lower case.
pub fn literal(text: &str) -> Option<Operand> {
    match text.strip_suffix('f') {
        Some(digits) => digits.parse().ok().map(single),
        None => {
            Some(Operand::number(Type::float(Format::Double), text.parse::<f64>().ok()?.to_bits()))
        }
    }
}

fn single(value: f32) -> Operand {
    Operand::number(Type::float(Format::Single), value.to_bits().into())
}

/// A unary `+` or `-`.
pub fn signed(symbol: &str, (value, of): Scalar) -> Operand {
    let flip = number(of.bits(), u64::from(symbol == "-") << (of.bits() - 1));
    Operand::computed(of, Node::Binary(Op::Xor, value, flip).into())
}

pub fn binary(symbol: &str, format: Format, a: Scalar, b: Scalar) -> Compiled<Operand> {
    let refusal = format!("`{symbol}` does not apply to `{}` and `{}`", a.1.name, b.1.name);
    let of = Type::float(format);
    let [a, b] = [a, b].map(|operand| convert(operand, &of));
    let test = |operation, operands| Ok(boolean(apply(operation, format, operands)));
    let operation = match symbol {
        "==" => return test(Operation::Eq, [a, b]),
        "!=" => return Ok(boolean(negation(apply(Operation::Eq, format, [a, b])))),
        "<" => return test(Operation::Lt, [a, b]),
        "<=" => return test(Operation::Le, [a, b]),
        ">" => return test(Operation::Lt, [b, a]),
        ">=" => return test(Operation::Le, [b, a]),
        "+" => Operation::Add,
        "-" => Operation::Sub,
        "*" => Operation::Mul,
        "/" => Operation::Div,
        _ => return Err(refusal),
    };
    Ok(Operand::computed(of, apply(operation, format, [a, b])))
}

/// At least one of the types is a floating one. What does not fit an integer fares as in the code
/// of a compiler: it saturates at 32 or 64 bits, and is then cut.
pub fn convert((value, of): Scalar, target: &Type) -> Expression {
    let integer = |of: &Type| Integer { bits: of.bits().max(32), is_signed: of.is_signed() };
    match (of.format(), target.format()) {
        (Some(from), Some(to)) if from != to => apply(Operation::FromFloat(from), to, [value]),
        (None, Some(to)) => {
            let whole = resize(value, integer(&of).bits, of.is_signed());
            apply(Operation::FromInteger(integer(&of)), to, [whole])
        }
        (Some(format), None) => {
            let (operation, operands) = (Operation::ToInteger(integer(target)), vec![value]);
            let whole = Node::Float { operation, format, rounding: Rounding::Rtz, operands };
            resize(whole.into(), target.bits(), false)
        }
        _ => value,
    }
}

pub fn apply(
    operation: Operation,
    format: Format,
    operands: impl Into<Vec<Expression>>,
) -> Expression {
    Node::Float { operation, format, rounding: Rounding::Rne, operands: operands.into() }.into()
}
