//! Exact values.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use dashu_int::ops::BitTest;
use dashu_ratio::RBig;

/// The value of a variable. Equal values have equal forms, unless they are formulas.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    /// A truth value.
    Bool(bool),
    /// An integer or a rational.
    Number(RBig),
    /// An array that is the same in all but a few cells.
    Array(Arc<Array>),
    /// Any other array, as a term of SMT-LIB.
    Formula(String),
}

/// A default with its exceptions. Over truth values, the default is the cell at `false`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Array {
    pub(crate) default: Value,
    pub(crate) cells: BTreeMap<Value, Value>,
}

impl Value {
    /// The bits that an integer needs in two's complement.
    pub fn width(&self) -> Option<usize> {
        let Self::Number(number) = self else { return None };
        number.is_int().then(|| number.numerator().bit_len() + 1)
    }

    /// A bit of an integer in two's complement.
    pub fn bit(&self, position: usize) -> bool {
        matches!(self, Self::Number(number) if number.numerator().bit(position))
    }
}

impl Array {
    pub(crate) fn filled(default: Value) -> Self {
        Self { default, cells: BTreeMap::new() }
    }

    pub(crate) fn read(&self, index: &Value) -> &Value {
        self.cells.get(index).unwrap_or(&self.default)
    }

    pub(crate) fn write(&mut self, index: Value, value: Value) {
        if index == Value::Bool(false) {
            let other = self.read(&Value::Bool(true)).clone();
            self.default = value;
            self.write(Value::Bool(true), other);
        } else if value == self.default {
            self.cells.remove(&index);
        } else {
            self.cells.insert(index, value);
        }
    }
}

impl From<Array> for Value {
    fn from(array: Array) -> Self {
        Self::Array(Arc::new(array))
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(truth) => write!(out, "{truth}"),
            Self::Number(number) if number.is_int() => write!(out, "{}", number.numerator()),
            Self::Number(number) => {
                write!(out, "{} % {}", number.numerator(), number.denominator())
            }
            Self::Array(array) => {
                write!(out, "[")?;
                array.cells.iter().try_for_each(|(at, cell)| write!(out, "{at} <- {cell}, "))?;
                write!(out, "default <- {}]", array.default)
            }
            Self::Formula(formula) => write!(out, "{formula}"),
        }
    }
}
