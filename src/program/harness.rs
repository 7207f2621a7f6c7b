//! Checking a whole program.

use std::path::PathBuf;
use std::sync::Arc;

use riscv::{Build, Chip, Explanation, Layer, LiftedTrace, Outcome, Scenario};

use super::outcome::{decide, meaning};
use crate::{Answer, Error, Monitor, Options, SourceTrace};

/// A program that is ready to run as a whole, with a library and a system. Clones share it.
///
/// ```no_run
/// use rotor::{Build, Harness, Inspection, Monitor, Options};
///
/// let harness = Harness::load(&["parser.c".into()], None, &Build::default())?;
/// let mut inspection = Inspection::default();
/// inspection.scenario.stdin = Some(16);
///
/// let answer = harness.check(&inspection, &Options::default(), &Monitor::default())?;
/// if let Some(failure) = answer.source_trace.as_ref().and_then(|trace| trace.failure()) {
///     println!("{} at {}", failure.check.name(), failure.place);
/// }
/// # Ok::<(), rotor::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Harness(Arc<riscv::Program>);

/// What is asked of a [`Harness`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Inspection {
    /// The checks, and the world that the program runs in.
    pub scenario: Scenario,
    /// C expressions that hold at the start.
    pub assumptions: Vec<String>,
    /// How the models are built.
    pub layer: Layer,
}

/// An outcome, with what goes with its counterexample.
struct Findings {
    outcome: Outcome,
    others: Vec<LiftedTrace>,
    explanation: Option<Explanation>,
}

impl Harness {
    /// Reads one ELF file, or compiles C, C++ and LLVM IR. A run starts at `function`. Without one,
    /// a bare-metal image starts from reset, and another program at `main` or else at its entry.
    pub fn load(files: &[PathBuf], function: Option<&str>, build: &Build) -> Result<Self, Error> {
        Self::load_on(&Chip::default(), files, function, build)
    }

    /// The same for firmware, which may also be a raw image or Intel HEX. Those are for the
    /// `-march=` among the flags of `build`, or else for RV32GC.
    pub fn load_on(
        chip: &Chip,
        files: &[PathBuf],
        function: Option<&str>,
        build: &Build,
    ) -> Result<Self, Error> {
        let program = match files {
            [file] if !Build::is_source(file) => super::load_firmware(file, chip, build)?,
            _ => {
                let (options, monitor) = &Default::default();
                riscv::compile(build, files, function, riscv::Limits { options, monitor })?
            }
        };
        Ok(Self(Arc::new(program.into_process(function, chip)?)))
    }

    /// Finds an input that fails a check, or proves that there is none.
    pub fn check(
        &self,
        inspection: &Inspection,
        options: &Options,
        monitor: &Monitor,
    ) -> Result<Answer, Error> {
        self.inspect(inspection, options, monitor, |inspection| {
            Ok(Findings { outcome: inspection.check()?, others: Vec::new(), explanation: None })
        })
    }

    /// The same, and goes on to find [the other failures](SourceTrace::other_failures).
    pub fn check_all(
        &self,
        inspection: &Inspection,
        options: &Options,
        monitor: &Monitor,
    ) -> Result<Answer, Error> {
        self.inspect(inspection, options, monitor, |inspection| {
            let (outcome, others) = inspection.check_all()?;
            Ok(Findings { outcome, others, explanation: None })
        })
    }

    /// Runs a [saved input](SourceTrace::saved_input), or finds one that fails, and gives the
    /// failure an [explanation](SourceTrace::explanation).
    pub fn explain(
        &self,
        input: Option<&[u8]>,
        inspection: &Inspection,
        options: &Options,
        monitor: &Monitor,
    ) -> Result<Answer, Error> {
        self.inspect(inspection, options, monitor, |inspection| {
            let (outcome, explanation) = inspection.explain(input)?;
            Ok(Findings { outcome, others: Vec::new(), explanation })
        })
    }

    /// What an answer means for this program, in plain words.
    pub fn meaning(&self, answer: &Answer) -> String {
        match &answer.source_trace {
            Some(trace) => trace.headline.clone(),
            None => meaning(answer, "run", &format!("{} fails a check", self.0.file())),
        }
    }

    pub(super) fn posed<'a>(
        &'a self,
        Inspection { scenario, assumptions, layer }: &'a Inspection,
        options: &'a Options,
        monitor: &'a Monitor,
    ) -> riscv::Inspection<'a> {
        let (program, layer, monitor) = (&*self.0, *layer, monitor);
        riscv::Inspection { program, scenario, assumptions, layer, options, monitor }
    }

    fn inspect(
        &self,
        inspection: &Inspection,
        options: &Options,
        monitor: &Monitor,
        search: impl FnOnce(riscv::Inspection) -> Result<Findings, riscv::Error>,
    ) -> Result<Answer, Error> {
        decide(&self.0, options, |options| {
            let Findings { outcome, others, explanation } =
                search(self.posed(inspection, options, monitor))?;
            let other_failures = others.into_iter().map(trace).collect();
            let tell = move |lifted| {
                let mut first = trace(lifted);
                first.other_failures = other_failures;
                first.explanation = explanation;
                first
            };
            Ok((outcome, tell))
        })
    }
}

fn trace(lifted: LiftedTrace) -> SourceTrace {
    let headline = lifted.failure.as_ref().map(|failure| format!("a run fails: {}", failure.cause));
    SourceTrace::new("check", headline.unwrap_or_default(), lifted)
}
