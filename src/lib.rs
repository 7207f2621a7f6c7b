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
//! let mut options = Options::default();
//! options.bound = Some(10);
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
mod engine_options;
mod error;
mod model;
mod monitor;
mod options;
mod program;
mod property;
mod source;
mod waveform;

pub use answer::{Answer, Certificate, Counterexample, Verdict};
pub use certify::{Certification, Evidence};
pub use convert::Target;
pub use design::{Design, Execution, Format, ReadOptions};
pub use error::Error;
pub use model::Model;
pub use monitor::Monitor;
pub use options::{BvddUse, Engine, Options, Solver};
pub use program::{
    Compared, Harness, Inspection, Program, Question, Refinement, Skipped, SourceTrace, Survey,
    Table, TraceFormat,
};
pub use property::PropertyInfo;
// The frontend is internal, but these of its types are part of the stable interface.
pub use riscv::{
    Build, Check, Comparison, Compiler, Condition, Difference, Explanation, Failure, FilledHole,
    Function, Input, InputByte, Layer, ListedInstruction, Place, Scenario, SequenceSearch,
    SourceLine, Summary, Synthesis, SynthesisVerdict,
};
