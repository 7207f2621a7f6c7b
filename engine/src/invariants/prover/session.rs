//! An incremental solver for words, which is renewed when most of what it holds is dead.

use btor2::Term;
use btor2::word::{Datum, Export, Word, Words};
use runtime::{Work, tunable};

use super::Assignment;
use crate::context::Context;
use crate::solver::Workload;
use crate::solver::smt::{Solver, new_solver};

tunable! {
    /// The solver is renewed when it holds this many terms for each that a query needs.
    MAX_TERMS_PER_LIVE: "prover.terms-per-live-term" = 3, 0..=1000;
}

pub struct Session<'a> {
    words: &'a Words,
    context: &'a Context,
    workload: Workload,
    export: Export<'a>,
    solver: Option<Box<dyn Solver>>,
}

impl<'a> Session<'a> {
    pub fn new(words: &'a Words, context: &'a Context, workload: Workload) -> Self {
        Self { words, context, workload, export: Export::new(words), solver: None }
    }

    /// Values for the `variables` under which `condition` holds.
    pub fn solve(&mut self, condition: Word, variables: Vec<Word>) -> Work<Option<Assignment>> {
        if condition == Word::FALSE {
            return Ok(None);
        }
        // A satisfying assignment has to cover the gates of all earlier conditions too.
        let mut goal = self.export.term(condition);
        let live = self.export.terms.cone([goal]).len();
        if self.solver.is_some() && self.export.terms.count() > MAX_TERMS_PER_LIVE.count() * live {
            (self.export, self.solver) = (Export::new(self.words), None);
            goal = self.export.term(condition);
        }
        let solver = self.solver.get_or_insert_with(|| new_solver(self.context, self.workload));
        let wanted: Vec<Term> =
            variables.iter().map(|&variable| self.export.term(variable)).collect();
        let can_hold = solver.check(&mut self.export.terms, &[goal])?;
        tracing::trace!(terms = live, can_hold, "asked the solver");
        if !can_hold {
            return Ok(None);
        }
        let values = solver.values(&self.export.terms, &wanted)?;
        Ok(Some(variables.into_iter().zip(values.iter().map(Datum::from)).collect()))
    }
}
