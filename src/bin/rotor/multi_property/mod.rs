//! `--all-properties`: a line and evidence for each property as it is decided, then a summary.

mod cluster;
mod local;
mod results;

pub use cluster::{Cluster, serve};
pub use local::solve_each;
