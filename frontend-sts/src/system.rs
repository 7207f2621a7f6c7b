//! A system with its property, once names and types are resolved.

use crate::expression::{Expr, Exprs, Type};

/// One `property` of a specification, with the system that it is about.
#[derive(Clone, Debug)]
pub struct System {
    /// The name of the property.
    pub name: String,
    pub(crate) exprs: Exprs,
    /// A constant without a value is a variable that `transition` keeps as it is.
    pub(crate) variables: Vec<Variable>,
    /// In the order of [`Clause::ALL`].
    pub(crate) clauses: [Expr; 4],
}

impl System {
    pub(crate) fn clause(&self, clause: Clause) -> Expr {
        self.clauses[clause as usize]
    }
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
}

/// One of the four conditions of a system.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clause {
    Initial,
    Invariant,
    Transition,
    /// The property does not hold.
    Violation,
}

impl Clause {
    pub const ALL: [Self; 4] = [Self::Initial, Self::Invariant, Self::Transition, Self::Violation];

    pub fn name(self) -> &'static str {
        match self {
            Self::Initial => "initial",
            Self::Invariant => "invariant",
            Self::Transition => "transition",
            Self::Violation => "violation",
        }
    }
}
