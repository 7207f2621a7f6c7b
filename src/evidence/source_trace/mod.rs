//! A counterexample to a question on a program, in source terms.

mod gdb;
mod json;
mod markdown;
pub(crate) mod sarif;

use std::io::{self, Write};
use std::sync::Arc;

use riscv::{Difference, Explanation, Failure, Input, LiftedTrace};
use strum::{IntoStaticStr, VariantArray};

/// The call that answers a [`Question`](crate::Question), and its run. Clones share it.
#[derive(Clone, Debug)]
pub struct SourceTrace {
    /// The kind of question, by the name of its command.
    verb: &'static str,
    /// What the call does, as a sentence.
    pub(crate) headline: String,
    lifted: Arc<LiftedTrace>,
    pub(crate) other_failures: Vec<SourceTrace>,
    pub(crate) explanation: Option<Explanation>,
}

/// A way to write a [`SourceTrace`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum TraceFormat {
    /// For people.
    #[default]
    Markdown,
    /// The same as one object.
    Json,
    /// SARIF 2.1.0, for editors and code review.
    Sarif,
    /// A GDB script that makes the call in a program that is being debugged.
    Gdb,
}

impl TraceFormat {
    /// Every format.
    pub const ALL: &[Self] = Self::VARIANTS;

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl SourceTrace {
    pub(crate) fn new(verb: &'static str, headline: String, lifted: LiftedTrace) -> Self {
        Self {
            verb,
            headline,
            lifted: lifted.into(),
            other_failures: Vec::new(),
            explanation: None,
        }
    }

    /// The number of instructions that run before the one at which the question is answered.
    pub fn step(&self) -> usize {
        self.lifted.step
    }

    /// The arguments, and the memory that the run reads before it writes it.
    pub fn inputs(&self) -> &[Input] {
        &self.lifted.inputs
    }

    /// The name and value of each register at entry, from `ra` on in the order of their numbers.
    pub fn initial_registers(&self) -> &[(String, u64)] {
        &self.lifted.setup.registers
    }

    /// How two functions differ, if that was the question.
    pub fn difference(&self) -> Option<&str> {
        self.lifted.difference.as_deref()
    }

    /// In what they differ.
    pub fn difference_kind(&self) -> Option<Difference> {
        self.lifted.difference_kind
    }

    /// The check that a whole program fails.
    pub fn failure(&self) -> Option<&Failure> {
        self.lifted.failure.as_ref()
    }

    /// All the input of a whole program, in the order in which it is taken. If the program takes
    /// only standard input, this is that.
    pub fn saved_input(&self) -> &[u8] {
        &self.lifted.stream.bytes
    }

    /// A run for each other check and place that can fail, if they were asked for.
    pub fn other_failures(&self) -> &[Self] {
        &self.other_failures
    }

    /// Why the input fails, if that was asked for.
    pub fn explanation(&self) -> Option<&Explanation> {
        self.explanation.as_ref()
    }

    /// Writes the inputs, the call stack and the lines that the run goes through.
    pub fn write(&self, format: TraceFormat, mut out: impl Write) -> io::Result<()> {
        match format {
            TraceFormat::Markdown => markdown::write(self, &mut out),
            TraceFormat::Json => json::write(self, &mut out),
            TraceFormat::Sarif => sarif::write(&sarif::of_trace(self), out),
            TraceFormat::Gdb if self.failure().is_some() => {
                Err(io::Error::other("a GDB script makes one call, and cannot run a whole program"))
            }
            TraceFormat::Gdb => gdb::write(self, &mut out),
        }
    }

    /// The headline with the difference, if there is one.
    fn summary(&self) -> String {
        let difference = self.difference().map(|difference| format!(": {difference}"));
        format!("At step {}, {}{}.", self.step(), self.headline, difference.unwrap_or_default())
    }
}

fn assignments(variables: &[(String, String)]) -> String {
    variables.iter().map(|(name, value)| format!("{name} = {value}")).collect::<Vec<_>>().join(", ")
}
