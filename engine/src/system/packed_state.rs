//! The values of a netlist's latches, for searches that keep many.

use std::rc::Rc;

/// A bit for each latch. Clones share them, and the order is that of the bits from the first on.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PackedState(Rc<[u64]>);

impl PackedState {
    pub fn new(bits: impl ExactSizeIterator<Item = bool>) -> Self {
        let mut words = vec![0; bits.len().div_ceil(64)];
        bits.enumerate().for_each(|(at, bit)| words[at / 64] |= u64::from(bit) << (63 - at % 64));
        Self(words.into())
    }

    pub fn bit(&self, position: usize) -> bool {
        self.0[position / 64] >> (63 - position % 64) & 1 == 1
    }

    /// The first position at which two differ.
    pub fn first_difference(&self, other: &Self) -> Option<usize> {
        let (at, (a, b)) = self.0.iter().zip(&*other.0).enumerate().find(|(_, (a, b))| a != b)?;
        Some(64 * at + (a ^ b).leading_zeros() as usize)
    }
}
