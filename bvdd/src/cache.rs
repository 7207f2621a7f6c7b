//! The results of recent operations. A new one overwrites whatever has its slot.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::{Bits, Diagram, Operator};

const MIN_SLOTS: usize = 1 << 8;
/// Beyond this the cache only adds misses in the processor's own.
const MAX_SLOTS: usize = 1 << 22;

/// An operation, with all its parameters that are no diagrams.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Tag(u32);

impl Tag {
    const VACANT: Self = Self(0);
    pub const AND: Self = Self(1);
    pub const OR: Self = Self(2);
    pub const XOR: Self = Self(3);
    pub const MINUS: Self = Self(4);
    pub const SELECT: Self = Self(5);
    pub const SUBSET: Self = Self(6);
    pub const DISJOINT: Self = Self(7);
    const FIRST_UNUSED: Self = Self(8);
}

/// An operation that gets its tag when it is first used.
#[derive(PartialEq, Eq, Hash)]
pub(crate) enum Family {
    Project(Bits),
    Word(Operator, u32),
}

pub(crate) type Key = (Tag, [Diagram; 3]);

pub(crate) struct Cache {
    slots: Vec<(Key, Diagram)>,
    tags: FxHashMap<Family, Tag>,
    unused: Tag,
}

const VACANT: (Key, Diagram) = ((Tag::VACANT, [Diagram::EMPTY; 3]), Diagram::EMPTY);

impl Cache {
    pub fn new() -> Self {
        Self {
            slots: vec![VACANT; MIN_SLOTS],
            tags: FxHashMap::default(),
            unused: Tag::FIRST_UNUSED,
        }
    }

    pub fn tag(&mut self, family: Family) -> Tag {
        if let Some(&tag) = self.tags.get(&family) {
            return tag;
        }
        let tag = self.fresh_tag();
        self.tags.insert(family, tag);
        tag
    }

    /// A tag that no entry has.
    pub fn fresh_tag(&mut self) -> Tag {
        if self.unused.0 == u32::MAX {
            *self = Self::new();
        }
        self.unused.0 += 1;
        Tag(self.unused.0 - 1)
    }

    #[inline]
    pub fn get(&self, key: Key) -> Option<Diagram> {
        let (stored, result) = self.slots[self.slot(key)];
        (stored == key).then_some(result)
    }

    #[inline]
    pub fn insert(&mut self, key: Key, result: Diagram) {
        let slot = self.slot(key);
        self.slots[slot] = (key, result);
    }

    /// Makes room for the work on so many edges.
    #[inline]
    pub fn fit(&mut self, edges: usize) {
        if edges > self.slots.len() && self.slots.len() < MAX_SLOTS {
            let larger = vec![VACANT; 4 * self.slots.len()];
            for (key, result) in std::mem::replace(&mut self.slots, larger) {
                self.insert(key, result);
            }
        }
    }

    /// Drops the entries that mention a diagram that is not kept.
    pub fn retain(&mut self, is_kept: impl Fn(Diagram) -> bool) {
        for slot in &mut self.slots {
            let ((_, operands), result) = *slot;
            if !(is_kept(result) && operands.into_iter().all(&is_kept)) {
                *slot = VACANT;
            }
        }
    }

    #[inline]
    fn slot(&self, (tag, [a, b, c]): Key) -> usize {
        let pack = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
        FxBuildHasher.hash_one((pack(tag.0, a.0), pack(c.0, b.0))) as usize & (self.slots.len() - 1)
    }
}
