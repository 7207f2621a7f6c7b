//! Symbolic execution with a concrete program counter, merging paths wherever they meet.

mod constants;
mod explore;
mod memory;
mod objects;
mod path;
mod position;
mod routine;
mod runner;
mod space;
mod state;
mod table;

pub use constants::{first_memory, with_constants};
pub use explore::{Arrival, Exploration, Explorer, Limits};
pub use position::Position;
pub use routine::successors;
pub use runner::{Ending, Findings, Touch};
pub use state::State;
