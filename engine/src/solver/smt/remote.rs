//! Bitwuzla or Z3 in a worker. Where it declines a check, the built-in solver takes over for good.

use btor2::{Term, Terms, Value};
use runtime::{Counter, Work};

use super::{Solver, Workload, builtin};
use crate::context::Context;
use crate::options::Backend;
use crate::solver::worker::Worker;
use crate::solver::worker::protocol::{Reply, Request};

pub struct Remote {
    backend: Backend,
    workload: Workload,
    context: Context,
    facts: Vec<Term>,
    /// How many of the facts the worker has.
    sent: usize,
    stage: Stage,
}

enum Stage {
    /// Many solvers are never asked anything, so the worker starts at the first check.
    Idle,
    Working(Box<Worker>),
    Replaced(Box<dyn Solver>),
}

impl Remote {
    pub fn new(backend: Backend, workload: Workload, context: &Context) -> Self {
        let context = context.clone();
        Self { backend, workload, context, facts: Vec::new(), sent: 0, stage: Stage::Idle }
    }

    fn replace(&mut self, terms: &mut Terms, cause: &str) -> Work<()> {
        let name = self.backend.name();
        self.context.warn(format!("{name} {cause}, so the built-in solver took over"));
        self.stage = Stage::Replaced(builtin(&self.context, self.workload));
        std::mem::take(&mut self.facts).into_iter().try_for_each(|fact| self.assert(terms, fact))
    }
}

impl Solver for Remote {
    fn assert(&mut self, terms: &mut Terms, fact: Term) -> Work<()> {
        match &mut self.stage {
            Stage::Replaced(solver) => return solver.assert(terms, fact),
            Stage::Idle | Stage::Working(_) => self.facts.push(fact),
        }
        Ok(())
    }

    fn check(&mut self, terms: &mut Terms, assumptions: &[Term]) -> Work<bool> {
        loop {
            match &mut self.stage {
                Stage::Idle => {
                    self.stage = Stage::Working(
                        Worker::start(self.backend, self.workload, &self.context)?.into(),
                    );
                }
                Stage::Working(worker) => {
                    self.context.budget.count(Counter::Queries, 1);
                    let sent = std::mem::replace(&mut self.sent, self.facts.len());
                    let facts = worker.shared.share_all(terms, &self.facts[sent..]);
                    let assumptions = worker.shared.share_all(terms, assumptions);
                    match worker.ask(Request::Check { facts, assumptions })?.body {
                        Reply::Satisfiable(answer) => return Ok(answer),
                        Reply::Declined(cause) => self.replace(terms, &cause)?,
                        other => return Err(worker.refusal(other)),
                    }
                }
                Stage::Replaced(solver) => return solver.check(terms, assumptions),
            }
        }
    }

    fn values(&mut self, terms: &Terms, wanted: &[Term]) -> Work<Vec<Value>> {
        let worker = match &mut self.stage {
            Stage::Idle => unreachable!("values follow a check"),
            Stage::Working(worker) => worker,
            Stage::Replaced(solver) => return solver.values(terms, wanted),
        };
        let wanted = worker.shared.share_all(terms, wanted);
        match worker.ask(Request::Values(wanted))?.body {
            Reply::Values(values) => Ok(values.into_iter().map(Value::from).collect()),
            other => Err(worker.refusal(other)),
        }
    }

    fn core(&mut self, terms: &Terms, assumptions: &[Term]) -> Work<Vec<Term>> {
        let worker = match &mut self.stage {
            Stage::Idle => unreachable!("a core follows a check"),
            Stage::Working(worker) => worker,
            Stage::Replaced(solver) => return solver.core(terms, assumptions),
        };
        let asked = worker.shared.share_all(terms, assumptions);
        match worker.ask(Request::Core(asked))?.body {
            Reply::Core(needed) => {
                let marked = assumptions.iter().zip(needed);
                Ok(marked.filter_map(|(&term, is_needed)| is_needed.then_some(term)).collect())
            }
            other => Err(worker.refusal(other)),
        }
    }
}
