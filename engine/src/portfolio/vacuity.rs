//! Decides whether the constraints leave any execution that goes on for ever.
//!
//! If they do not, a proof says nothing of the steps after the end. A lasso shows that one goes on.
//! Without a lasso, an unrolling looks for the step that no execution completes.

use std::sync::Arc;
use std::time::Duration;

use btor2::{Justice, Model, Property, Term};
use runtime::{Monitor, Stop, Work, ticks_in};

use super::check::Check;
use crate::context::{Context, Portfolio};
use crate::options::Options;
use crate::solver::Workload;
use crate::system::{Start, System, Unrolling};
use crate::verdict::{InternalError, Outcome, Verdict};

/// How far executions get.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Progress {
    /// One never ends, or outlasts the bound.
    Endless,
    /// None satisfies the constraints at this step.
    EndsAt {
        /// The first such step.
        step: usize,
        /// The positions of constraints that suffice for that, and of which none can be spared.
        constraints: Vec<usize>,
    },
    /// Each ends or stalls, at a step that is not known.
    Ends,
    /// One has this many steps, and nothing is known of later ones.
    AtLeast(usize),
}

/// An execution stalls unless each of `recurring` holds again and again. Each of the two searches
/// gets the time `patience`. Of the options, only the bound and the limits count.
pub fn check_progress(
    model: &Model,
    recurring: &[Term],
    patience: Duration,
    options: &Options,
    monitor: &Monitor,
) -> Result<Progress, InternalError> {
    if model.constraints.is_empty() && recurring.is_empty() {
        return Ok(Progress::Endless);
    }
    let root = Context::new(options, monitor);
    let plain = Options { jobs: options.jobs, seed: options.seed, ..Options::default() };
    let (model, ticks) = (Arc::new(cone_of_constraints(model, recurring)), ticks_in(patience));
    let lasso = || {
        let mut check = Check::of(Property::Justice(0), &model, plain.clone(), &root);
        check.resume(ticks.saturating_mul(options.job_count() as u64))
    };
    let has_no_lasso = match options.bound.is_none().then(lasso).transpose()?.flatten() {
        Some(Outcome { verdict: Verdict::Reachable { .. }, .. }) => return Ok(Progress::Endless),
        outcome => outcome.is_some_and(|it| it.verdict.is_safe()),
    };

    let (system, steps) = (System::whole(&model, None), options.max_steps());
    let copy = system.clone();
    let search = move |context: &_| find_dead_end(copy, steps, context);
    let mut search = Portfolio::single("vacuity", &root, plain.clone(), search);
    let (dead_end, reached) = (search.resume(ticks), search.context().safe_depth());
    Ok(match dead_end {
        Ok(Some(None)) => Progress::Endless,
        Ok(Some(Some(dead))) => {
            let explain = move |context: &_| blame(system, reached, dead, context);
            Portfolio::single("vacuity", &root, plain, explain).finish().unwrap_or(Progress::Ends)
        }
        Err(stop @ Stop::Internal(_)) => return Err(stop.into()),
        _ if has_no_lasso => Progress::Ends,
        _ => Progress::AtLeast(reached),
    })
}

/// Its one property is violated by any execution that goes on.
fn cone_of_constraints(model: &Model, recurring: &[Term]) -> Model {
    let Model { terms, inputs, states, constraints, .. } = model.clone();
    let conditions = recurring.iter().copied().chain([Term::TRUE]).collect();
    let justice = vec![Justice { conditions, name: None }];
    let mut cone = Model { terms, inputs, states, constraints, justice, ..Model::default() };
    let mut system = System::whole(&cone, None);
    system.constraints.extend(recurring);
    let kept = system.cone();
    cone.states.retain(|state| kept.binary_search(&state.signal.term).is_ok());
    cone
}

/// A step that no execution completes, among so many. The safe depth counts those that one does.
fn find_dead_end(system: System, steps: usize, context: &Context) -> Work<Option<usize>> {
    let mut unrolling = Unrolling::new(system, Start::Reset, Workload::FewHard, context);
    for step in 0..steps {
        let allowed = unrolling.propagate_constraints(step)?;
        unrolling.assert(allowed)?;
        if allowed == Term::FALSE || (step + 1).is_power_of_two() || step + 1 == steps {
            if !unrolling.check(&[allowed])? {
                return Ok(Some(step));
            }
            context.raise_safe_depth(step + 1);
        }
    }
    Ok(None)
}

/// The first step that no execution completes lies from `first` to `last`.
fn blame(system: System, mut first: usize, mut last: usize, context: &Context) -> Work<Progress> {
    let constraints = system.constraints.clone();
    let mut unrolling = Unrolling::new(system, Start::Reset, Workload::FewHard, context);
    // For each step, whether each constraint has held so far.
    let mut held: Vec<Vec<Term>> = Vec::new();
    for step in 0..=last {
        let mut now = unrolling.all_at(&constraints, step)?;
        for (now, &before) in now.iter_mut().zip(held.last().into_iter().flatten()) {
            *now = unrolling.terms().and(*now, before);
        }
        held.push(now);
    }
    while first < last {
        let middle = first.midpoint(last);
        if unrolling.check(&held[middle])? { first = middle + 1 } else { last = middle }
    }
    let mut needed = Vec::from_iter(0..constraints.len());
    for spared in (0..constraints.len()).rev() {
        let others = needed.iter().filter(|&&it| it != spared).map(|&it| held[last][it]);
        if !unrolling.check(&Vec::from_iter(others))? {
            needed.retain(|&it| it != spared);
        }
    }
    Ok(Progress::EndsAt { step: last, constraints: needed })
}
