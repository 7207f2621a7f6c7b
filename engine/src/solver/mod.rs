//! Decision procedures: gates, the SAT solvers for them, and incremental solving over terms.

pub mod aig;
mod cadical;
pub mod cone;
mod interpolant;
mod lrat;
mod proof;
pub mod skeleton;
pub mod smt;
pub mod worker;

pub use cadical::Sat;
pub use interpolant::interpolant;

/// What kind of checks a solver should be tuned for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Workload {
    /// As in an induction step. For all but the last kind, a backend may save itself the work of
    /// cores, and give all the assumptions.
    FewHard,
    /// As in BMC, where probing a formula that keeps growing costs more than it saves.
    Unrolled,
    /// The same with few restarts, for queries that are mostly satisfiable.
    Satisfiable,
    /// As in IC3.
    ManyEasy,
}
