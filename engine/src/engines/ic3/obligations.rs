//! Proof obligations: cubes that lead to a bad state, and so have to be blocked.

use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::cube::Cube;
use super::relation::Predecessor;

/// What is left of an obligation's effort when it moves one frame up.
const EFFORT_DECAY: f64 = 0.6;

pub struct Obligation<S> {
    pub cube: Cube,
    /// How the cube leads into `successor`, or is bad.
    pub step: S,
    pub successor: Option<Rc<Self>>,
    /// The number of steps to the bad state.
    depth: usize,
    /// How often blocking it has been tried lately.
    pub effort: Cell<f64>,
}

impl<S> Obligation<S> {
    pub fn new(
        Predecessor { cube, step }: Predecessor<S>,
        successor: Option<Rc<Self>>,
    ) -> Rc<Self> {
        let depth = successor.as_ref().map_or(0, |successor| successor.depth + 1);
        Rc::new(Self { cube, step, successor, depth, effort: Cell::new(0.0) })
    }

    /// This obligation and those that it leads through.
    pub fn path(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |obligation| obligation.successor.as_deref())
    }
}

impl<S> Drop for Obligation<S> {
    /// Paths can be too long to drop by recursion.
    fn drop(&mut self) {
        let mut successor = self.successor.take();
        while let Some(mut last_owner) = successor.and_then(Rc::into_inner) {
            successor = last_owner.successor.take();
        }
    }
}

/// Lowest frame first; within a frame the farthest from the bad state, the widest, the newest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Priority {
    frame: usize,
    depth: Reverse<usize>,
    literals: usize,
    arrival: Reverse<u64>,
}

pub struct Queue<S> {
    entries: BTreeMap<Priority, Rc<Obligation<S>>>,
    pushed: u64,
}

impl<S> Queue<S> {
    pub fn new() -> Self {
        Self { entries: BTreeMap::new(), pushed: 0 }
    }

    pub fn push(&mut self, frame: usize, obligation: Rc<Obligation<S>>) {
        self.pushed += 1;
        let priority = Priority {
            frame,
            depth: Reverse(obligation.depth),
            literals: obligation.cube.len(),
            arrival: Reverse(self.pushed),
        };
        self.entries.insert(priority, obligation);
    }

    /// Has an obligation that was blocked in the frames `from` to `until` tried again after them.
    pub fn postpone(&mut self, obligation: Rc<Obligation<S>>, from: usize, until: usize) {
        obligation.effort.update(|effort| effort * EFFORT_DECAY.powi((until + 1 - from) as i32));
        self.push(until + 1, obligation);
    }

    /// The most urgent obligation up to frame `top`, with its frame.
    pub fn pop(&mut self, top: usize) -> Option<(usize, Rc<Obligation<S>>)> {
        let entry = self.entries.first_entry().filter(|entry| entry.key().frame <= top)?;
        Some((entry.key().frame, entry.remove()))
    }

    pub fn clear(&mut self) {
        self.entries.clear();
    }
}
