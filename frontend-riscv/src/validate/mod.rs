//! Compares many functions: all that two files share, or all of two builds of one source.

mod builds;
mod narrow;
mod patches;

use std::sync::Mutex;
use std::time::{Duration, Instant};

use engine::{Monitor, Options};

use crate::question::{Aim, Layer, Question};
use crate::{Error, Outcome, Program, Verdict};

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
    /// The limits of the whole. `jobs` functions are compared at a time.
    pub options: &'a Options,
    /// What shows the progress and can cancel.
    pub monitor: &'a Monitor,
}

/// The answer about one function.
pub struct Finding {
    /// The name of the function.
    pub function: String,
    /// The answer.
    pub outcome: Outcome,
    /// How long it has taken.
    pub elapsed: Duration,
    /// The flag or the pass without which the builds do not differ.
    pub trigger: Option<String>,
}

/// The answers about all functions.
#[derive(Default)]
pub struct Findings {
    /// In the order of the first file.
    pub compared: Vec<Finding>,
    /// The other functions, each with the reason why it has no verdict.
    pub skipped: Vec<(String, String)>,
}

impl Batch<'_> {
    /// What `work` makes of each of the `items`, in their order.
    fn in_parallel<T: Sync, U: Send>(
        self,
        items: &[T],
        work: impl Fn(&T) -> U + Sync,
    ) -> Result<Vec<U>, Error> {
        let pending = Mutex::new(items.iter().enumerate());
        let take = || pending.lock().ok()?.next();
        let drain =
            || std::iter::from_fn(take).map(|(at, item)| (at, work(item))).collect::<Vec<_>>();
        let mut results = std::thread::scope(|scope| {
            let builder = || std::thread::Builder::new().stack_size(STACK_BYTES);
            let helpers = 1..self.options.jobs.min(items.len());
            let helpers: Vec<_> =
                helpers.filter_map(|_| builder().spawn_scoped(scope, drain).ok()).collect();
            let mut results = drain();
            for helper in helpers {
                results.extend(
                    helper.join().map_err(|_| Error::Internal("a thread has failed".into()))?,
                );
            }
            Ok::<_, Error>(results)
        })?;
        results.sort_by_key(|&(at, _)| at);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }

    fn is_late(self) -> bool {
        self.options.deadline.is_some_and(|end| Instant::now() >= end)
    }

    fn wants(self, symbol: &str) -> bool {
        self.functions.is_empty()
            || self.functions.iter().any(|name| crate::elf::spells(symbol, name))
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
            |name: &&String| symbols.iter().any(|symbol| crate::elf::spells(symbol, name));
        if let Some(name) = self.functions.iter().find(|name| !is_known(name)) {
            let hint = crate::error::suggestion(name, symbols.iter().map(|&symbol| symbol.into()));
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
        aim: &Aim,
        decide: impl FnOnce(&Question, &Options) -> T,
    ) -> T {
        let fits = |text: &&String| program.check_assumption(entry, text).is_ok();
        let assumptions: Vec<String> = self.assumptions.iter().filter(fits).cloned().collect();
        let deadline = Instant::now()
            .checked_add(self.time_each)
            .into_iter()
            .chain(self.options.deadline)
            .min();
        let question = Question {
            program,
            function: &format!("{entry:#x}"),
            aim,
            assumptions: &assumptions,
            initial_data: self.initial_data,
            layer: self.layer,
            prefers_usable_pointers: false,
        };
        decide(&question, &Options { deadline, jobs: 1, ..self.options.clone() })
    }

    /// What is wrong with one function must not cost the verdicts of the others.
    fn ask(self, program: &Program, entry: u64, aim: &Aim) -> Outcome {
        let outcome = self.pose(program, entry, aim, |question, options| match self.is_late() {
            true => Err("timeout".into()),
            false => question.ask(options, self.monitor).map_err(|error| error.to_string()),
        });
        outcome.unwrap_or_else(|reason| {
            let verdict = Verdict::Unknown { reason, cleared: None };
            let (backend, warnings) = (self.options.engine.name(), Vec::new());
            Outcome { verdict, model: None, backend, assumptions: Vec::new(), warnings }
        })
    }
}

impl Program {
    fn check_assumption(&self, function: u64, text: &str) -> Result<(), Error> {
        let signature = crate::abi::Signature::of(self, function);
        let mut compiler = crate::expression::Compiler::new(self, function, signature.as_ref());
        compiler.assumption(text).map(drop)
    }
}
