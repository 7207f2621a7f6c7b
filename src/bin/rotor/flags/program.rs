//! The flags of questions about a whole program.

use std::ffi::OsString;

use clap::Args;
use rotor::{Build, Check, Compiler, Inspection};

use super::parse::one_of;

const BYTES_PER_KIB: u64 = 1024;

#[derive(Args)]
pub struct Environment {
    /// How many elements each pointer parameter of that function points to
    #[arg(long, value_name = "N", default_value_t = 1, requires = "function", display_order = 1)]
    elements: u64,
    /// Give standard input exactly N bytes [default: any number]
    #[arg(long, value_name = "N", display_order = 1)]
    stdin: Option<u64>,
    /// Give LLVMFuzzerTestOneInput up to N bytes; --stdin gives it exactly so many
    #[arg(
        long,
        value_name = "N",
        default_value_t = 4096,
        conflicts_with = "stdin",
        display_order = 1
    )]
    max_len: u64,
    /// Run only these checks [default: all but memory-leak and uninitialised-use]
    #[arg(long, value_name = "CHECK", value_delimiter = ',', display_order = 2)]
    #[arg(value_parser = one_of(Check::ALL, Check::name))]
    check: Vec<Check>,
    /// Run these checks as well
    #[arg(long, value_name = "CHECK", value_delimiter = ',', display_order = 2)]
    #[arg(value_parser = one_of(Check::ALL, Check::name), hide_possible_values = true)]
    also_check: Vec<Check>,
    /// Switch these checks off
    #[arg(long, value_name = "CHECK", value_delimiter = ',', display_order = 2)]
    #[arg(value_parser = one_of(Check::ALL, Check::name), hide_possible_values = true)]
    no_check: Vec<Check>,
    /// Let any call of malloc give a null pointer
    #[arg(long, display_order = 2)]
    malloc_may_fail: bool,
    /// Let a volatile variable change only when the program writes it, as without DMA
    #[arg(long, display_order = 2)]
    volatile_is_memory: bool,
    /// The size of the stack
    #[arg(long, value_name = "KIB", default_value_t = 1024, display_order = 2)]
    stack_size: u64,
}

#[derive(Args)]
pub struct Compiling {
    /// Look for headers here too
    #[arg(short = 'I', value_name = "FOLDER", help_heading = "Compiling")]
    include: Vec<OsString>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]", help_heading = "Compiling")]
    define: Vec<OsString>,
    /// The level of optimisation [default: 0]
    #[arg(short = 'O', value_name = "LEVEL", help_heading = "Compiling")]
    #[arg(value_parser = ["0", "1", "2", "3", "s", "g"], overrides_with = "optimise")]
    optimise: Option<String>,
    /// The compiler for C and C++; auto is clang
    #[arg(long, default_value = Compiler::default().name(), help_heading = "Compiling")]
    #[arg(value_parser = one_of(Compiler::ALL, Compiler::name))]
    compiler: Compiler,
    /// More flags for it, such as -march=rv32imac -mabi=ilp32 or -fsigned-char
    #[arg(last = true, help_heading = "Compiling")]
    flags: Vec<OsString>,
}

impl Compiling {
    pub fn build(&self, checks: &[Check]) -> Build {
        let mut build = Build::default();
        for (flag, values) in [("-I", &self.include), ("-D", &self.define)] {
            build.flags.extend(values.iter().flat_map(|value| [flag.into(), value.clone()]));
        }
        build.flags.extend(self.optimise.iter().map(|level| format!("-O{level}").into()));
        build.flags.extend(self.flags.iter().cloned());
        // An optimiser may compute with an unset value, or drop a pointer, where the source does not.
        build.flags.extend(checks.iter().any(|check| !check.is_default()).then(|| "-O0".into()));
        build.compiler = self.compiler;
        build
    }
}

impl Environment {
    pub fn inspection(&self, assumptions: &[String]) -> Inspection {
        let mut inspection = Inspection::default();
        inspection.assumptions = assumptions.into();
        let scenario = &mut inspection.scenario;
        if !self.check.is_empty() {
            scenario.checks = self.check.clone();
        }
        scenario.checks.extend(&self.also_check);
        scenario.checks.retain(|check| !self.no_check.contains(check));
        scenario.stdin = self.stdin;
        scenario.max_length = self.max_len;
        scenario.elements = self.elements;
        scenario.stack_size = self.stack_size.saturating_mul(BYTES_PER_KIB);
        scenario.malloc_may_fail = self.malloc_may_fail;
        scenario.volatile_is_memory = self.volatile_is_memory;
        inspection
    }
}
