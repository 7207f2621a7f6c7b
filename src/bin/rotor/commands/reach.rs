use anyhow::Result;
use rotor::Question;

use crate::flags::Call;
use crate::output::{EXIT_STATUS, Status};
use crate::session::ask_about_call;

/// Decide whether a call of a function can come to a place
#[derive(clap::Args)]
#[command(after_help = EXIT_STATUS)]
pub struct Reach {
    #[command(flatten)]
    call: Call,
    /// The place
    #[arg(long, value_name = "ADDRESS|FILE:LINE|SYMBOL", display_order = 1)]
    target: String,
}

impl Reach {
    pub fn run(self) -> Result<Status> {
        ask_about_call(&self.call, Question::reach(&self.call.function, &self.target))
    }
}
