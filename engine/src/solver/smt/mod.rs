//! Incremental solving over terms.

mod arrays;
mod bits;
mod builtin;
mod remote;
#[cfg(test)]
mod tests;

use btor2::{Term, Terms, Value};
use runtime::Work;

use super::Workload;
use crate::context::Context;
use crate::options::Backend;

/// An incremental solver for core terms, which are what `Terms::build` and `Terms::substitute` give.
/// Every call must pass the same arena, which may grow in between.
pub trait Solver {
    /// Makes `fact` hold in every later check.
    fn assert(&mut self, terms: &mut Terms, fact: Term) -> Work<()>;

    /// Whether the assumptions can hold with the facts.
    fn check(&mut self, terms: &mut Terms, assumptions: &[Term]) -> Work<bool>;

    /// After a satisfiable check: the values of any terms, in one model.
    fn values(&mut self, terms: &Terms, wanted: &[Term]) -> Work<Vec<Value>>;

    /// After an unsatisfiable check: those of its `assumptions` that it needed.
    fn core(&mut self, terms: &Terms, assumptions: &[Term]) -> Work<Vec<Term>>;
}

/// An empty solver of the question's backend, which spends the context's budget.
pub fn new_solver(context: &Context, workload: Workload) -> Box<dyn Solver> {
    match context.options().solver {
        None | Some(Backend::Builtin) => builtin(context, workload),
        Some(backend) => Box::new(remote::Remote::new(backend, workload, context)),
    }
}

fn builtin(context: &Context, workload: Workload) -> Box<dyn Solver> {
    Box::new(builtin::Builtin::new(workload, context.options(), &context.budget))
}
