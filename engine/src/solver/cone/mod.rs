//! A CDCL solver for very many small queries on one circuit.
//!
//! A query assigns only variables in its *domain*: the fan-in closure of its assumptions, its
//! temporary clause and the irredundant clauses. Gates are total functions, so such a partial model
//! extends to a whole one. (Su et al., "Deeply Optimizing the SAT Solver for the IC3 Algorithm".)
//!
//! Level 0 holds the facts that are true in every query, and level 1 all the assumptions.

mod analyze;
mod assignment;
mod clauses;
mod cnf;
mod domain;
mod eliminate;
mod order;
mod propagate;
mod search;

use std::sync::Arc;

use analyze::Analysis;
use assignment::{Assignment, Truth};
use clauses::{Clauses, Kind};
pub use cnf::Cnf;
use domain::Domain;
use order::Order;
pub use search::luby;

use crate::solver::aig::{Lit, Var};

/// The solver. Cloning it copies a few flat tables.
#[derive(Clone)]
pub struct ConeSolver {
    cnf: Arc<Cnf>,
    assignment: Assignment,
    clauses: Clauses,
    domain: Domain,
    order: Order,
    analysis: Analysis,
    /// Guards the temporary clause, and so marks every clause learnt from it.
    activation: Lit,
    /// Set once the irredundant clauses contradict each other.
    is_inconsistent: bool,
    /// Work not yet charged to a budget.
    ticks: usize,
    scratch: Vec<Lit>,
}

impl ConeSolver {
    pub fn new(cnf: Arc<Cnf>) -> Self {
        let size = cnf.size() + 1;
        let mut solver = Self {
            assignment: Assignment::new(size),
            clauses: Clauses::new(size),
            domain: Domain::new(size),
            order: Order::new(size),
            analysis: Analysis::new(size),
            activation: Var::new(cnf.size()).lit(),
            is_inconsistent: false,
            ticks: 0,
            scratch: Vec::new(),
            cnf: Arc::clone(&cnf),
        };
        solver.assignment.admit(solver.activation.var());
        solver.assignment.assign(Lit::TRUE, None);
        let mut units = Vec::new();
        for lit in (0..2 * cnf.size()).map(Lit::from_index) {
            for demand in cnf.demands(lit) {
                if demand.is_empty() {
                    units.push(!lit);
                } else {
                    solver.clauses.store(Kind::Definition, demand.iter().copied().chain([!lit]));
                }
            }
        }
        solver.clauses.watch_all();
        for unit in units {
            solver.attach(Kind::Definition, [unit]);
        }
        solver
    }

    /// Adds a clause that holds in every later query.
    pub fn add_clause(&mut self, clause: impl IntoIterator<Item = Lit> + Clone) {
        self.finish_query();
        for lit in clause.clone() {
            self.domain.pin(lit.var(), &self.cnf, &mut self.assignment);
        }
        self.attach(Kind::Irredundant, clause);
    }

    /// A variable without a definition, for the clauses that are added later.
    pub fn new_variable(&mut self) -> Lit {
        self.finish_query();
        let var = self.assignment.grow();
        self.clauses.grow();
        self.domain.grow();
        self.order.grow();
        self.analysis.grow();
        var.lit()
    }

    /// Records that the other clauses make `a` equal to `b`. That widens no domain.
    pub fn add_equivalence(&mut self, a: Lit, b: Lit) {
        self.finish_query();
        self.attach(Kind::Definition, [a, !b]);
        self.attach(Kind::Definition, [!a, b]);
    }

    /// Forgets the added clauses, which the next ones must imply, to be rid of subsumed ones.
    pub fn forget_clauses(&mut self) {
        self.finish_query();
        self.clauses
            .collect(|lit| self.assignment.truth(lit) == Truth::True, Some(Kind::Irredundant));
    }

    /// Shrinks the domain to what every query needs. It otherwise grows from query to query,
    /// which saves finding the same cone again.
    pub fn narrow(&mut self) {
        self.finish_query();
        self.ticks += self.domain.narrow(&mut self.assignment);
    }

    /// Narrows the domain, and then adds the cones of `roots`.
    pub fn focus(&mut self, roots: &[Lit]) {
        self.narrow();
        self.ticks +=
            self.domain.extend(roots.iter().map(|lit| lit.var()), &self.cnf, &mut self.assignment);
    }

    pub fn is_in_focus(&self, lit: Lit) -> bool {
        self.assignment.truth(lit) != Truth::Outside
    }

    /// The number of variables.
    pub fn size(&self) -> usize {
        self.cnf.size()
    }

    /// After a satisfiable query: the value of `lit`, or `None` if the model holds with either.
    pub fn value(&self, lit: Lit) -> Option<bool> {
        match self.assignment.truth(lit) {
            Truth::True => Some(true),
            Truth::False => Some(false),
            Truth::Open | Truth::Outside => None,
        }
    }

    /// After a satisfiable query: the literals that it made true, apart from root-level facts.
    pub fn model(&self) -> &[Lit] {
        self.assignment.above_root()
    }

    /// After an unsatisfiable query: whether it needed this assumption.
    pub fn is_in_core(&self, assumption: Lit) -> bool {
        self.analysis.is_in_core(assumption)
    }

    /// Adds a clause at level 0, where the facts simplify it.
    fn attach(&mut self, kind: Kind, clause: impl IntoIterator<Item = Lit>) {
        let mut open = std::mem::take(&mut self.scratch);
        open.clear();
        open.extend(clause.into_iter().filter(|&lit| self.assignment.truth(lit) != Truth::False));
        if !open.iter().any(|&lit| self.assignment.truth(lit) == Truth::True) {
            match open[..] {
                [] => self.is_inconsistent = true,
                [unit] => self.add_fact(unit),
                _ => {
                    self.clauses.add(kind, &open);
                }
            }
        }
        self.scratch = open;
    }

    fn add_fact(&mut self, fact: Lit) {
        self.assignment.assign(fact, None);
        self.is_inconsistent |= self.propagate_facts().is_err();
    }

    /// Takes back the last query's assignment and its temporary clauses.
    fn finish_query(&mut self) {
        self.order.suspend();
        self.backtrack(0);
        self.clauses.drop_temporary();
        if self.assignment.truth(self.activation) == Truth::False {
            self.assignment.retract(!self.activation);
        }
    }
}

#[cfg(test)]
mod tests;
