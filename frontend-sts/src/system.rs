//! A system with its property, once names and types are resolved.

use strum::{IntoStaticStr, VariantArray};

use crate::expression::{Expr, Exprs, Type};

/// One `property` of a specification, with the system that it is about.
#[derive(Clone, Debug)]
pub struct System {
    /// The name of the property.
    pub name: String,
    pub(crate) exprs: Exprs,
    /// A constant without a value is a variable that `transition` keeps as it is.
    pub(crate) variables: Vec<Variable>,
    /// One for each [`Clause`].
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Clause {
    Initial,
    Invariant,
    Transition,
    /// The property does not hold.
    Violation,
}

impl Clause {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Every clause, in the order of [`System::clauses`].
    pub fn all() -> [Self; 4] {
        std::array::from_fn(|position| Self::VARIANTS[position])
    }
}
