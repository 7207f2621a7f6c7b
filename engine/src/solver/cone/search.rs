//! One query: assume, then decide, propagate and learn until there is a model or a core.

use runtime::{Budget, Counter, Work};

use super::ConeSolver;
use super::assignment::Truth;
use super::clauses::{ClauseRef, Kind};
use crate::solver::aig::{Lit, Var};

/// The unit of the Luby sequence of restart intervals, in conflicts.
const RESTART_UNIT: usize = 100;
/// The fixed work of a query.
const QUERY_TICKS: usize = 30;
const DECISION_TICKS: usize = 3;

impl ConeSolver {
    /// Whether the assumptions, and the clause if there is one, can hold with the added clauses.
    /// A core prefers earlier assumptions.
    pub fn solve(
        &mut self,
        assumptions: &[Lit],
        clause: Option<&[Lit]>,
        budget: &Budget,
    ) -> Work<bool> {
        let answer = self.solve_within(usize::MAX, assumptions, clause, budget)?;
        Ok(answer.expect("no query has that many conflicts"))
    }

    /// Whether `a` and `b` can have different values, unless that takes too many conflicts.
    pub fn can_differ(
        &mut self,
        a: Lit,
        b: Lit,
        conflicts: usize,
        budget: &Budget,
    ) -> Work<Option<bool>> {
        self.narrow();
        match self.solve_within(conflicts, &[a, !b], None, budget)? {
            Some(false) => self.solve_within(conflicts, &[!a, b], None, budget),
            answer => Ok(answer),
        }
    }

    /// As [`ConeSolver::solve`], but gives up after about this many conflicts.
    pub fn solve_within(
        &mut self,
        mut conflicts: usize,
        assumptions: &[Lit],
        clause: Option<&[Lit]>,
        budget: &Budget,
    ) -> Work<Option<bool>> {
        self.finish_query();
        self.analysis.clear_core();
        budget.count(Counter::Queries, 1);
        let roots = assumptions.iter().chain(clause.unwrap_or_default()).map(|lit| lit.var());
        self.ticks += QUERY_TICKS + self.domain.extend(roots, &self.cnf, &mut self.assignment);
        if let Some(clause) = clause {
            self.attach(Kind::Temporary, clause.iter().copied().chain([!self.activation]));
        }

        for round in 1.. {
            if self.clauses.needs_collecting() && !self.is_inconsistent {
                self.ticks += self.clauses.store.len();
                self.clauses.collect(|lit| self.assignment.truth(lit) == Truth::True, None);
                if round > 1 {
                    self.clauses.raise_learnt_limit();
                }
            }
            let allowed = RESTART_UNIT * luby(round);
            let answer = self.search(allowed.min(conflicts), assumptions, clause, budget)?;
            conflicts = conflicts.saturating_sub(allowed);
            if answer.is_some() || conflicts == 0 {
                budget.spend(std::mem::take(&mut self.ticks))?;
                return Ok(answer);
            }
            self.backtrack(0);
        }
        unreachable!("the rounds do not end")
    }

    pub(super) fn backtrack(&mut self, level: u32) {
        if self.order.is_active() {
            self.assignment.backtrack(level, |var| self.order.push(var));
        } else {
            self.assignment.backtrack(level, |_| {});
        }
    }

    fn search(
        &mut self,
        mut conflicts: usize,
        assumptions: &[Lit],
        clause: Option<&[Lit]>,
        budget: &Budget,
    ) -> Work<Option<bool>> {
        loop {
            if self.assignment.level() == 0 && !self.assume(assumptions, clause.is_some()) {
                return Ok(Some(false));
            }
            match self.propagate() {
                Err(conflict) if self.assignment.level() == 1 => {
                    self.trace_conflict(conflict);
                    return Ok(Some(false));
                }
                Err(conflict) => {
                    self.learn(conflict);
                    budget.spend(std::mem::take(&mut self.ticks))?;
                    conflicts = conflicts.saturating_sub(1);
                }
                Ok(()) if conflicts == 0 => return Ok(None),
                Ok(()) => {
                    let Some(decision) = self.decision() else { return Ok(Some(true)) };
                    self.assignment.open_level();
                    self.assignment.assign(decision, None);
                }
            }
        }
    }

    /// Puts the assumptions on level 1. False, with the core, if propagation refutes them.
    fn assume(&mut self, assumptions: &[Lit], has_clause: bool) -> bool {
        if self.is_inconsistent || self.assignment.truth(self.activation) == Truth::False {
            return false;
        }
        self.assignment.open_level();
        let guard = has_clause.then_some(self.activation);
        for assumption in guard.into_iter().chain(assumptions.iter().copied()) {
            match self.assignment.truth(assumption) {
                Truth::True => continue,
                Truth::False => {
                    self.analysis.add_to_core(assumption);
                    self.analysis.trace_core(&[assumption], &self.assignment, &self.clauses);
                    return false;
                }
                _ => self.assignment.assign(assumption, None),
            }
            if let Err(conflict) = self.propagate() {
                self.trace_conflict(conflict);
                return false;
            }
        }
        true
    }

    fn trace_conflict(&mut self, conflict: ClauseRef) {
        self.analysis.trace_core(self.clauses.literals(conflict), &self.assignment, &self.clauses);
    }

    fn learn(&mut self, conflict: ClauseRef) {
        self.order.count_conflict();
        let level =
            self.analysis.learn(conflict, &self.assignment, &mut self.clauses, &mut self.order);
        self.backtrack(level);
        let learnt = &self.analysis.learnt;
        self.ticks += 20 + 4 * learnt.len();
        if let [fact] = learnt[..] {
            return self.add_fact(fact);
        }
        let kind = if learnt.contains(&!self.activation) { Kind::Temporary } else { Kind::Learnt };
        let reason = self.clauses.add(kind, learnt);
        self.assignment.assign(learnt[0], Some(reason));
    }

    fn decision(&mut self) -> Option<Lit> {
        let is_open = |var: &Var| self.assignment.truth(var.lit()) == Truth::Open;
        // Most queries end before their first decision, and never pay for the order.
        if !self.order.is_active() {
            self.order.activate(self.domain.variables().filter(is_open));
        }
        self.ticks += DECISION_TICKS;
        let var = std::iter::from_fn(|| self.order.pop()).find(is_open)?;
        Some(self.assignment.saved_phase(var))
    }
}

/// The sequence 1 1 2 1 1 2 4 1 1 2 ..., counted from 1.
pub fn luby(mut position: usize) -> usize {
    while !(position + 1).is_power_of_two() {
        position -= (1 << position.ilog2()) - 1;
    }
    position.div_ceil(2)
}
