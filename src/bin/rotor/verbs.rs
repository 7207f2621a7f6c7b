//! The commands on RISC-V programs, and their flags.

mod compare;
mod whole;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use clap::{ArgGroup, Args, Subcommand};
use rotor::{Comparison, Condition, Layer, Question, TraceFormat};

use crate::arguments::{EXIT_STATUS, Search, one_of};
use crate::ask::check::{self, Task};
use crate::status::Status;
use crate::{ask, listing};
pub use compare::{Equivalent, Refine, Validate};
pub use whole::{Compiling, Whole, World};

#[derive(Subcommand)]
pub enum ProgramCommand {
    /// Show the main facts about a RISC-V ELF file
    Info {
        elf: PathBuf,
        /// List the functions too
        #[arg(long)]
        functions: bool,
        /// Print one JSON object on standard output, errors included
        #[arg(long)]
        json: bool,
    },
    /// Show the instructions of a function, with their source lines
    Disasm {
        elf: PathBuf,
        /// The function, by name or by address
        #[arg(long, value_name = "F")]
        function: String,
        /// Print one JSON object on standard output, errors included
        #[arg(long)]
        json: bool,
    },
    /// Decide whether a call of a function can come to a place
    #[command(after_help = EXIT_STATUS)]
    Reach {
        #[command(flatten)]
        call: Call,
        /// The place
        #[arg(long, value_name = "ADDRESS|FILE:LINE|SYMBOL", display_order = 1)]
        target: String,
    },
    /// Prove that a condition holds when a function returns, or at every step
    #[command(after_help = EXIT_STATUS)]
    #[command(group(exactly_one(&["ensures", "invariant", "register"])))]
    Verify {
        #[command(flatten)]
        call: Call,
        /// A C expression that holds at return, over parameters, globals, registers and `result`
        #[arg(long, value_name = "EXPR", allow_hyphen_values = true, display_order = 1)]
        ensures: Option<String>,
        /// A C expression that holds at every step
        #[arg(long, value_name = "EXPR", allow_hyphen_values = true, display_order = 1)]
        invariant: Option<String>,
        #[command(flatten)]
        register: RegisterTest,
    },
    /// Find a call after which a condition holds
    #[command(after_help = EXIT_STATUS)]
    #[command(group(exactly_one(&["such_that", "register"])))]
    FindInput {
        #[command(flatten)]
        call: Call,
        /// A C expression about the return, over parameters, globals, registers and `result`
        #[arg(long, value_name = "EXPR", allow_hyphen_values = true, display_order = 1)]
        such_that: Option<String>,
        #[command(flatten)]
        register: RegisterTest,
    },
    /// Prove that two functions end alike from every call, or all that two files share
    #[command(after_help = EXIT_STATUS)]
    Equivalent(Equivalent),
    /// Prove that `tgt` in a C file does what `src` does, wherever that is defined
    #[command(after_help = EXIT_STATUS)]
    Refine(Refine),
    /// Prove that a compiler's flags have preserved each function of a C file
    #[command(after_help = EXIT_STATUS)]
    Validate(Validate),
    /// Find an input that crashes a program or breaks an assertion, or prove that there is none
    #[command(after_help = EXIT_STATUS)]
    Check(Whole),
    /// Tell which bytes of an input make a program fail, and the least change that mends it
    #[command(after_help = EXIT_STATUS)]
    Explain {
        #[command(flatten)]
        whole: Whole,
        /// The input, as --save-input writes it [default: the first that is found to fail]
        #[arg(long, value_name = "FILE", display_order = 0)]
        input: Option<PathBuf>,
    },
}

/// The flags of a question about one function.
#[derive(Args)]
pub struct Call {
    /// A RISC-V executable, shared library or object file
    elf: PathBuf,
    /// The function that is called, by name or by address
    #[arg(long, value_name = "F", display_order = 0)]
    function: String,
    /// Let globals start with their load-time values, and not with any
    #[arg(long, display_order = 3)]
    initial_data: bool,
    #[command(flatten)]
    asking: Asking,
}

