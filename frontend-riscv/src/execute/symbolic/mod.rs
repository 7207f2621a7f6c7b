//! Symbolic execution with a concrete program counter, and with state merging wherever paths meet.
//!
//! Merging keeps the formula linear in the unrolled code where forking would make it exponential, as
//! in CBMC (Clarke, Kroening and Lerda, "A Tool for Checking ANSI-C Programs", TACAS 2004). The
//! program counter stays a number, so decoding, `sp` and most addresses fold to constants.

mod constants;
mod cursors;
pub mod cut_points;
mod exploration;
mod explore;
mod leaks;
mod memory;
mod objects;
mod path;
mod position;

mod machine;
mod space;
mod state;
mod table;
mod template;

pub use constants::{first_memory, with_constants};
pub use cursors::Cursors;
pub use exploration::{Arrival, Exploration, Frontier, Limits, Merging};
pub use explore::Explorer;

pub use machine::{Ending, PathAccess, PathCopy, PathType, Stops};
pub use position::Position;
pub use state::State;
