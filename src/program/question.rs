//! Questions about a function of a program.

use std::sync::Arc;

use riscv::{Condition, Goal, Layer};

use super::outcome::{decide, meaning};
use crate::{Answer, Error, Monitor, Options, Program, SourceTrace};

/// A question about every call of one function. A function is given by name or by address.
///
/// The verdict is [`Reachable`](crate::Verdict::Reachable) if some call does what the question looks for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Question {
    function: String,
    goal: Goal,
    /// C expressions that hold at entry.
    pub assumptions: Vec<String>,
    /// Let variables start with their load-time values, and not with any.
    pub initial_data: bool,
    /// How the model is built.
    pub layer: Layer,
    /// Spend a second search on a counterexample whose pointers lead to memory that a debugger
    /// can write, as [`TraceFormat::Gdb`](crate::TraceFormat::Gdb) needs.
    pub usable_pointers: bool,
}

impl Question {
    /// Can a run come to `target`: an address, a `FILE:LINE` or a symbol?
    pub fn reach(function: &str, target: &str) -> Self {
        Self::new(function, Goal::Reach(target.into()))
    }

    /// Can the function return while `condition` fails?
    pub fn ensures(function: &str, condition: Condition) -> Self {
        Self::new(function, Goal::Violate(condition))
    }

    /// Can `condition` fail at any step?
    pub fn invariant(function: &str, condition: Condition) -> Self {
        Self::new(function, Goal::Break(condition))
    }

    /// Can the function return while `condition` holds?
    pub fn find_input(function: &str, condition: Condition) -> Self {
        Self::new(function, Goal::Satisfy(condition))
    }

    /// Can a function of `other` end differently from the same call? With a `register`, only that
    /// is compared, and not the result and memory.
    pub fn equivalent(
        function: &str,
        other: &Program,
        other_function: &str,
        register: Option<&str>,
    ) -> Self {
        let (program, register) = (Arc::clone(&other.0), register.map(String::from));
        Self::new(function, Goal::Differ { program, function: other_function.into(), register })
    }

    pub(super) fn new(function: &str, goal: Goal) -> Self {
        let (assumptions, layer) = Default::default();
        Self {
            function: function.into(),
            goal,
            assumptions,
            initial_data: false,
            layer,
            usable_pointers: false,
        }
    }

    /// What an answer means for this question, in plain words.
    pub fn meaning(&self, answer: &Answer) -> String {
        meaning(answer, "call", &self.event())
    }

    pub(super) fn posed<'a>(&'a self, program: &'a Program) -> riscv::Question<'a> {
        riscv::Question {
            program: &program.0,
            function: &self.function,
            goal: &self.goal,
            assumptions: &self.assumptions,
            initial_data: self.initial_data,
            layer: self.layer,
            prefers_usable_pointers: self.usable_pointers,
        }
    }

    pub(super) fn event(&self) -> String {
        let function = &self.function;
        match &self.goal {
            Goal::Reach(target) => format!("{function} reaches {target}"),
            Goal::Violate(condition) => format!("{function} returns with `{condition}` false"),
            Goal::Satisfy(condition) => format!("{function} returns with `{condition}` true"),
            Goal::Break(condition) => format!("{function} has a step with `{condition}` false"),
            Goal::Fail(_) => format!("{function} fails a check"),
            Goal::Refine(target) => {
                format!("{function} is defined while {target} ends differently")
            }
            Goal::Differ { program, function: other, register } => {
                let scope =
                    register.as_ref().map(|register| format!(" in {register}")).unwrap_or_default();
                format!("{function} ends differently{scope} from {other} of {}", program.file())
            }
        }
    }

    /// The name of the kind of question.
    fn verb(&self) -> &'static str {
        match self.goal {
            Goal::Reach(_) => "reach",
            Goal::Violate(_) | Goal::Break(_) => "verify",
            Goal::Satisfy(_) => "find-input",
            Goal::Fail(_) => "check",
            Goal::Differ { .. } => "equivalent",
            Goal::Refine(_) => "refine",
        }
    }
}

impl Program {
    /// Decides a question. A step is one instruction, and a counterexample has been replayed.
    pub fn ask(
        &self,
        question: &Question,
        options: &Options,
        monitor: &Monitor,
    ) -> Result<Answer, Error> {
        let headline = format!("a call of {}", question.event());
        decide(&self.0, options, |options| {
            let outcome = question.posed(self).ask(options, monitor)?;
            Ok((outcome, |lifted| SourceTrace::new(question.verb(), headline, lifted)))
        })
    }
}
