//! Questions about RISC-V programs, as BTOR2 models, with answers in source terms.
//!
//! ```text
//! elf, dwarf -> program -> setting -> layers -> engine -> interpreter -> lift
//!                                       ^---- lessons ----'
//! ```
//!
//! `isa` and `machine` say once what a step does, on `words` that are numbers or terms. The
//! `interpreter` runs that on numbers, and `symbolic` and the `layers` on terms. `decide` chooses
//! the models, has `invariants` strengthen them, and replays every trace. For a whole program,
//! `compile` builds the file and `process` adds a library and a system to it. Two functions
//! are proved alike in `lockstep`, and `validate` asks that of every function of a file.
//!
//! This crate is internal to rotor, and its interface may change in any release.

mod abi;
mod compile;
mod decide;
mod dwarf;
mod elf;
mod error;
mod expression;
mod float;
pub mod fuzzing;
mod interpreter;
mod invariants;
mod isa;
mod layers;
mod lessons;
mod lift;
mod lockstep;
mod machine;
mod process;
mod program;
mod question;
mod ranges;
mod setting;
mod solver;
mod symbolic;
mod synthesis;
mod validate;
mod words;

pub use compile::{Build, Compiler, compile, compile_sanitised};
pub use decide::{Explanation, InputByte, Inspection, Outcome, Verdict};
pub use dwarf::SourceLine;
pub use elf::MAX_FILE_BYTES;
pub use error::Error;
pub use layers::GOAL;
pub use lift::{Event, Failure, Input, Run, Setup, StackFrame, Story, Tape};
pub use process::{Check, Scenario};
pub use program::{Function, ListedInstruction, Place, Program, Summary};
pub use question::{Aim, Comparison, Condition, Difference, Layer, Question};
pub use synthesis::{FilledHole, SequenceSearch, Synthesis, SynthesisVerdict};
pub use validate::{Batch, Finding, Findings};
