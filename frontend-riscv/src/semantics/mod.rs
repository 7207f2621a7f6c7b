//! What a step does, written once for numbers and terms.
//!
//! `instruction` has the meaning of each instruction, `call` and `ending` the two ends of a run,
//! `annotations` what instrumented code says of its source, and `intrinsics`, `syscalls` and `input`
//! what a whole program gets from its environment. Machine mode is in `privileged`, `traps` and
//! `interrupts`, and code that changes in `fetch`. `outside` and `blocks` stand in for the callees of
//! functions that are compared.

mod annotations;
mod blocks;
mod call;
mod ending;
mod evaluate;
mod fetch;
mod float;
mod format;
mod input;
mod instruction;
mod interrupts;
mod intrinsics;
mod members;
mod outside;
mod pointers;
mod privileged;
mod syscalls;
mod traps;
mod variadics;

pub use blocks::BlockFunction;
pub use call::Call;
pub use instruction::Flow;
pub use outside::CALLEE;
pub use traps::TrapKind;
