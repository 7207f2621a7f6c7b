//! The flags of questions about the functions of a program.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use rotor::{Build, Comparison, Compiler, Condition, Layer, Survey, TraceFormat};

use super::parse::{one_of, seconds};
use super::search::Search;

#[derive(Args)]
pub struct Call {
    /// A RISC-V executable, shared library or object file
    pub elf: PathBuf,
    /// The function that is called, by name or by address
    #[arg(long, value_name = "F", display_order = 0)]
    pub function: String,
    #[command(flatten)]
    pub globals: Globals,
    #[command(flatten)]
    pub asking: Asking,
}

#[derive(Args)]
pub struct Globals {
    /// Let globals start with their load-time values, and not with any
    #[arg(long, display_order = 3)]
    pub initial_data: bool,
}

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
    #[arg(long, value_name = "V", allow_hyphen_values = true)]
    #[arg(requires = "register", display_order = 2)]
    value: Option<String>,
}

#[derive(Args)]
pub struct Batch {
    /// Give up on one of many functions after this much wall time [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = "Limits")]
    function_timeout: Option<Duration>,
}

#[derive(Args)]
pub struct Toolchain {
    /// The compiler; auto is gcc for validate, and clang for refine
    #[arg(long, default_value = Compiler::default().name(), display_order = 2)]
    #[arg(value_parser = one_of(Compiler::ALL, Compiler::name))]
    compiler: Compiler,
    /// Its flags, such as -O3, -march=rv32imac -mabi=ilp32 or -Iinclude
    #[arg(last = true)]
    flags: Vec<OsString>,
}

impl Asking {
    /// The files that a counterexample is written to, with its model.
    pub fn counterexample_files(&self) -> impl Iterator<Item = &PathBuf> {
        let Self { trace, emit_btor2, search, .. } = self;
        [trace, emit_btor2, &search.witness, &search.vcd].into_iter().flatten()
    }
}

impl RegisterTest {
    pub fn or_expression(self, expression: Option<String>) -> Condition {
        match (self.register, self.op, self.value) {
            (Some(register), Some(comparison), Some(value)) => {
                Condition::Register { register, comparison, value }
            }
            _ => Condition::Expression(expression.unwrap_or_default()),
        }
    }
}

impl Batch {
    pub fn survey(&self, assumptions: &[String]) -> Survey {
        let mut survey = Survey::default();
        survey.time_each = self.function_timeout.unwrap_or(survey.time_each);
        survey.assumptions = assumptions.into();
        survey
    }
}

impl Toolchain {
    pub fn build(&self) -> Build {
        let mut build = Build::default();
        (build.compiler, build.flags) = (self.compiler, self.flags.clone());
        build
    }
}
