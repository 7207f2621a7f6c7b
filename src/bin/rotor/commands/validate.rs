use std::path::PathBuf;

use anyhow::Result;

use crate::flags::{Batch, Common, Toolchain};
use crate::output::{EXIT_STATUS, Status};
use crate::session::tabulate;

/// Prove that a compiler's flags have preserved each function of a C file
#[derive(clap::Args)]
#[command(after_help = EXIT_STATUS)]
pub struct Validate {
    /// A C or C++ file
    file: PathBuf,
    /// Look at this function only; repeatable
    #[arg(long, value_name = "F", display_order = 0)]
    function: Vec<String>,
    /// A C expression that holds at the entry of each function that knows its names; repeatable
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true, display_order = 1)]
    assume: Vec<String>,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    batch: Batch,
    #[command(flatten)]
    toolchain: Toolchain,
}

impl Validate {
    pub fn run(self) -> Result<Status> {
        let mut survey = self.batch.survey(&self.assume);
        survey.functions = self.function;
        tabulate(self.common.options(), &self.common.reporting, move |options, monitor| {
            survey.validate(self.file, &self.toolchain.build(), options, monitor)
        })
    }
}
