//! Decision procedures: gates, the SAT solvers for them, and incremental solving over terms.

pub mod aig;
mod cadical;
pub mod cone;
mod lrat;
pub mod skeleton;
pub mod smt;
pub mod worker;

/// What kind of checks a solver should be tuned for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Workload {
    /// As in BMC. A backend may then save itself the work of cores, and give all the assumptions.
    FewHard,
    /// As in IC3.
    ManyEasy,
}
