//! A growing list of interned items, whose clones can share most of their memory.

use std::ops::Index;
use std::sync::Arc;

use hashbrown::HashTable;

/// Sharing may copy the shared items, so it waits until this many are shared for each new one.
const MAX_SHARED_PER_OWN: usize = 8;

#[derive(Clone, Debug)]
pub struct Pool<T> {
    shared: Arc<Layer<T>>,
    /// What was added since, and is copied by a clone.
    own: Layer<T>,
}

#[derive(Clone, Debug)]
struct Layer<T> {
    items: Vec<T>,
    interned: HashTable<Slot>,
}

#[derive(Clone, Copy, Debug)]
struct Slot {
    /// The place in the whole pool.
    position: u32,
    /// Kept so that growing reads no item.
    hash: u32,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self { shared: Arc::default(), own: Layer::default() }
    }
}

impl<T> Default for Layer<T> {
    fn default() -> Self {
        Self { items: Vec::new(), interned: HashTable::new() }
    }
}

impl<T: Clone + Eq> Pool<T> {
    pub fn len(&self) -> usize {
        self.shared.items.len() + self.own.items.len()
    }

    /// Adds an item that [`Self::intern`] will not find.
    pub fn push(&mut self, item: T) {
        self.own.items.push(item);
    }

    /// The position of `item`, which is added if it is new.
    pub fn intern(&mut self, item: T, hash: u32) -> u32 {
        let is_same = |slot: &Slot| slot.hash == hash && self[slot.position] == item;
        let find = |layer: &Layer<T>| layer.interned.find(spread(hash), is_same).copied();
        if let Some(slot) = find(&self.shared).or_else(|| find(&self.own)) {
            return slot.position;
        }
        let position = self.len() as u32;
        self.own.items.push(item);
        self.own.note(Slot { position, hash });
        position
    }

    /// Makes later clones cheap.
    pub fn share(&mut self) {
        if self.shared.items.is_empty() {
            self.shared = Arc::new(std::mem::take(&mut self.own));
        } else if self.own.items.len() * MAX_SHARED_PER_OWN >= self.shared.items.len() {
            let Layer { items, interned } = std::mem::take(&mut self.own);
            let shared = Arc::make_mut(&mut self.shared);
            shared.items.extend(items);
            interned.into_iter().for_each(|slot| shared.note(slot));
        }
    }
}

impl<T> Layer<T> {
    fn note(&mut self, slot: Slot) {
        self.interned.insert_unique(spread(slot.hash), slot, |slot| spread(slot.hash));
    }
}

impl<T> Index<u32> for Pool<T> {
    type Output = T;

    fn index(&self, position: u32) -> &T {
        let (shared, position) = (&self.shared.items, position as usize);
        shared.get(position).unwrap_or_else(|| &self.own.items[position - shared.len()])
    }
}

/// The table takes buckets from the low bits and tags from the high bits.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clones_grow_apart_like_plain_lists() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut pairs = vec![(Pool::default(), Vec::new())];
        for _ in 0..20_000 {
            let chosen = random.usize(..pairs.len());
            let (pool, list) = &mut pairs[chosen];
            match random.u32(..1000) {
                0 => pairs.push(pairs[chosen].clone()),
                1..50 => pool.share(),
                _ => {
                    let item = random.u32(..2000);
                    if !list.contains(&item) {
                        list.push(item);
                    }
                    assert_eq!(list[pool.intern(item, item % 97) as usize], item);
                }
            }
        }
        for (pool, list) in pairs {
            assert_eq!((0..pool.len() as u32).map(|at| pool[at]).collect::<Vec<_>>(), list);
        }
    }

    #[test]
    fn a_clone_copies_nothing_that_is_shared() {
        let mut pool = Pool::default();
        pool.intern(7, 7);
        pool.share();
        assert!(std::ptr::eq(&pool[0], &pool.clone()[0]));
    }
}
