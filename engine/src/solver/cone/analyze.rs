//! Conflict analysis: first-UIP clauses, and the assumptions behind a refutation.

use super::assignment::Assignment;
use super::clauses::{ClauseRef, Clauses};
use super::order::Order;
use crate::solver::aig::{Lit, Var};

/// How far minimisation follows reasons. This also bounds its recursion.
const MINIMIZE_DEPTH: usize = 30;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    None,
    /// In the learnt clause, or implied by its literals.
    Seen,
    NotImplied,
}

#[derive(Clone)]
pub struct Analysis {
    /// The last learnt clause: the asserting literal, then one of the level to jump back to.
    pub learnt: Vec<Lit>,
    marks: Vec<Mark>,
    marked: Vec<Var>,
    core: Vec<Lit>,
    in_core: Vec<bool>,
}

impl Analysis {
    pub fn new(size: usize) -> Self {
        Self {
            learnt: Vec::new(),
            marks: vec![Mark::None; size],
            marked: Vec::new(),
            core: Vec::new(),
            in_core: vec![false; 2 * size],
        }
    }

    /// Makes room for one more variable.
    pub fn grow(&mut self) {
        self.marks.push(Mark::None);
        self.in_core.extend([false; 2]);
    }

    /// Learns a clause from a conflict above the assumptions; returns the level to jump back to.
    pub fn learn(
        &mut self,
        mut clause: ClauseRef,
        assignment: &Assignment,
        clauses: &mut Clauses,
        order: &mut Order,
    ) -> u32 {
        self.learnt.clear();
        self.learnt.push(Lit::FALSE);
        let mut trail = assignment.trail.iter().rev();
        let mut unresolved = 0;
        self.learnt[0] = loop {
            clauses.touch(clause);
            for &lit in clauses.literals(clause) {
                let level = assignment.cause(lit.var()).level;
                if level > 0 && self.see(lit.var()) {
                    order.bump(lit.var());
                    if level == assignment.level() {
                        unresolved += 1;
                    } else {
                        self.learnt.push(lit);
                    }
                }
            }
            let latest = trail.find(|lit| self.marks[lit.var().index()] == Mark::Seen);
            let latest = *latest.expect("a conflict involves its own level");
            unresolved -= 1;
            match assignment.cause(latest.var()).reason {
                Some(reason) if unresolved > 0 => clause = reason,
                _ => break !latest,
            }
        };

        for position in (1..self.learnt.len()).rev() {
            if self.is_implied(self.learnt[position].var(), 0, assignment, clauses) {
                self.learnt.swap_remove(position);
            }
        }
        self.clear_marks();

        let level_at = |position: &usize| assignment.cause(self.learnt[*position].var()).level;
        let Some(deepest) = (1..self.learnt.len()).max_by_key(level_at) else { return 0 };
        let level = level_at(&deepest);
        self.learnt.swap(1, deepest);
        level
    }

    pub fn clear_core(&mut self) {
        for lit in self.core.drain(..) {
            self.in_core[lit.index()] = false;
        }
    }

    pub fn add_to_core(&mut self, assumption: Lit) {
        self.in_core[assumption.index()] = true;
        self.core.push(assumption);
    }

    pub fn is_in_core(&self, assumption: Lit) -> bool {
        self.in_core[assumption.index()]
    }

    /// Adds to the core the assumptions that made all of `falsified` false.
    pub fn trace_core(&mut self, falsified: &[Lit], assignment: &Assignment, clauses: &Clauses) {
        for lit in falsified {
            self.see(lit.var());
        }
        let mut traced = 0;
        while let Some(&var) = self.marked.get(traced) {
            traced += 1;
            let cause = assignment.cause(var);
            match cause.reason {
                _ if cause.level == 0 => {}
                Some(reason) => clauses.literals(reason).iter().for_each(|lit| {
                    self.see(lit.var());
                }),
                None => self.add_to_core(var.is(assignment.truth(var.lit()) == super::Truth::True)),
            }
        }
        self.clear_marks();
    }

    /// Whether the other literals of the learnt clause force the value of `var`.
    fn is_implied(
        &mut self,
        var: Var,
        depth: usize,
        assignment: &Assignment,
        clauses: &Clauses,
    ) -> bool {
        let Some(reason) = assignment.cause(var).reason.filter(|_| depth < MINIMIZE_DEPTH) else {
            return false;
        };
        clauses.literals(reason).iter().map(|lit| lit.var()).all(|other| {
            match self.marks[other.index()] {
                _ if other == var || assignment.cause(other).level == 0 => true,
                Mark::Seen => true,
                Mark::NotImplied => false,
                Mark::None => {
                    let is_implied = self.is_implied(other, depth + 1, assignment, clauses);
                    self.marks[other.index()] =
                        if is_implied { Mark::Seen } else { Mark::NotImplied };
                    self.marked.push(other);
                    is_implied
                }
            }
        })
    }

    /// Marks `var`; false if it had a mark.
    #[inline]
    fn see(&mut self, var: Var) -> bool {
        let is_new = self.marks[var.index()] == Mark::None;
        if is_new {
            self.marks[var.index()] = Mark::Seen;
            self.marked.push(var);
        }
        is_new
    }

    fn clear_marks(&mut self) {
        for var in self.marked.drain(..) {
            self.marks[var.index()] = Mark::None;
        }
    }
}
