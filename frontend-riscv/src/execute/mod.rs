//! Runs a program: on numbers in the `interpreter`, and on terms in `symbolic`.

pub mod interpreter;
pub mod random;
pub mod refinement;
pub mod replay;
pub mod symbolic;
