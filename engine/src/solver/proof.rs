//! What CaDiCaL tells of its proof as it goes, in the terms of LRAT.

use cadical_sys::ProofTracer;

/// Follows the clauses of a solver. Each has a number, above those of its premises.
pub trait Observer {
    /// An original clause, or one that follows from `chain` by unit propagation.
    fn add(&mut self, id: i64, literals: &[i32], chain: Option<&[i64]>);

    fn delete(&mut self, _id: i64) {}

    /// The solver has eliminated a clause, and may bring it back.
    fn weaken(&mut self, _id: i64) {}

    fn restore(&mut self, _id: i64) {}

    /// The clause that a refutation ends in.
    fn conclude(&mut self, _id: Option<i64>) {}
}

#[derive(Default)]
pub struct Tracer<O>(pub O);

impl<O: Observer> ProofTracer for Tracer<O> {
    fn add_original_clause(&mut self, id: i64, _: bool, clause: &[i32], is_restored: bool) {
        if is_restored { self.0.restore(id) } else { self.0.add(id, clause, None) }
    }

    fn add_derived_clause(&mut self, id: i64, _: bool, _: i32, clause: &[i32], chain: &[i64]) {
        self.0.add(id, clause, Some(chain));
    }

    fn add_assumption_clause(&mut self, id: i64, clause: &[i32], chain: &[i64]) {
        self.0.add(id, clause, Some(chain));
    }

    fn delete_clause(&mut self, id: i64, _: bool, _: &[i32]) {
        self.0.delete(id);
    }

    fn weaken_minus(&mut self, id: i64, _: &[i32]) {
        self.0.weaken(id);
    }

    fn conclude_unsat(&mut self, _: i32, ids: &[i64]) {
        self.0.conclude(ids.first().copied());
    }

    fn strengthen(&mut self, _: i64) {}
    fn finalize_clause(&mut self, _: i64, _: &[i32]) {}
    fn add_assumption(&mut self, _: i32) {}
    fn add_constraint(&mut self, _: &[i32]) {}
    fn reset_assumptions(&mut self) {}
    fn conclude_sat(&mut self, _: i32, _: &[i32]) {}
    fn conclude_unknown(&mut self, _: &[i32]) {}
}
