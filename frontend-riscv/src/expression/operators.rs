//! C's conversions and operators. Signed arithmetic wraps, as the machine's does.

use binary::dwarf::{Shape, Type};
use binary::softfloat::Operation;
use btor2::Op;
use btor2::word::mask;

use super::operand::{Operand, Scalar, boolean, number, resize};
use super::{Compiled, Compiler, Expression, Node, compare, floats, negation};
use crate::question::Comparison;

impl Compiler<'_> {
    /// Whether an operand is not zero, as one bit.
    pub(super) fn truth(&self, operand: Operand) -> Compiled<Expression> {
        let (value, of) = self.scalar(operand)?;
        let zero = number(of.bits(), 0);
        Ok(match of.format() {
            Some(format) => negation(floats::apply(Operation::Eq, format, [value, zero])),
            None => compare(Comparison::Neq, value, zero),
        })
    }

    /// A number has the first type that holds it; one in decimal is signed if it can be.
    pub(super) fn literal(&self, text: &str) -> Compiled<Operand> {
        let lowercase = text.to_lowercase();
        if floats::is_literal(&lowercase) {
            return floats::literal(&lowercase)
                .ok_or(format!("`{text}` is no `float` or `double`"));
        }
        let digits = lowercase.trim_end_matches(['u', 'l']);
        let suffix = &lowercase[digits.len()..];
        let mut prefixes = [("0x", 16), ("0b", 2), ("0", 8), ("", 10)].into_iter();
        let unprefixed = |(prefix, radix)| {
            Some((digits.strip_prefix(prefix).filter(|rest| !rest.is_empty())?, radix))
        };
        let parsed = prefixes
            .find_map(unprefixed)
            .and_then(|(digits, radix)| Some((u64::from_str_radix(digits, radix).ok()?, radix)));
        let least = match suffix.trim_matches('u') {
            "" => Some(4),
            "l" => Some(self.word_size()),
            "ll" => Some(8),
            _ => None,
        };
        let ((value, radix), least) =
            parsed.zip(least).ok_or(format!("`{text}` is no integer of 64 bits"))?;
        let is_allowed = |&(size, is_signed): &(u64, bool)| {
            let is_signed_enough =
                if suffix.contains('u') { !is_signed } else { is_signed || radix != 10 };
            size >= least
                && is_signed_enough
                && value <= mask(8 * size as u32 - u32::from(is_signed))
        };
        let (size, is_signed) =
            [(4, true), (4, false), (8, true)].into_iter().find(is_allowed).unwrap_or((8, false));
        Ok(Operand::number(Type::integer(size, is_signed), value))
    }

    pub(super) fn cast(&self, operand: Operand, target: Type) -> Compiled<Operand> {
        let value = match target.shape {
            _ if !target.is_scalar() && target.format().is_none() => {
                return Err(format!("nothing can be cast to `{}`", target.name));
            }
            Shape::Boolean => resize(self.truth(operand)?, target.bits(), false),
            _ => {
                let operand = self.scalar(operand)?;
                check_conversion(&operand.1, &target)?;
                convert(operand, &target)
            }
        };
        Ok(Operand::computed(target, value))
    }

    pub(super) fn unary(&self, symbol: &str, operand: Operand) -> Compiled<Operand> {
        let int = |value| Operand::number(Type::int(), value);
        match symbol {
            "!" => Ok(boolean(negation(self.truth(operand)?))),
            "&" => {
                let address = self.address(&operand)?;
                Ok(Operand::computed(operand.of.pointer(self.word_size()), address))
            }
            "*" => match self.scalar(operand)? {
                (address, Type { shape: Shape::Pointer(target), .. }) => {
                    Ok(Operand::in_memory(Type::clone(&target), address))
                }
                (_, of) => Err(format!("`{}` is no pointer", of.name)),
            },
            "+" | "-" if operand.of.format().is_some() => {
                Ok(floats::signed(symbol, self.scalar(operand)?))
            }
            "~" => self.binary("^", operand, int(u64::MAX)),
            _ => self.binary(symbol, int(0), operand),
        }
    }

    pub(super) fn choice(&self, condition: Operand, a: Operand, b: Operand) -> Compiled<Operand> {
        let (a, b) = (self.scalar(a)?, self.scalar(b)?);
        check_conversion(&a.1, &b.1)?;
        let of = common_type(&a.1, &b.1);
        let parts = [self.truth(condition)?, convert(a, &of), convert(b, &of)];
        Ok(Operand::computed(of, Node::Choice(parts).into()))
    }

    pub(super) fn binary(&self, symbol: &str, a: Operand, b: Operand) -> Compiled<Operand> {
        if let "&&" | "||" = symbol {
            let (a, b) = (self.truth(a)?, self.truth(b)?);
            let parts = if symbol == "&&" { [a, b, number(1, 0)] } else { [a, number(1, 1), b] };
            return Ok(boolean(Node::Choice(parts).into()));
        }
        let (a, b) = (self.scalar(a)?, self.scalar(b)?);
        check_conversion(&a.1, &b.1)?;
        if let Some(format) = common_type(&a.1, &b.1).format() {
            return floats::binary(symbol, format, a, b);
        }
        let of = common_type(&a.1, if let "<<" | ">>" = symbol { &a.1 } else { &b.1 });
        let by_sign = |signed, unsigned| if of.is_signed() { signed } else { unsigned };
        if let Some(comparison) = comparison(symbol, of.is_signed()) {
            return Ok(boolean(compare(comparison, convert(a, &of), convert(b, &of))));
        } else if stride(&a.1).or(stride(&b.1)).is_some() {
            return self.pointer_arithmetic(symbol, a, b);
        }
        let op = match symbol {
            "+" => Op::Add,
            "-" => Op::Sub,
            "*" => Op::Mul,
            "/" => by_sign(Op::Sdiv, Op::Udiv),
            "%" => by_sign(Op::Srem, Op::Urem),
            "&" => Op::And,
            "|" => Op::Or,
            "^" => Op::Xor,
            "<<" => Op::Sll,
            _ => by_sign(Op::Sra, Op::Srl),
        };
        let value = Node::Binary(op, convert(a, &of), convert(b, &of));
        Ok(Operand::computed(of, value.into()))
    }

    fn pointer_arithmetic(&self, symbol: &str, a: Scalar, b: Scalar) -> Compiled<Operand> {
        for (_, of) in [&a, &b] {
            if let Shape::Pointer(target) = &of.shape
                && target.size == 0
                && target.shape != Shape::Void
            {
                return Err(format!("the size of `{}` is not known", target.name));
            }
        }
        let long = self.long(true);
        let scaled =
            |op, value, size| Expression::from(Node::Binary(op, value, number(long.bits(), size)));
        match (symbol, stride(&a.1), stride(&b.1)) {
            ("+", None, _) => self.pointer_arithmetic(symbol, b, a),
            ("+" | "-", Some(size), None) => {
                let op = if symbol == "+" { Op::Add } else { Op::Sub };
                let moved = Node::Binary(op, a.0, scaled(Op::Mul, convert(b, &long), size));
                Ok(Operand::computed(a.1, moved.into()))
            }
            ("-", Some(size), Some(_)) => {
                let count = scaled(Op::Sdiv, Node::Binary(Op::Sub, a.0, b.0).into(), size);
                Ok(Operand::computed(long, count))
            }
            _ => Err(format!("`{symbol}` does not apply to `{}` and `{}`", a.1.name, b.1.name)),
        }
    }
}

