//! Compares many functions: all that two files share, or all of two builds of one source.

mod builds;
mod narrow;
mod patches;
mod project;
mod recheck;
mod reproducer;
mod statics;

use std::num::NonZeroUsize;
use std::time::Duration;

use engine::Verdict;
use engine::{Monitor, Options};
use rayon::prelude::*;

use crate::question::{Goal, Layer, Question};
use crate::solver;
use crate::{Error, Limits, Outcome, Program};

/// What the native solvers count on.
const STACK_BYTES: usize = 8 << 20;

/// What the questions about each function have in common.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    /// The only functions to look at, unless it is empty.
    pub functions: &'a [String],
    /// C expressions that hold at the entry of each function that knows their names.
    pub assumptions: &'a [String],
    /// Whether variables start with their load-time values.
    pub initial_data: bool,
    /// How the models are built.
    pub layer: Layer,
    /// How long one function may take.
    pub time_each: Duration,
    /// Whether a mismatch is to come with a program that shows it.
    pub reproduces: bool,
    /// The limits of the whole. `jobs` functions are compared at a time.
    pub options: &'a Options,
    /// What shows the progress and can cancel.
    pub monitor: &'a Monitor,
}

/// The answer about one function.
pub struct Finding {
    /// In a project, the source that it is in.
    pub file: Option<String>,
    /// The name of the function.
    pub function: String,
    /// The answer.
    pub outcome: Outcome,
    /// How long it has taken.
    pub elapsed: Duration,
    /// The flag or the pass without which the builds do not differ.
    pub trigger: Option<String>,
    /// A C program that shows how they do.
    pub reproducer: Option<String>,
}

/// A function without a verdict.
pub struct Skipped {
    /// In a project, the source that it is in.
    pub file: Option<String>,
    /// The name of the function.
    pub function: String,
    /// Why it has none.
    pub reason: String,
}

/// The answers about all functions.
#[derive(Default)]
pub struct Findings {
    /// In the order of the first file.
    pub compared: Vec<Finding>,
    /// The other functions.
    pub skipped: Vec<Skipped>,
}

impl Finding {
    fn new(function: String, outcome: Outcome, elapsed: Duration) -> Self {
        Self { file: None, function, outcome, elapsed, trigger: None, reproducer: None }
    }
}

impl Skipped {
    fn new(symbol: &str, reason: String) -> Self {
        Self { file: None, function: binary::elf::demangle(symbol, true), reason }
    }
}

impl<'a> Batch<'a> {
    fn limits(self) -> Limits<'a> {
        Limits { options: self.options, monitor: self.monitor }
    }

    /// What `work` makes of each of the `items`, in their order.
    fn in_parallel<T: Sync, U: Send>(self, items: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
        self.monitor.count_items(0, items.len());
        let work = |item| {
            let result = work(item);
            self.monitor.count_items(1, 0);
            result
        };
        let share_out = || items.par_iter().with_max_len(1).map(work).collect();
        // The functions of a project's files share the threads of those.
        if rayon::current_thread_index().is_some() {
            return share_out();
        }
        let threads = self.options.job_count();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES);
        // Under a cap on the address space, there may be no room for threads.
        match (threads > 1).then(|| pool.build().ok()).flatten() {
            Some(pool) => pool.install(share_out),
            None => items.iter().map(work).collect(),
        }
    }

    fn check_limits(self) -> Result<(), runtime::Limit> {
        runtime::Watchdog::new(self.options.limits(), self.monitor).check()
    }

    fn wants(self, symbol: &str) -> bool {
        self.functions.is_empty()
            || self.functions.iter().any(|name| binary::elf::spells(symbol, name))
    }

    /// Refuses a function that is not among the `symbols`, and an assumption that fits none of the
    /// functions at `entries`.
    fn check_names(
        self,
        program: &Program,
        symbols: &[&str],
        entries: &[u64],
    ) -> Result<(), Error> {
        let is_known =
            |name: &&String| symbols.iter().any(|symbol| binary::elf::spells(symbol, name));
        if let Some(name) = self.functions.iter().find(|name| !is_known(name)) {
            let hint = binary::suggestion(name, symbols.iter().map(|&symbol| symbol.into()));
            return Err(program.error(format!("there is no function `{name}` to compare{hint}")));
        }
        for text in self.assumptions {
            let attempts = entries.iter().map(|&entry| program.check_assumption(entry, text));
            attempts.reduce(Result::or).unwrap_or(Ok(()))?;
        }
        Ok(())
    }

    /// What `decide` makes of a question about the function at `entry`, within its time.
    fn pose<T>(
        self,
        program: &Program,
        entry: u64,
        goal: &Goal,
        decide: impl FnOnce(&Question, &Options) -> T,
    ) -> T {
        let fits = |text: &&String| program.check_assumption(entry, text).is_ok();
        let assumptions: Vec<String> = self.assumptions.iter().filter(fits).cloned().collect();
        let options = solver::within(self.options, self.time_each);
        let function = format!("{entry:#x}");
        let plain = Question::new(program, &function, goal, &assumptions);
        let question = Question { initial_data: self.initial_data, layer: self.layer, ..plain };
        decide(&question, &Options { jobs: NonZeroUsize::new(1), ..options })
    }

    /// What is wrong with one function must not cost the verdicts of the others.
    fn ask(self, program: &Program, entry: u64, goal: &Goal) -> Outcome {
        let outcome = self.pose(program, entry, goal, |question, options| {
            self.check_limits().map_err(|limit| limit.to_string())?;
            question.ask(options, self.monitor).map_err(|error| error.to_string())
        });
        outcome.unwrap_or_else(|reason| {
            Outcome::new(Verdict::Unknown { reason, cleared: None }, self.options.engine.name())
        })
    }
}

impl Program {
    fn check_assumption(&self, function: u64, text: &str) -> Result<(), Error> {
        let signature = binary::abi::Signature::of(self, function);
        let mut compiler = crate::expression::Compiler::new(self, function, signature.as_ref());
        compiler.assumption(text).map(drop)
    }
}

fn is_mismatch(outcome: &Outcome) -> bool {
    matches!(outcome.verdict, Verdict::Reachable { .. })
}
