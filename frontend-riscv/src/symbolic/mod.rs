//! Symbolic execution with a concrete program counter, merging paths wherever they meet.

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

pub use explore::{Exploration, Explorer, Limits};
pub use position::Position;
pub use routine::successors;
pub use runner::{Ending, Findings, Touch};
pub use state::State;
pub use table::{first_memory, with_constants};
