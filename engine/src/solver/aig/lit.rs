//! Boolean variables and literals, shared by circuits, clauses and cubes.

use std::fmt;
use std::ops::{BitXor, Not};

/// A Boolean variable. Variable 0 is the constant false.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Var(u32);

impl Var {
    pub fn new(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// The literal that is true when this variable is.
    pub fn lit(self) -> Lit {
        Lit(self.0 << 1)
    }

    /// The literal that is true when this variable has `value`.
    pub fn is(self, value: bool) -> Lit {
        self.lit() ^ !value
    }
}

/// A variable or its negation. The two sort next to each other.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lit(u32);

impl Lit {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);

    pub fn from_index(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn var(self) -> Var {
        Var(self.0 >> 1)
    }

    pub fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn as_constant(self) -> Option<bool> {
        (self.0 < 2).then_some(self == Self::TRUE)
    }

    /// This literal, with its variable replaced by that variable's entry in `images`.
    pub fn through(self, images: &[Self]) -> Self {
        images[self.var().index()] ^ self.is_negated()
    }
}

impl From<bool> for Lit {
    fn from(value: bool) -> Self {
        Self(value.into())
    }
}

impl Not for Lit {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

/// Negates the literal when the flag is set.
impl BitXor<bool> for Lit {
    type Output = Self;

    fn bitxor(self, negate: bool) -> Self {
        Self(self.0 ^ u32::from(negate))
    }
}

impl fmt::Debug for Lit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}", if self.is_negated() { "-" } else { "" }, self.var().0)
    }
}
