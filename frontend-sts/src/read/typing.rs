//! Applies operators to operands whose types must fit. An `int` counts as a `rat` where one is due.

use dashu_ratio::RBig;

use crate::Value;
use crate::expression::{Expr, Exprs, Op, Type};

/// An expression, or why its operands do not fit.
pub type Typed = Result<Expr, String>;

impl Exprs {
    pub(super) fn as_type(&mut self, expr: Expr, wanted: &Type) -> Typed {
        match (&self[expr].ty, wanted) {
            (found, _) if found == wanted => Ok(expr),
            (Type::Int, Type::Rat) => Ok(self.add(Op::ToRat, Type::Rat, &[expr])),
            (found, _) => Err(format!("expected `{wanted}`, found `{found}`")),
        }
    }

    pub(super) fn negation(&mut self, condition: Expr) -> Typed {
        self.as_type(condition, &Type::Bool).map(|condition| self.not(condition))
    }

    pub(super) fn opposite(&mut self, number: Expr) -> Typed {
        if let Op::Literal(Value::Number(value)) = &self[number].op {
            let literal = Op::Literal(Value::Number(-value));
            return Ok(self.add(literal, self[number].ty.clone(), &[]));
        }
        let zero = self.add(Op::Literal(Value::Number(RBig::ZERO)), Type::Int, &[]);
        self.binary("-", zero, number)
    }

    pub(super) fn binary(&mut self, operator: &str, a: Expr, b: Expr) -> Typed {
        let ty = match operator {
            "iff" | "equal" | "imply" | "or" | "xor" | "and" => Type::Bool,
            "=" | "/=" => self.common_type(a, b),
            "mod" | "rem" => Type::Int,
            _ if self[a].ty == Type::Rat || self[b].ty == Type::Rat => Type::Rat,
            _ => Type::Int,
        };
        let (a, b) = (self.as_type(a, &ty)?, self.as_type(b, &ty)?);
        let (op, operands) = match operator {
            "and" => (Op::And, [a, b]),
            "or" => (Op::Or, [a, b]),
            "imply" => (Op::Or, [self.not(a), b]),
            "iff" | "equal" | "xor" | "=" | "/=" => (Op::Equal, [a, b]),
            "<" | ">=" => (Op::Less, [a, b]),
            ">" | "<=" => (Op::Less, [b, a]),
            "+" => (Op::Add, [a, b]),
            "-" => (Op::Subtract, [a, b]),
            "*" => (Op::Multiply, [a, b]),
            "/" => (Op::Divide, [a, b]),
            "mod" => (Op::Mod, [a, b]),
            "rem" => (Op::Rem, [a, b]),
            _ => unreachable!("the parser knows no `{operator}`"),
        };
        let ty = if matches!(op, Op::Equal | Op::Less) { Type::Bool } else { ty };
        let plain = self.add(op, ty, &operands);
        Ok(if matches!(operator, "xor" | "/=" | ">=" | "<=") { self.not(plain) } else { plain })
    }

    pub(super) fn choice(&mut self, [condition, then, otherwise]: [Expr; 3]) -> Typed {
        let ty = self.common_type(then, otherwise);
        let condition = self.as_type(condition, &Type::Bool)?;
        let operands = [condition, self.as_type(then, &ty)?, self.as_type(otherwise, &ty)?];
        Ok(self.add(Op::Ite, ty, &operands))
    }

    /// Reads the cell at `index`, or gives the array with `value` there.
    pub(super) fn access(&mut self, array: Expr, index: Expr, value: Option<Expr>) -> Typed {
        let ty = self[array].ty.clone();
        let Type::Array(parts) = &ty else {
            return Err(format!("expected an array, found `{ty}`"));
        };
        let index = self.as_type(index, &parts[0])?;
        Ok(match value.map(|value| self.as_type(value, &parts[1])).transpose()? {
            None => self.add(Op::Read, parts[1].clone(), &[array, index]),
            Some(value) => self.add(Op::Write, ty, &[array, index, value]),
        })
    }

    pub(super) fn quantified(&mut self, quantifier: &str, variable: Expr, body: Expr) -> Typed {
        if quantifier == "forall" {
            let body = self.as_type(body, &Type::Bool)?;
            return Ok(self.condition(Op::Forall, &[variable, body]));
        }
        let fails = self.negation(body)?;
        let never = self.condition(Op::Forall, &[variable, fails]);
        Ok(self.not(never))
    }

    fn common_type(&self, a: Expr, b: Expr) -> Type {
        match (&self[a].ty, &self[b].ty) {
            (Type::Int, Type::Rat) => Type::Rat,
            (first, _) => first.clone(),
        }
    }
}
