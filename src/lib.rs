//! A BTOR2 model checker whose every answer comes with checked evidence.
//!
//! Read a [`Model`], then [`solve`](Model::solve) it, or [`certify`](Model::certify) the
//! [`Evidence`] that any checker gave for it. A [`Design`] may be AIGER, STS or Verilog too. Or
//! read a RISC-V [`Program`], and [`ask`](Program::ask) a [`Question`] about one of its functions.
//!
//! ```
//! use rotor::{Model, Monitor, Options, Verdict};
//!
//! let text = "1 sort bitvec 1\n2 input 1 request\n3 bad 2 requested\n";
//! let model = Model::parse("example", text.as_bytes())?;
//! let options = Options { bound: Some(10), ..Options::default() };
//!
//! let answer = model.solve(&options, &Monitor::default())?;
//! assert_eq!(answer.verdict, Verdict::Reachable);
//! let counterexample = answer.counterexample.expect("a reachable state has a trace");
//! assert_eq!(counterexample.step(), 0);
//! counterexample.write_witness(std::io::stdout())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod answer;
mod certify;
mod convert;
mod design;
mod error;
mod evidence;
mod model;
#[doc(hidden)]
pub mod presentation;
mod program;
mod property;
mod sarif;
mod source;
mod waveform;

pub use answer::Answer;
pub use certify::{Certification, Evidence};
pub use convert::Target;
pub use design::{Design, Format, InductionFailure, ReadOptions, Task};
pub use engine::{Backend as Solver, BvddUse, Engine, Monitor, Options, VerdictKind as Verdict};
pub use error::Error;
pub use evidence::{Certificate, Counterexample, Execution, SourceTrace, TraceFormat};
pub use model::Model;
pub use program::{
    Compared, Harness, Inspection, Program, Question, Refinement, Skipped, Survey, Table, with_svd,
};
pub use property::PropertyInfo;
pub use sarif::SarifLog;
// The frontend is internal, but these of its types are part of the stable interface.
#[doc(hidden)]
pub use riscv::Unit;
pub use riscv::{
    Build, Check, Chip, Comparison, Compiler, Condition, Difference, Explanation, Failure,
    FilledHole, Function, Input, InputByte, Layer, ListedInstruction, Place, Scenario,
    SequenceSearch, SourceLine, Summary, Synthesis, SynthesisVerdict,
};
pub use verilog::Goal;
