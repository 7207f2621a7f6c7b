//! Traces: running a model along one, and checking that it is a counterexample.

mod lasso;
mod replay;
mod shrink;
mod simulator;
mod trace;

pub use lasso::{close_loop, replay_lasso};
pub use replay::{ReplayError, replay, replay_from};
pub(crate) use replay::{check_constraints, check_shape};
pub use shrink::drop_high_cells;
pub use simulator::Simulator;
pub use trace::Trace;
