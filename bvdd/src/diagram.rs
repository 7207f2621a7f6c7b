//! The handle of a diagram.

/// A function from the variables to numbers, in the [`Forest`](crate::Forest) that made it.
///
/// It lasts until a [`Forest::collect`](crate::Forest::collect) that does not keep it. Using it after that, or in another
/// forest, gives a panic or a meaningless result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Diagram(pub(crate) u32);

impl Diagram {
    /// The empty set, which is the word 0, in every forest.
    pub const EMPTY: Self = Self(0);
    /// The set of everything, which is the word 1, in every forest.
    pub const FULL: Self = Self(1);

    /// Whether this set has no member.
    pub fn is_empty(self) -> bool {
        self == Self::EMPTY
    }

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

impl From<bool> for Diagram {
    fn from(holds: bool) -> Self {
        Self(holds.into())
    }
}
