use anyhow::Result;
use clap::ArgGroup;
use rotor::{Condition, Question};

use crate::flags::{Call, RegisterTest};
use crate::output::{EXIT_STATUS, Status};
use crate::session::ask_about_call;

/// Prove that a condition holds when a function returns, or at every step
#[derive(clap::Args)]
#[command(after_help = EXIT_STATUS)]
#[command(group(ArgGroup::new("goal").required(true).args(["ensures", "invariant", "register"])))]
pub struct Verify {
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
}

impl Verify {
    pub fn run(self) -> Result<Status> {
        let function = &self.call.function;
        let question = match self.invariant {
            Some(text) => Question::invariant(function, Condition::Expression(text)),
            None => Question::ensures(function, self.register.or_expression(self.ensures)),
        };
        ask_about_call(&self.call, question)
    }
}
