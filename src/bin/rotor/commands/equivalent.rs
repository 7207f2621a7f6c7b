use std::path::PathBuf;

use anyhow::{Result, ensure};
use rotor::{Program, Question};

use crate::flags::{Asking, Batch, Globals};
use crate::output::{EXIT_STATUS, Rows, Status};
use crate::session::{ask_about_function, compare, print_rows};

/// Prove that two functions end alike from every call, or all that two files share
#[derive(clap::Args)]
#[command(after_help = EXIT_STATUS)]
pub struct Equivalent {
    /// A RISC-V executable, shared library or object file
    elf: PathBuf,
    /// The file with the second function; it may be the same
    other_elf: PathBuf,
    /// The function that is called, by name or by address [default: each that both files have]
    #[arg(long, value_name = "F", display_order = 0, conflicts_with = "function_timeout")]
    function: Option<String>,
    /// The second function [default: the same name]
    #[arg(long, value_name = "G", requires = "function", display_order = 1)]
    function_b: Option<String>,
    /// Compare this register only, and not the result and memory
    #[arg(long, value_name = "R", requires = "function", display_order = 1)]
    output_register: Option<String>,
    #[command(flatten)]
    globals: Globals,
    #[command(flatten)]
    asking: Asking,
    #[command(flatten)]
    batch: Batch,
}

impl Equivalent {
    pub fn run(self) -> Result<Status> {
        let Some(function) = self.function else { return self.compare_files() };
        let files = vec![self.elf, self.other_elf];
        ask_about_function(files, &self.globals, &self.asking, move |programs| {
            let other = self.function_b.as_ref().unwrap_or(&function);
            Question::equivalent(&function, &programs[1], other, self.output_register.as_deref())
        })
    }

    fn compare_files(self) -> Result<Status> {
        let (asking, search) = (&self.asking, &self.asking.search);
        ensure!(
            asking.counterexample_files().next().is_none() && search.certificate.is_none(),
            "evidence is about one function; give --function"
        );
        let mut survey = self.batch.survey(&asking.assume);
        (survey.initial_data, survey.layer) = (self.globals.initial_data, asking.layer);
        let (table, monitor) = compare(search.options(), move |options, monitor| {
            let (first, second) = (Program::read(self.elf)?, Program::read(self.other_elf)?);
            survey.compare(&first, &second, options, monitor)
        })?;
        print_rows(&Rows::new(&table), &search.common.reporting, &monitor)
    }
}
