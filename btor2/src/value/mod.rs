//! Values of any sort: bit-vectors, and arrays as a default with exceptions.

mod bitvec;
mod interval;
mod machine;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use bitvec::BitVec;
pub use interval::Interval;
pub use machine::{inverse, little_endian, mask, signed};

/// The value of a term. Equality is that of the theory: arrays compare cell by cell.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// A bit-vector.
    Bits(BitVec),
    /// An array, shared until it is written.
    Array(Arc<ArrayValue>),
}

impl Value {
    /// The bit-vector. Panics on an array.
    pub fn bits(&self) -> &BitVec {
        match self {
            Self::Bits(bits) => bits,
            Self::Array(_) => panic!("a well-sorted term gave an array for a bit-vector"),
        }
    }

    /// The array. Panics on a bit-vector.
    pub fn array(&self) -> &ArrayValue {
        match self {
            Self::Array(array) => array,
            Self::Bits(_) => panic!("a well-sorted term gave a bit-vector for an array"),
        }
    }

    /// Whether this bit-vector has a bit set.
    pub fn is_true(&self) -> bool {
        !self.bits().is_zero()
    }
}

impl From<BitVec> for Value {
    fn from(bits: BitVec) -> Self {
        Self::Bits(bits)
    }
}

impl From<bool> for Value {
    fn from(bit: bool) -> Self {
        Self::Bits(bit.into())
    }
}

impl From<ArrayValue> for Value {
    fn from(array: ArrayValue) -> Self {
        Self::Array(Arc::new(array))
    }
}

/// An array indexed by bit-vectors.
#[derive(Clone, Debug)]
pub struct ArrayValue {
    /// The value of every cell that is not listed.
    pub default: Value,
    /// The listed cells. One may equal the default.
    pub cells: BTreeMap<BitVec, Value>,
}

impl ArrayValue {
    /// The array with `default` in every cell.
    pub fn filled(default: Value) -> Self {
        Self { default, cells: BTreeMap::new() }
    }

    /// The cell at `index`.
    pub fn read(&self, index: &BitVec) -> &Value {
        self.cells.get(index).unwrap_or(&self.default)
    }

    /// The indices that either array lists, each once.
    pub fn listed_with<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a BitVec> {
        let only_theirs = other.cells.keys().filter(|index| !self.cells.contains_key(index));
        self.cells.keys().chain(only_theirs)
    }
}

impl PartialEq for ArrayValue {
    fn eq(&self, other: &Self) -> bool {
        // Defaults do not matter once the listed cells cover a small index range.
        let lists_every_index = || {
            let size = self.listed_with(other).next().and_then(|i| 1usize.checked_shl(i.width()));
            size == Some(self.listed_with(other).count())
        };
        self.listed_with(other).all(|index| self.read(index) == other.read(index))
            && (self.default == other.default || lists_every_index())
    }
}

impl Eq for ArrayValue {}
