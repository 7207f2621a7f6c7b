use anyhow::Result;
use clap::ArgGroup;
use rotor::Question;

use crate::flags::{Call, RegisterTest};
use crate::output::{EXIT_STATUS, Status};
use crate::session::ask_about_call;

/// Find a call after which a condition holds
#[derive(clap::Args)]
#[command(after_help = EXIT_STATUS)]
#[command(group(ArgGroup::new("goal").required(true).args(["such_that", "register"])))]
pub struct FindInput {
    #[command(flatten)]
    call: Call,
    /// A C expression about the return, over parameters, globals, registers and `result`
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true, display_order = 1)]
    such_that: Option<String>,
    #[command(flatten)]
    register: RegisterTest,
}

impl FindInput {
    pub fn run(self) -> Result<Status> {
        let condition = self.register.or_expression(self.such_that);
        ask_about_call(&self.call, Question::find_input(&self.call.function, condition))
    }
}
