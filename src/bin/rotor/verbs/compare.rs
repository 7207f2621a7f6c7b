//! The flags of the commands that compare functions.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use clap::Args;
use rotor::{Build, Compiler, Question, Refinement, Survey};

use super::Asking;
use crate::arguments::{Common, one_of, seconds};
use crate::ask;
use crate::status::Status;

#[derive(Args)]
pub struct Equivalent {
    /// A RISC-V executable, shared library or object file
    pub elf: PathBuf,
    /// The file with the second function; it may be the same
    pub other_elf: PathBuf,
    /// The function that is called, by name or by address [default: each that both files have]
    #[arg(long, value_name = "F", display_order = 0, conflicts_with = "function_timeout")]
    function: Option<String>,
    /// The second function [default: the same name]
    #[arg(long, value_name = "G", requires = "function", display_order = 1)]
    function_b: Option<String>,
    /// Compare this register only, and not the result and memory
    #[arg(long, value_name = "R", requires = "function", display_order = 1)]
    output_register: Option<String>,
    /// Let globals start with their load-time values, and not with any
    #[arg(long, display_order = 3)]
    initial_data: bool,
    #[command(flatten)]
    pub asking: Asking,
    #[command(flatten)]
    patience: Patience,
}

#[derive(Args)]
pub struct Refine {
    /// A C or C++ file with both functions
    pub file: PathBuf,
    /// The original function
    #[arg(long, value_name = "F", default_value = "src", display_order = 0)]
    function: String,
    /// The function that is to stand for it
    #[arg(long, value_name = "G", default_value = "tgt", display_order = 1)]
    function_b: String,
    /// Let globals start with their load-time values, and not with any
    #[arg(long, display_order = 3)]
    initial_data: bool,
    #[command(flatten)]
    pub asking: Asking,
    #[command(flatten)]
    toolchain: Toolchain,
}

#[derive(Args)]
pub struct Validate {
    /// A C or C++ file
    pub file: PathBuf,
    /// Look at this function only; repeatable
    #[arg(long, value_name = "F", display_order = 0)]
    function: Vec<String>,
    /// A C expression that holds at the entry of each function that knows its names; repeatable
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true, display_order = 1)]
    assume: Vec<String>,
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    patience: Patience,
    #[command(flatten)]
    pub toolchain: Toolchain,
}

#[derive(Args)]
struct Patience {
    /// Give up on one of many functions after this much wall time [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = "Limits")]
    function_timeout: Option<Duration>,
}

#[derive(Args)]
pub struct Toolchain {
    /// The compiler
    #[arg(long, default_value = Compiler::default().name(), display_order = 2)]
    #[arg(value_parser = one_of(Compiler::ALL, Compiler::name))]
    compiler: Compiler,
    /// Its flags, such as -O3, -march=rv32imac -mabi=ilp32 or -Iinclude
    #[arg(last = true)]
    flags: Vec<OsString>,
}

impl Equivalent {
    pub fn run(&self, start: Instant) -> Result<Status> {
        let Some(function) = &self.function else { return ask::table::compare(self, start) };
        let other = self.function_b.as_ref().unwrap_or(function);
        let register = self.output_register.as_deref();
        let files = [&self.elf, &self.other_elf];
        ask::run(&self.asking, self.initial_data, &files, start, |programs| {
            Question::equivalent(function, &programs[1], other, register)
        })
    }

    pub fn survey(&self) -> Survey {
        let mut survey = self.patience.survey(&self.asking.assume);
        (survey.initial_data, survey.layer) = (self.initial_data, self.asking.layer);
        survey
    }
}

impl Refine {
    pub fn refinement(&self) -> Refinement {
        let mut refinement = Refinement::default();
        refinement.source = self.function.clone();
        refinement.target = self.function_b.clone();
        refinement.build = self.toolchain.build();
        refinement.assumptions = self.asking.assume.clone();
        refinement.initial_data = self.initial_data;
        refinement.layer = self.asking.layer;
        refinement
    }
}

impl Validate {
    pub fn survey(&self) -> Survey {
        let mut survey = self.patience.survey(&self.assume);
        survey.functions = self.function.clone();
        survey
    }
}

impl Patience {
    fn survey(&self, assumptions: &[String]) -> Survey {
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
