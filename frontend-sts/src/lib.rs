//! Theta's symbolic transition systems (STS), whose numbers are unbounded.
//!
//! BTOR2 cannot state such a system, so this crate decides it: on bit-vectors whose ends stand for
//! all the numbers beyond them, and with Z3. Either way a trace is replayed in exact arithmetic.
//!
//! This crate is internal to rotor, and its interface may change in any release.

mod bits;
mod decide;
mod evaluate;
mod expression;
mod read;
mod system;
mod trace;
mod value;
mod z3;

pub use decide::decide_each;
pub use read::{is_sts, parse};
pub use system::System;
pub use trace::Trace;
pub use value::{Array, Value};
