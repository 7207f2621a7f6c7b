//! Typed expressions in an arena, where operands come before their uses.

use std::fmt;
use std::ops::Index;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Value;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Bool,
    Int,
    Rat,
    /// The index and the element.
    Array(Arc<[Type; 2]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Expr(usize);

/// Every operator of the language is said with these.
#[derive(Clone, Debug)]
pub enum Op {
    Literal(Value),
    /// A variable by its position, in this state or in the next.
    Now(usize),
    Next(usize),
    /// The variable of a quantifier, which has so many others around it.
    Bound(usize),
    Not,
    And,
    Or,
    Equal,
    Less,
    Add,
    Subtract,
    Multiply,
    /// Of integers, the quotient that goes with [`Op::Mod`].
    Divide,
    /// Never negative.
    Mod,
    /// As [`Op::Mod`], with the sign of the divisor.
    Rem,
    ToRat,
    Ite,
    Read,
    Write,
    /// Its operands are the variable and the body.
    Forall,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    pub ty: Type,
    pub operands: Vec<Expr>,
    pub has_next: bool,
    /// The outermost [`Op::Bound`] below it whose quantifier is not.
    pub outermost_free: Option<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Exprs(Vec<Node>);

impl Exprs {
    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn add(&mut self, op: Op, ty: Type, operands: &[Expr]) -> Expr {
        let below = operands.iter().filter_map(|&operand| self[operand].outermost_free).min();
        let outermost_free = match op {
            Op::Bound(depth) => Some(depth),
            Op::Forall if below == self[operands[0]].outermost_free => None,
            _ => below,
        };
        let has_next = matches!(op, Op::Next(_)) || operands.iter().any(|&it| self[it].has_next);
        self.0.push(Node { op, ty, operands: operands.into(), has_next, outermost_free });
        Expr(self.0.len() - 1)
    }

    pub fn condition(&mut self, op: Op, operands: &[Expr]) -> Expr {
        self.add(op, Type::Bool, operands)
    }

    pub fn not(&mut self, condition: Expr) -> Expr {
        self.condition(Op::Not, &[condition])
    }

    pub fn all(&mut self, conditions: impl IntoIterator<Item = Expr>) -> Expr {
        let all = conditions.into_iter().reduce(|all, next| self.condition(Op::And, &[all, next]));
        all.unwrap_or_else(|| self.condition(Op::Literal(Value::Bool(true)), &[]))
    }

    /// The expressions at or below `roots`, operands first.
    pub fn cone(&self, roots: impl IntoIterator<Item = Expr>) -> Vec<Expr> {
        let (mut reached, mut pending) = (FxHashSet::default(), Vec::from_iter(roots));
        while let Some(expr) = pending.pop() {
            if reached.insert(expr) {
                pending.extend(&self[expr].operands);
            }
        }
        let mut cone = Vec::from_iter(reached);
        cone.sort_unstable();
        cone
    }

    /// `root` as said of the next state.
    pub fn primed(&mut self, root: Expr) -> Expr {
        let mut copies = FxHashMap::default();
        for expr in self.cone([root]) {
            let Node { op, ty, operands, .. } = self[expr].clone();
            let operands: Vec<Expr> = operands.iter().map(|operand| copies[operand]).collect();
            let op = if let Op::Now(variable) = op { Op::Next(variable) } else { op };
            copies.insert(expr, self.add(op, ty, &operands));
        }
        copies[&root]
    }
}

impl Index<Expr> for Exprs {
    type Output = Node;

    fn index(&self, expr: Expr) -> &Node {
        &self.0[expr.0]
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "e{}", self.0)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => write!(out, "bool"),
            Self::Int => write!(out, "int"),
            Self::Rat => write!(out, "rat"),
            Self::Array(parts) => write!(out, "[{}] -> {}", parts[0], parts[1]),
        }
    }
}
