//! Bounded model checking: is a bad state reached at one of the next few steps? (Biere, Cimatti,
//! Clarke and Zhu, "Symbolic Model Checking without BDDs".)
//!
//! Asking about several steps at once skips the refutation of each shorter path, which is most of
//! the way to a deep bug. The stride grows while queries are cheap.

use btor2::{Term, Trace, Value};
use runtime::{Work, tunable};

use crate::context::Context;
use crate::solver::Workload;
use crate::system::{Finding, Start, System, Unrolling};

tunable! {
    /// A query that takes fewer ticks than this doubles the stride.
    CHEAP_TICKS: "bmc.cheap-ticks" = 3_000_000, 0..=u64::MAX;
    /// The stride stays below the depth divided by this, so little is unrolled in vain.
    DEPTH_PER_STRIDE: "bmc.depth-per-stride" = 3, 1..=u64::MAX;
}
/// The fewest steps that a leap takes.
const MIN_LEAP: usize = 16;

/// How a run looks for its counterexample.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tactic {
    Balanced,
    /// The solver expects a counterexample.
    Eager,
    /// So it does, and each query doubles the depth, whatever that costs.
    Leaping,
}

pub struct Bmc<'a> {
    unrolling: Unrolling,
    tactic: Tactic,
    /// The steps that are safe, and whose constraints are asserted.
    depth: usize,
    stride: usize,
    context: &'a Context,
}

/// Looks ever deeper, up to the question's bound.
pub fn bmc(system: System, tactic: Tactic, context: &Context) -> Work<Finding> {
    let trace = Bmc::with(system, tactic, context).search(context.options().max_steps())?;
    Ok(trace.map_or(Finding::SafeToBound, Finding::Trace))
}

impl<'a> Bmc<'a> {
    pub fn new(system: System, context: &'a Context) -> Self {
        Self::with(system, Tactic::Balanced, context)
    }

    fn with(system: System, tactic: Tactic, context: &'a Context) -> Self {
        let workload = match tactic {
            Tactic::Balanced => Workload::Unrolled,
            Tactic::Eager | Tactic::Leaping => Workload::Satisfiable,
        };
        let unrolling = Unrolling::new(system, Start::Reset, workload, context);
        Self { unrolling, tactic, depth: 0, stride: 1, context }
    }

    /// A counterexample of at most `steps` steps. For a bounded question it is the shortest.
    pub fn search(&mut self, steps: usize) -> Work<Option<Trace>> {
        let context = self.context;
        let (mut end, mut best) = (steps, None);
        while context.safe_depth() < end {
            self.catch_up()?;
            if self.depth >= end {
                break;
            }
            context.budget.report(self.depth);
            let started = context.budget.spent();
            let leap = (self.tactic == Tactic::Leaping).then_some(self.depth.max(MIN_LEAP));
            let window = leap.unwrap_or(self.stride).min(end - self.depth);
            match self.hit_within(window)? {
                None => context.raise_safe_depth(self.depth + window),
                Some(step) if context.options().bound.is_none() => {
                    return self.unrolling.trace(step).map(Some);
                }
                Some(step) => (end, best) = (step, Some(self.unrolling.trace(step)?)),
            }
            let is_cheap = context.budget.spent() - started < CHEAP_TICKS.get();
            let longest = 1 + self.depth / DEPTH_PER_STRIDE.count();
            self.stride = if is_cheap { 2 * self.stride } else { self.stride }.min(longest);
        }
        Ok(best)
    }

    /// Asserts what holds of every counterexample, now that so many steps are safe.
    fn catch_up(&mut self) -> Work<()> {
        let safe_depth = self.context.safe_depth();
        for step in self.depth..safe_depth {
            self.constrain(step)?;
            let bad = self.unrolling.bad(step)?;
            self.unrolling.refute(bad)?;
        }
        self.depth = safe_depth;
        Ok(())
    }

    fn constrain(&mut self, step: usize) -> Work<()> {
        let allowed = self.unrolling.propagate_constraints(step)?;
        self.unrolling.assert(allowed)
    }

    /// A step among the next `window` at which a bad state is reached.
    fn hit_within(&mut self, window: usize) -> Work<Option<usize>> {
        self.constrain(self.depth)?;
        let (mut allowed, mut hits) = (Term::TRUE, Vec::new());
        for step in self.depth..self.depth + window {
            let (here, bad) =
                (self.unrolling.propagate_constraints(step)?, self.unrolling.bad(step)?);
            allowed = self.unrolling.terms().and(allowed, here);
            hits.push(self.unrolling.terms().and(allowed, bad));
        }
        let any = self.unrolling.terms().any(hits.iter().copied());
        if !self.unrolling.check(&[any])? {
            return Ok(None);
        }
        let first = self.unrolling.values(&hits)?.iter().position(Value::is_true);
        Ok(Some(self.depth + first.expect("one of the hits holds in the model")))
    }
}