fn comparison(symbol: &str, is_signed: bool) -> Option<Comparison> {
    use Comparison::*;
    let position = ["==", "!=", "<", "<=", ">", ">="].iter().position(|&known| known == symbol)?;
    Some(
        if is_signed { [Eq, Neq, Slt, Slte, Sgt, Sgte] } else { [Eq, Neq, Ult, Ulte, Ugt, Ugte] }
            [position],
    )
}

/// The size of what a pointer points to.
fn stride(of: &Type) -> Option<u64> {
    if let Shape::Pointer(target) = &of.shape { Some(target.size.max(1)) } else { None }
}

/// As in C, nothing converts between a pointer and a float.
fn check_conversion(a: &Type, b: &Type) -> Compiled<()> {
    if stride(a).or(stride(b)).is_some() && a.format().or(b.format()).is_some() {
        return Err(format!("`{}` and `{}` do not convert to each other", a.name, b.name));
    }
    Ok(())
}

/// C's usual arithmetic conversions.
fn common_type(a: &Type, b: &Type) -> Type {
    if let Some(float) =
        [a, b].into_iter().filter(|of| of.format().is_some()).max_by_key(|of| of.size)
    {
        return float.clone();
    } else if let Some(pointer) = [a, b].into_iter().find(|of| stride(of).is_some()) {
        return pointer.clone();
    }
    let size = a.size.max(b.size).max(4);
    Type::integer(size, [a, b].iter().all(|of| of.size < size || of.is_signed()))
}

pub fn convert((value, of): Scalar, target: &Type) -> Expression {
    if of.format().or(target.format()).is_some() {
        return floats::convert((value, of), target);
    }
    resize(value, target.bits(), of.is_signed())
}
