//! The copies of a system's terms at one step, by slot.
//!
//! Most steps copy most terms, and a dense table is quickest for them. But a step may need a few
//! terms of many, as when `init` values have a large cone, and such steps come by the thousand. So
//! a step's table is sparse until enough of it is used.

use btor2::Term;
use rustc_hash::FxHashMap;

/// The dense table grows once it would gain a copy for each so many slots.
const MAX_SLOTS_PER_COPY: usize = 16;

#[derive(Default)]
pub struct Copies {
    dense: Vec<Option<Term>>,
    /// Those beyond the dense table.
    sparse: FxHashMap<u32, Term>,
}

impl Copies {
    pub fn get(&self, slot: u32) -> Option<Term> {
        self.dense.get(slot as usize).copied().unwrap_or_else(|| self.sparse.get(&slot).copied())
    }

    /// There are `slots` in all so far.
    pub fn insert(&mut self, slot: u32, copy: Term, slots: usize) {
        if let Some(entry) = self.dense.get_mut(slot as usize) {
            *entry = Some(copy);
        } else if (self.sparse.len() + 1) * MAX_SLOTS_PER_COPY < slots - self.dense.len() {
            self.sparse.insert(slot, copy);
        } else {
            self.as_dense(slots)[slot as usize] = Some(copy);
        }
    }

    /// An entry for each of the `slots`.
    pub fn as_dense(&mut self, slots: usize) -> &mut [Option<Term>] {
        self.dense.resize(slots, None);
        for (slot, copy) in std::mem::take(&mut self.sparse) {
            self.dense[slot as usize] = Some(copy);
        }
        &mut self.dense
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_keeps_its_copies_and_grows_only_with_them() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut copies, mut expected) = (Copies::default(), vec![None; 1000]);
        for count in 1..2000 {
            let (slot, copy) = (random.u32(..1000), Term::from(random.bool()));
            copies.insert(slot, copy, expected.len());
            expected[slot as usize] = Some(copy);
            assert!((0..).zip(&expected).all(|(slot, &copy)| copies.get(slot) == copy));
            assert!(copies.dense.len() <= count * MAX_SLOTS_PER_COPY);
        }
    }
}
