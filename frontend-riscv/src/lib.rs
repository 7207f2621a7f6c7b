//! Questions about RISC-V programs, as BTOR2 models, with answers in source terms.
//!
//! A module uses only those below it. The crate `binary` loads and decodes the file.
//!
//! | Module | Job |
//! | --- | --- |
//! | `synthesis`, `validate` | Ask many questions: to find constants or code, and to compare whole files. |
//! | `verify` | Decides one question: chooses the models, and refines them by their counterexamples. |
//! | `equivalence` | Proves two functions equivalent by induction on their product program. |
//! | `trace` | Tells a counterexample in source terms. |
//! | `encode` | Builds the models of each layer. |
//! | `invariants`, `solver` | The templates from which the engine infers invariants, and the calls of the engine. |
//! | `execute` | Runs a program on numbers, at random, or symbolically. |
//! | `semantics` | Says once what an instruction does, for numbers and terms. |
//! | `memory` | The memory models. |
//! | `machine` | The state that the semantics work on, and the ways in which a run stops. |
//! | `query`, `expression`, `question` | A question, and the same with its names resolved. |
//! | `words` | Path conditions and value sets. |
//! | `toolchain` | Runs compilers, and instruments what clang makes. |
//! | `program`, `environment` | A binary, with the library and the system around it. |
//! | `prototype`, `effective_types` | What a source says of its calls and its accesses. |
//!
//! To add an instruction, see the top of `binary/src/isa/mod.rs`.
//!
//! This crate is internal to rotor, and its interface may change in any release.

mod effective_types;
mod encode;
mod environment;
mod equivalence;
mod error;
mod execute;
mod expression;
pub mod fuzzing;
mod invariants;
mod machine;
mod memory;
mod program;
mod prototype;
mod query;
mod question;
mod semantics;
mod solver;
mod synthesis;
mod toolchain;
mod trace;
mod validate;
mod verify;
mod words;

pub use binary::dwarf::SourceLine;
pub use binary::elf::{MAX_FILE_BYTES, is_hex};
pub use binary::{Function, ListedInstruction, Place, Summary, parse_number};

pub use environment::{Check, Chip, Scenario, with_svd};
pub use error::Error;
pub use program::Program;
pub use question::{Comparison, Condition, Difference, Goal, Layer, Question};
pub use synthesis::{FilledHole, SequenceSearch, Synthesis, SynthesisVerdict};
pub use toolchain::{Build, Compiler, Limits, Unit, compile, compile_sanitised};
pub use trace::{Event, Failure, Input, InputStream, LiftedTrace, Run, Setup, StackFrame};
pub use validate::{Batch, Finding, Findings, Skipped};
pub use verify::{Counterexample, Explanation, InputByte, Inspection, Outcome};
