//! The variables that a query may assign.

use super::Cnf;
use super::assignment::Assignment;
use crate::solver::aig::Var;

/// A set closed under fan-in. Membership is kept in the assignment.
#[derive(Clone)]
pub struct Domain {
    /// The cone of the irredundant clauses, which is in every query.
    pinned: Vec<Var>,
    is_pinned: Vec<bool>,
    /// What the queries since the last narrowing brought in.
    passing: Vec<Var>,
}

impl Domain {
    pub fn new(size: usize) -> Self {
        Self { pinned: Vec::new(), is_pinned: vec![false; size], passing: Vec::new() }
    }

    /// Makes room for one more variable.
    pub fn grow(&mut self) {
        self.is_pinned.push(false);
    }

    pub fn variables(&self) -> impl Iterator<Item = Var> {
        self.pinned.iter().chain(&self.passing).copied()
    }

    /// Adds for good the cone of a variable that an irredundant clause mentions.
    pub fn pin(&mut self, root: Var, cnf: &Cnf, assignment: &mut Assignment) {
        if self.is_pinned[root.index()] {
            return;
        }
        let mut pending = vec![root];
        while let Some(var) = pending.pop() {
            if !std::mem::replace(&mut self.is_pinned[var.index()], true) {
                assignment.admit(var);
                self.pinned.push(var);
                pending.extend(
                    (var.index() < cnf.size()).then(|| cnf.fanin(var)).into_iter().flatten(),
                );
            }
        }
    }

    /// Adds the cones of `roots`, and returns the work done.
    ///
    /// They end at facts: those follow from the irredundant clauses, whose cone is pinned.
    pub fn extend(
        &mut self,
        roots: impl Iterator<Item = Var>,
        cnf: &Cnf,
        assignment: &mut Assignment,
    ) -> usize {
        let start = self.passing.len();
        self.passing.extend(roots.filter(|&var| assignment.admit(var)));
        let mut expanded = start;
        while let Some(&var) = self.passing.get(expanded) {
            expanded += 1;
            for &fanin in cnf.fanin(var) {
                if assignment.admit(fanin) {
                    self.passing.push(fanin);
                }
            }
        }
        expanded - start
    }

    /// Drops what is not pinned, and returns the work done.
    pub fn narrow(&mut self, assignment: &mut Assignment) -> usize {
        let work = self.passing.len() / 4;
        for var in self.passing.drain(..).filter(|var| !self.is_pinned[var.index()]) {
            assignment.dismiss(var);
        }
        work
    }
}
