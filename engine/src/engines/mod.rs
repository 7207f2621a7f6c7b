//! The model checking algorithms. Each takes a system or a netlist, and gives a checked finding.
//!
//! To add an engine, write it here and give it a row in `portfolio/table.rs`.

pub mod bmc;
pub mod cegar;
pub mod explicit;
pub mod external;
pub mod ic3;
pub mod interpolation;
pub mod kind;
pub mod liveness;
pub mod reach;
pub mod simulation;
pub mod spacer;
pub mod value_sets;
