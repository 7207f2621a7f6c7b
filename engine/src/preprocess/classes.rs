//! Sets of literals that no simulation has told apart.

use crate::solver::aig::{Lanes, Lit, lanes_of};

/// Disjoint classes of two literals or more. Each is sorted, and its first literal leads it.
pub struct Classes {
    classes: Vec<Vec<Lit>>,
    /// For each variable, the literal that it is taken to equal.
    leaders: Vec<Option<Lit>>,
}

impl Classes {
    /// One class of literals over different variables, all below `size`.
    pub fn new(size: usize, mut members: Vec<Lit>) -> Self {
        members.sort_unstable();
        let mut classes = Self { classes: Vec::new(), leaders: vec![None; size] };
        classes.push(members);
        classes
    }

    /// The lower literal that `lit` is taken to equal.
    pub fn leader(&self, lit: Lit) -> Option<Lit> {
        Some(self.leaders[lit.var().index()]? ^ lit.is_negated())
    }

    pub fn is_empty(&self) -> bool {
        self.classes.is_empty()
    }

    /// Splits the classes whose members differ in a lane of `mask`. False if none does.
    pub fn refine(&mut self, lanes: &[Lanes], mask: Lanes) -> bool {
        self.split_by(|lit| lanes_of(lanes, lit) & mask)
    }

    /// Splits the classes whose members have different keys. False if none does.
    pub fn split_by<K: Ord>(&mut self, key: impl Fn(Lit) -> K) -> bool {
        let is_mixed = |class: &mut Vec<Lit>| {
            let first = key(class[0]);
            class[1..].iter().any(|&lit| key(lit) != first)
        };
        let mixed: Vec<Vec<Lit>> = self.classes.extract_if(.., is_mixed).collect();
        let is_any_mixed = !mixed.is_empty();
        for mut class in mixed {
            class.sort_by_key(|&lit| key(lit));
            class.chunk_by(|&a, &b| key(a) == key(b)).for_each(|part| self.push(part.to_vec()));
        }
        is_any_mixed
    }

    fn push(&mut self, class: Vec<Lit>) {
        let Some((&leader, followers)) = class.split_first() else { return };
        self.leaders[leader.var().index()] = None;
        for follower in followers {
            self.leaders[follower.var().index()] = Some(leader ^ follower.is_negated());
        }
        if !followers.is_empty() {
            self.classes.push(class);
        }
    }
}
