//! Writes systems and values in SMT-LIB. No name from the file is used, so none can clash.
//!
//! Each function has a first parameter that means nothing, since a system may have no variable.

use std::fmt::Write;

use dashu_int::ops::UnsignedAbs;
use dashu_ratio::RBig;

use crate::expression::{Expr, Exprs, Op, Type};
use crate::system::Clause;
use crate::{System, Value};

pub fn variable(position: usize, step: usize) -> String {
    format!("v{position}_{step}")
}

/// The name and the sort of each variable at each of `steps`.
fn variables(system: &System, steps: &[usize]) -> Vec<(String, String)> {
    let at = |&step: &usize| {
        let all = system.variables.iter().enumerate();
        all.map(move |(position, it)| (variable(position, step), sort(&it.ty)))
    };
    steps.iter().flat_map(at).collect()
}

pub fn declared(system: &System, step: usize) -> String {
    let all = variables(system, &[step]).into_iter();
    all.map(|(name, sort)| format!("(declare-const {name} {sort})")).collect()
}

pub fn parameters(system: &System, steps: &[usize]) -> String {
    let all = variables(system, steps).into_iter();
    all.fold("(idle Bool)".into(), |list, (name, sort)| list + &format!(" ({name} {sort})"))
}

/// The sorts of the parameters for one state.
pub fn sorts(system: &System) -> String {
    system.variables.iter().fold("Bool".into(), |list, it| list + " " + &sort(&it.ty))
}

pub fn applied(system: &System, function: &str, steps: &[usize]) -> String {
    call(function, variables(system, steps).into_iter().map(|(name, _)| name))
}

pub fn applied_to(system: &System, function: &str, states: [&[Value]; 2]) -> String {
    let values = states.into_iter().flat_map(|state| state.iter().zip(&system.variables));
    call(function, values.map(|(it, variable)| value(it, &variable.ty)))
}

fn call(function: &str, arguments: impl Iterator<Item = String>) -> String {
    arguments.fold(format!("({function} true"), |call, argument| call + " " + &argument) + ")"
}

/// A function for each clause.
pub fn definitions(system: &System) -> String {
    let definition = |clause: Clause| {
        let steps: &[usize] = if clause == Clause::Transition { &[0, 1] } else { &[0] };
        let body = shared(&system.exprs, system.clause(clause));
        format!("(define-fun {} ({}) Bool {body})\n", clause.name(), parameters(system, steps))
    };
    Clause::all().map(definition).concat()
}

/// `root`, with a name for each expression that does not need a quantifier around it.
fn shared(exprs: &Exprs, root: Expr) -> String {
    let (mut text, mut names) = (String::new(), 0);
    for expr in exprs.cone([root]).into_iter().filter(|&it| exprs[it].outermost_free.is_none()) {
        let _ = write!(text, "(let (({expr} {})) ", inlined(exprs, expr));
        names += 1;
    }
    format!("{text}{root}{}", ")".repeat(names))
}

/// `root`, down to the expressions that have names.
fn inlined(exprs: &Exprs, root: Expr) -> String {
    let mut text = String::new();
    // `None` closes a parenthesis.
    let mut pending = vec![Some(root)];
    while let Some(item) = pending.pop() {
        let Some(expr) = item else {
            text.push(')');
            continue;
        };
        let node = &exprs[expr];
        let _ = match (&node.op, &node.operands[..]) {
            _ if expr != root && node.outermost_free.is_none() => write!(text, " {expr}"),
            (Op::Literal(literal), _) => write!(text, " {}", value(literal, &node.ty)),
            (&Op::Now(position), _) => write!(text, " {}", variable(position, 0)),
            (&Op::Next(position), _) => write!(text, " {}", variable(position, 1)),
            (Op::Bound(depth), _) => write!(text, " q{depth}"),
            (Op::Forall, &[bound, body]) => {
                pending.extend([None, Some(body)]);
                let (name, sort) = (inlined(exprs, bound), sort(&exprs[bound].ty));
                write!(text, " (forall (({name} {sort}))")
            }
            (op, operands) => {
                pending.push(None);
                pending.extend(operands.iter().rev().copied().map(Some));
                write!(text, " ({}", operator(op, &node.ty))
            }
        };
    }
    text
}

fn operator(op: &Op, ty: &Type) -> &'static str {
    match op {
        Op::Not => "not",
        Op::And => "and",
        Op::Or => "or",
        Op::Equal => "=",
        Op::Less => "<",
        Op::Add => "+",
        Op::Subtract => "-",
        Op::Multiply => "*",
        Op::Divide if *ty == Type::Rat => "/",
        Op::Divide => "div",
        Op::Mod => "mod",
        Op::Rem => "rem",
        Op::ToRat => "to_real",
        Op::Ite => "ite",
        Op::Read => "select",
        Op::Write => "store",
        other => unreachable!("{other:?} is no plain operator"),
    }
}

fn sort(ty: &Type) -> String {
    match ty {
        Type::Bool => "Bool".into(),
        Type::Int => "Int".into(),
        Type::Rat => "Real".into(),
        Type::Array(parts) => format!("(Array {} {})", sort(&parts[0]), sort(&parts[1])),
    }
}

/// It recurses as deep as types nest.
fn value(it: &Value, ty: &Type) -> String {
    match (it, ty) {
        (Value::Number(number), _) => {
            let (size, denominator) = (number.numerator().unsigned_abs(), number.denominator());
            let size = match ty {
                Type::Rat => format!("(/ {size}.0 {denominator}.0)"),
                _ => size.to_string(),
            };
            if *number < RBig::ZERO { format!("(- {size})") } else { size }
        }
        (Value::Array(array), Type::Array(parts)) => {
            let mut text = "(store ".repeat(array.cells.len());
            let _ = write!(text, "((as const {}) {})", sort(ty), value(&array.default, &parts[1]));
            for (index, cell) in &array.cells {
                let _ = write!(text, " {} {})", value(index, &parts[0]), value(cell, &parts[1]));
            }
            text
        }
        _ => it.to_string(),
    }
}
