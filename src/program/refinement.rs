//! Whether one C function may stand for another.

use std::path::Path;
use std::sync::Arc;

use riscv::{Build, Goal, Layer};

use super::{Program, Question};
use crate::{Answer, Error, Monitor, Options};

/// Does `target` refine `source`? It does if it is defined wherever that is, and has the same result
/// and leaves the same memory there.
///
/// ```no_run
/// use rotor::{Monitor, Options, Refinement, SourceTrace};
///
/// let answer = Refinement::default().check("pair.c", &Options::default(), &Monitor::default())?;
/// if let Some(difference) = answer.source_trace.as_ref().and_then(SourceTrace::difference_kind) {
///     println!("they differ in: {}", difference.name());
/// }
/// # Ok::<(), rotor::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Refinement {
    /// The name of the original function, by default `src`.
    pub source: String,
    /// The name of its replacement, by default `tgt`.
    pub target: String,
    /// How the file is compiled. It is never optimised.
    pub build: Build,
    /// C expressions that hold at entry.
    pub assumptions: Vec<String>,
    /// Let variables start with their load-time values, and not with any.
    pub initial_data: bool,
    /// How the model is built.
    pub layer: Layer,
}

impl Default for Refinement {
    fn default() -> Self {
        let (build, assumptions, initial_data, layer) = Default::default();
        Self { source: "src".into(), target: "tgt".into(), build, assumptions, initial_data, layer }
    }
}

impl Refinement {
    /// Compiles a C or C++ `file`, and looks for a call on which the target does not refine.
    pub fn check(
        &self,
        file: impl AsRef<Path>,
        options: &Options,
        monitor: &Monitor,
    ) -> Result<Answer, Error> {
        let limits = riscv::Limits { options, monitor };
        let program = match riscv::compile_sanitised(&self.build, file.as_ref(), limits) {
            Err(riscv::Error::Stopped { reason, .. }) => {
                return Ok(Answer::unknown(options.engine.name(), reason));
            }
            program => program?,
        };
        Program(Arc::new(program)).ask(&self.question(), options, monitor)
    }

    /// What an answer means, in plain words.
    pub fn meaning(&self, answer: &Answer) -> String {
        self.question().meaning(answer)
    }

    fn question(&self) -> Question {
        let mut question = Question::new(&self.source, Goal::Refine(self.target.clone()));
        question.assumptions = self.assumptions.clone();
        (question.initial_data, question.layer) = (self.initial_data, self.layer);
        question
    }
}
