//! The decision order: variables of recent conflicts first.
//!
//! Variables wait in buckets by the logarithm of their age, so every operation takes constant time.

use crate::solver::aig::Var;

const BUCKETS: usize = u32::BITS as usize + 1;

#[derive(Clone)]
pub struct Order {
    /// The conflict in which each variable last took part.
    stamps: Vec<u32>,
    conflicts: u32,
    buckets: [Vec<Var>; BUCKETS],
    /// No earlier bucket holds anything.
    first: usize,
    is_queued: Vec<bool>,
    is_active: bool,
}

impl Order {
    pub fn new(size: usize) -> Self {
        Self {
            stamps: vec![0; size],
            conflicts: 0,
            buckets: std::array::from_fn(|_| Vec::new()),
            first: BUCKETS,
            is_queued: vec![false; size],
            is_active: false,
        }
    }

    /// Makes room for one more variable.
    pub fn grow(&mut self) {
        self.stamps.push(0);
        self.is_queued.push(false);
    }

    pub fn count_conflict(&mut self) {
        self.conflicts = self.conflicts.wrapping_add(1);
    }

    #[inline]
    pub fn bump(&mut self, var: Var) {
        self.stamps[var.index()] = self.conflicts;
    }

    /// How many conflicts ago `var` took part in one.
    #[inline]
    fn age(&self, var: Var) -> u32 {
        self.conflicts.wrapping_sub(self.stamps[var.index()])
    }

    pub fn is_active(&self) -> bool {
        self.is_active
    }

    /// Starts to order `variables`.
    pub fn activate(&mut self, variables: impl Iterator<Item = Var>) {
        self.is_active = true;
        variables.for_each(|var| self.push(var));
    }

    pub fn suspend(&mut self) {
        self.is_active = false;
        while self.pop().is_some() {}
    }

    #[inline]
    pub fn push(&mut self, var: Var) {
        if !std::mem::replace(&mut self.is_queued[var.index()], true) {
            let bucket = (u32::BITS - self.age(var).leading_zeros()) as usize;
            self.buckets[bucket].push(var);
            self.first = self.first.min(bucket);
        }
    }

    #[inline]
    pub fn pop(&mut self) -> Option<Var> {
        loop {
            if let Some(var) = self.buckets.get_mut(self.first)?.pop() {
                self.is_queued[var.index()] = false;
                return Some(var);
            }
            self.first += 1;
        }
    }
}
