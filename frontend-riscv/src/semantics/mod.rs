//! What a step does, written once for numbers and terms.
//!
//! `instruction` has the meaning of each instruction, `call` and `ending` the two ends of a run,
//! `annotations` what instrumented code says of its source, and `intrinsics`, `syscalls` and `input`
//! what a whole program gets from its environment.

mod annotations;
mod call;
mod ending;
mod evaluate;
mod float;
mod format;
mod input;
mod instruction;
mod intrinsics;
mod members;
mod pointers;
mod syscalls;
mod variadics;

pub use call::Call;
pub use instruction::Flow;
