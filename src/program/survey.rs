//! Comparing every function of two files, or of two builds of one source.

use std::path::Path;
use std::time::Duration;

use riscv::{Batch, Build, Finding, Findings, Layer, Unit};

use super::outcome::{answer, ensure_goal};
use crate::{Answer, Error, Monitor, Options, Program, SourceTrace, Verdict};

/// Keeps a few hard functions from holding up the table of a whole file.
const DEFAULT_TIME_EACH: Duration = Duration::from_secs(10);

/// Which functions are compared, and how. [`Options::jobs`] of them are at a time.
///
/// ```no_run
/// use rotor::{Build, Monitor, Options, Survey};
///
/// let mut build = Build::default();
/// build.flags.push("-O3".into());
///
/// let table = Survey::default().validate("driver.c", &build, &Options::default(), &Monitor::default())?;
/// for row in &table.compared {
///     println!("{}: {}", row.function, row.answer.verdict);
/// }
/// # Ok::<(), rotor::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Survey {
    /// The only functions to compare, unless it is empty.
    pub functions: Vec<String>,
    /// C expressions that hold at the entry of each function that knows their names.
    pub assumptions: Vec<String>,
    /// Let variables start with their load-time values, and not with any.
    pub initial_data: bool,
    /// How the models are built.
    pub layer: Layer,
    /// How long one question about one function may take, by default 10 s.
    pub time_each: Duration,
    /// Whether each difference between two builds is to come with a program that shows it.
    pub reproduces: bool,
}

/// The answers of a [`Survey`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Table {
    /// The functions that have a verdict.
    pub compared: Vec<Compared>,
    /// Those that have no counterpart, or that count as a part of their callers.
    pub skipped: Vec<Skipped>,
    /// The limit that was reached before any function could be compared, if one was.
    pub reason: Option<String>,
}

/// A function with a verdict, which is [`Verdict::Reachable`] if it has changed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compared {
    /// In a project, the source that it is in.
    pub file: Option<String>,
    /// Its name.
    pub function: String,
    /// The verdict with its evidence.
    pub answer: Answer,
    /// How long that has taken.
    pub elapsed: Duration,
    /// For two builds that differ, gcc's flag or clang's pass without which they do not.
    pub trigger: Option<String>,
    /// A C program that shows the difference under QEMU, if one was asked for.
    pub reproducer: Option<String>,
}

/// A function without a verdict.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Skipped {
    /// In a project, the source that it is in.
    pub file: Option<String>,
    /// Its name.
    pub function: String,
    /// Why it has none.
    pub reason: String,
}

impl Default for Survey {
    fn default() -> Self {
        let (functions, assumptions, initial_data, layer) = Default::default();
        Self {
            functions,
            assumptions,
            initial_data,
            layer,
            time_each: DEFAULT_TIME_EACH,
            reproduces: false,
        }
    }
}

impl Survey {
    /// Does each function of a C or C++ `file`, as `build` compiles it, refine its source? The file
    /// may be a compilation database, whose flags come before those of `build`.
    pub fn validate(
        &self,
        file: impl AsRef<Path>,
        build: &Build,
        options: &Options,
        monitor: &Monitor,
    ) -> Result<Table, Error> {
        let file = file.as_ref();
        self.run(&file.display().to_string(), optimised(), options, monitor, |batch| {
            batch.validate(build, file)
        })
    }

    /// The same for one file of a project.
    #[doc(hidden)]
    pub fn validate_unit(
        &self,
        unit: &Unit,
        options: &Options,
        monitor: &Monitor,
    ) -> Result<Table, Error> {
        self.run(&unit.source.display().to_string(), optimised(), options, monitor, |batch| {
            Ok(batch.validate_units(std::slice::from_ref(unit)))
        })
    }

    /// Is each function of `first` equivalent to the one of its name in `second`?
    pub fn compare(
        &self,
        first: &Program,
        second: &Program,
        options: &Options,
        monitor: &Monitor,
    ) -> Result<Table, Error> {
        let wording = ("equivalent", format!("ends differently in {}", second.0.file()));
        self.run(first.0.file(), wording, options, monitor, |batch| {
            batch.compare(&first.0, &second.0)
        })
    }

    fn run(
        &self,
        file: &str,
        (verb, event): (&'static str, String),
        options: &Options,
        monitor: &Monitor,
        search: impl FnOnce(Batch) -> Result<Findings, riscv::Error>,
    ) -> Result<Table, Error> {
        ensure_goal(file, options)?;
        let limits =
            options.validated().map_err(|cause| Error::Program { file: file.into(), cause })?;
        let Self { functions, assumptions, initial_data, layer, time_each, reproduces } =
            self.clone();
        let (functions, assumptions, monitor) = (&functions[..], &assumptions[..], monitor);
        let findings = search(Batch {
            functions,
            assumptions,
            initial_data,
            layer,
            time_each,
            reproduces,
            options: &limits,
            monitor,
        });
        let findings = match findings {
            Err(riscv::Error::Stopped { reason, .. }) => {
                return Ok(Table::stopped(reason));
            }
            findings => findings?,
        };
        let row = |Finding { file: source, function, outcome, elapsed, trigger, reproducer }| {
            let tell =
                |lifted| SourceTrace::new(verb, format!("a call of {function} {event}"), lifted);
            let answer = answer(source.as_deref().unwrap_or(file), options, outcome, tell);
            Compared { file: source, answer, function, elapsed, trigger, reproducer }
        };
        let skipped = findings
            .skipped
            .into_iter()
            .map(|riscv::Skipped { file, function, reason }| Skipped { file, function, reason });
        Ok(Table {
            compared: findings.compared.into_iter().map(row).collect(),
            skipped: skipped.collect(),
            reason: None,
        })
    }
}

fn optimised() -> (&'static str, String) {
    ("validate", "ends differently when it is optimised".into())
}

impl Table {
    /// The table of a survey that has reached a limit before it compared anything.
    pub fn stopped(reason: String) -> Self {
        Self { reason: Some(reason), ..Self::default() }
    }

    /// The worst verdict of any function, or `unknown` if there is none.
    pub fn verdict(&self) -> Verdict {
        self.compared.iter().map(|row| row.answer.verdict).max().unwrap_or(Verdict::Unknown)
    }
}
