//! Z3 by way of SMT-LIB, for theories that terms do not have.

use runtime::Work;

use super::Worker;
use super::protocol::{Reply, Request};
use crate::context::Context;
use crate::options::Backend;
use crate::solver::Workload;

/// A Z3 that remembers the commands that it has run.
pub struct Script(Worker);

impl Script {
    /// A new one, which works on the time of the context.
    pub fn start(context: &Context) -> Work<Self> {
        Worker::start(Backend::Z3, Workload::FewHard, context).map(Self)
    }

    /// What the `commands` print. An error in any of them is a failure.
    pub fn run(&mut self, commands: &str) -> Work<String> {
        match self.0.ask(Request::Script(commands.into()))?.body {
            Reply::Printed(text) => Ok(text),
            other => Err(self.0.refusal(other)),
        }
    }
}