/// The flags of every question on a program.
#[derive(Args)]
pub struct Asking {
    /// A C expression that holds at entry; repeatable
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true, display_order = 3)]
    pub assume: Vec<String>,
    /// How the model is built: 0 is the plain reference, and the highest is the fastest
    #[arg(long, default_value = Layer::default().name())]
    #[arg(value_parser = one_of(Layer::ALL, Layer::name))]
    pub layer: Layer,
    /// Has no effect, since calls are always followed
    #[arg(long, value_name = "F", hide = true)]
    include_fn: Vec<String>,
    #[command(flatten)]
    pub search: Search,
    /// Write the question as a BTOR2 model with the properties `goal` and `unmodelled`
    #[arg(long, value_name = "FILE", help_heading = "Evidence")]
    pub emit_btor2: Option<PathBuf>,
    /// Write a counterexample in source terms here, and not to standard error
    #[arg(long, value_name = "FILE", help_heading = "Evidence")]
    pub trace: Option<PathBuf>,
    /// The format of that counterexample
    #[arg(long, value_name = "FORMAT", help_heading = "Evidence", default_value = "markdown")]
    #[arg(value_parser = one_of(TraceFormat::ALL, TraceFormat::name))]
    pub trace_format: TraceFormat,
}

#[derive(Args)]
pub struct RegisterTest {
    /// Compare a whole register at return: a0, x10 or 10
    #[arg(long, value_name = "R", requires_all = ["op", "value"], display_order = 2)]
    register: Option<String>,
    /// How the register compares with the value
    #[arg(long, requires = "register", display_order = 2)]
    #[arg(value_parser = one_of(Comparison::ALL, Comparison::name))]
    op: Option<Comparison>,
    /// Decimal or 0x, and maybe negative
    #[arg(
        long,
        value_name = "V",
        requires = "register",
        allow_hyphen_values = true,
        display_order = 2
    )]
    value: Option<String>,
}

fn exactly_one(flags: &[&'static str]) -> ArgGroup {
    ArgGroup::new("condition").required(true).args(flags)
}

impl Asking {
    /// The files that a counterexample is written to, with its model.
    pub fn counterexample_files(&self) -> impl Iterator<Item = &PathBuf> {
        let Self { trace, emit_btor2, search, .. } = self;
        [trace, emit_btor2, &search.witness, &search.vcd].into_iter().flatten()
    }
}

impl RegisterTest {
    fn or_expression(&self, expression: &Option<String>) -> Condition {
        match (self.register.clone(), self.op, self.value.clone()) {
            (Some(register), Some(comparison), Some(value)) => {
                Condition::Register { register, comparison, value }
            }
            _ => Condition::Expression(expression.clone().unwrap_or_default()),
        }
    }
}

impl ProgramCommand {
    pub fn json(&self) -> bool {
        match self {
            Self::Info { json, .. } | Self::Disasm { json, .. } => *json,
            Self::Reach { call, .. } | Self::Verify { call, .. } | Self::FindInput { call, .. } => {
                call.asking.search.common.json
            }
            Self::Equivalent(Equivalent { asking, .. }) | Self::Refine(Refine { asking, .. }) => {
                asking.search.common.json
            }
            Self::Validate(validate) => validate.common.json,
            Self::Check(whole) | Self::Explain { whole, .. } => whole.asking.search.common.json,
        }
    }

    pub fn run(&self, start: Instant) -> Result<Status> {
        let (call, question) = match self {
            Self::Info { elf, functions, json } => return listing::info(elf, *functions, *json),
            Self::Disasm { elf, function, json } => return listing::disasm(elf, function, *json),
            Self::Check(whole) => return check::run(whole, Task::Check, start),
            Self::Explain { whole, input } => {
                return check::run(whole, Task::Explain(input.as_ref()), start);
            }
            Self::Reach { call, target } => (call, Question::reach(&call.function, target)),
            Self::Verify { call, invariant: Some(text), .. } => {
                (call, Question::invariant(&call.function, Condition::Expression(text.clone())))
            }
            Self::Verify { call, ensures, register, .. } => {
                (call, Question::ensures(&call.function, register.or_expression(ensures)))
            }
            Self::FindInput { call, such_that, register } => {
                (call, Question::find_input(&call.function, register.or_expression(such_that)))
            }
            Self::Equivalent(equivalent) => return equivalent.run(start),
            Self::Refine(refine) => return ask::refine(refine, start),
            Self::Validate(validate) => return ask::table::validate(validate, start),
        };
        ask::run(&call.asking, call.initial_data, &[&call.elf], start, |_| question)
    }
}
