//! Checks a SAT solver's refutations as they are made (LRAT: Cruz-Filipe et al., CADE 2017).
//!
//! Each derived clause comes with a chain of earlier ones. With the clause assumed false, each link
//! has to be a unit, up to one that is false.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::proof::Observer;

#[derive(Default)]
pub struct Checker {
    clauses: FxHashMap<i64, SmallVec<[i32; 4]>>,
    /// The clauses that the solver has eliminated, and may bring back.
    weakened: FxHashSet<i64>,
    /// By the index of a literal.
    is_false: Vec<bool>,
    falsified: Vec<usize>,
    /// The clause that the last refutation ends in.
    conclusion: Option<Vec<i32>>,
    has_failed: bool,
}

fn index(literal: i32) -> usize {
    2 * literal.unsigned_abs() as usize + usize::from(literal < 0)
}

impl Checker {
    /// Whether the proof so far shows that these `assumptions` cannot all hold.
    pub fn refutes(&mut self, assumptions: &[i32]) -> bool {
        let denied: FxHashSet<i32> = assumptions.iter().map(|literal| -literal).collect();
        let conclusion = self.conclusion.take().filter(|_| !self.has_failed);
        conclusion.is_some_and(|clause| clause.iter().all(|literal| denied.contains(literal)))
    }

    fn follows(&mut self, clause: &[i32], chain: &[i64]) -> bool {
        clause.iter().for_each(|&literal| self.falsify(literal));
        if clause.iter().any(|&literal| self.is_false(-literal)) {
            return true;
        }
        for id in chain {
            let Some(link) = self.clauses.get(id) else { return false };
            let mut open = link.iter().copied().filter(|&literal| !self.is_false(literal));
            let Some(unit) = open.next() else { return true };
            if open.any(|other| other != unit) {
                return false;
            }
            self.falsify(-unit);
        }
        false
    }

    fn is_false(&self, literal: i32) -> bool {
        self.is_false.get(index(literal)) == Some(&true)
    }

    fn falsify(&mut self, literal: i32) {
        let index = index(literal);
        self.is_false.resize(self.is_false.len().max(index + 1), false);
        self.is_false[index] = true;
        self.falsified.push(index);
    }
}

impl Observer for Checker {
    fn add(&mut self, id: i64, clause: &[i32], chain: Option<&[i64]>) {
        self.has_failed |= chain.is_some_and(|chain| !self.follows(clause, chain));
        self.falsified.drain(..).for_each(|index| self.is_false[index] = false);
        self.clauses.insert(id, clause.into());
    }

    fn delete(&mut self, id: i64) {
        if !self.weakened.contains(&id) {
            self.clauses.remove(&id);
        }
    }

    fn weaken(&mut self, id: i64) {
        self.weakened.insert(id);
    }

    fn restore(&mut self, id: i64) {
        self.has_failed |= !self.weakened.remove(&id);
    }

    fn conclude(&mut self, id: Option<i64>) {
        self.conclusion = id.and_then(|id| self.clauses.get(&id)).map(|it| it.to_vec());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether `clause` by `chain` refutes the `assumptions`, given 1 → 2, 2 → 3 and 4 ∨ 5.
    fn accepts(clause: &[i32], chain: &[i64], assumptions: &[i32]) -> bool {
        let mut checker = Checker::default();
        for (id, original) in (1..).zip([[-1, 2], [-2, 3], [4, 5]]) {
            checker.add(id, &original, None);
        }
        checker.add(4, clause, Some(chain));
        checker.conclude(Some(4));
        checker.refutes(assumptions)
    }

    #[test]
    fn only_a_whole_chain_of_units_refutes_and_only_its_own_assumptions() {
        assert!(accepts(&[-1, 3], &[1, 2], &[1, -3, 4]));
        assert!(!accepts(&[-1, 3], &[1, 2], &[1]));
        assert!(!accepts(&[-1, 3], &[1], &[1, -3]));
        assert!(!accepts(&[-1, 3], &[3, 1, 2], &[1, -3]));
        assert!(!accepts(&[-1, 3], &[1, 9], &[1, -3]));
        assert!(!accepts(&[-1], &[1, 2], &[1]));
    }
}
