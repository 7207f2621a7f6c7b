//! A whole program, with the library and the system around it.
//!
//! A [`Runtime`] adds code to the image: a start, and a small library that takes the place of the
//! harness interface, the allocator, the string functions and the sanitizers. That code is RISC-V
//! with a few [`Intrinsic`]s, and all it remembers lies in memory. So every layer runs it as it is.

mod assemble;
mod assumptions;
mod check;
mod intrinsic;
mod map;
mod runtime;
mod scenario;

pub use runtime::{INSTRUMENTED, MISSING, Runtime, UNOPTIMISED, library_names};

pub use check::{Check, Fault, FaultSite};
pub use intrinsic::{Allocation, Intrinsic};
pub use map::{Counter, Map, SHADOW_OFFSET};
pub use scenario::{Process, RunFilter, Scenario, Variation};
