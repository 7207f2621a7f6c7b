//! The check of one property, which can be paused and resumed.

use std::sync::Arc;

use btor2::{Model, Property};
use runtime::{Monitor, Stop, Task, Work};

use super::liveness::Liveness;
use super::pipeline;
use crate::ARRAY_INDICES;
use crate::context::{Context, Portfolio};
use crate::options::Options;
use crate::verdict::{InternalError, Outcome};

/// The portfolio on one model. It runs only while it is resumed, and ends when it is dropped.
pub struct Check {
    portfolio: Portfolio<Outcome>,
    liveness: Option<Liveness>,
    has_array_indices: bool,
}

/// Decides whether the model reaches a bad state.
pub fn check(
    model: &Arc<Model>,
    options: &Options,
    monitor: &Monitor,
) -> Result<Outcome, InternalError> {
    Ok(Check::new(model, options.clone(), &Context::new(options, monitor)).finish()?)
}

impl Check {
    /// Whether the `bad` line of the options is reached, or else any. It runs on the time of `parent`.
    pub fn new(model: &Arc<Model>, options: Options, parent: &Task) -> Self {
        let portfolio = Portfolio::new(parent, options);
        let has_array_indices = model.terms.has_array_indices();
        if !has_array_indices {
            pipeline::start(Arc::clone(model), portfolio.spawner());
        }
        Self { portfolio, liveness: None, has_array_indices }
    }

    /// Whether `property` fails. For justice, the trace is a lasso that ends within the bound.
    pub fn of(property: Property, model: &Arc<Model>, options: Options, parent: &Task) -> Self {
        match property {
            Property::Bad(bad) => Self::new(model, Options { bad: Some(bad), ..options }, parent),
            Property::Justice(_) if model.terms.has_array_indices() => {
                Self::new(model, options, parent)
            }
            Property::Justice(justice) => {
                let (liveness, portfolio) = Liveness::start(model, justice, options, parent);
                Self { portfolio, liveness: Some(liveness), has_array_indices: false }
            }
        }
    }

    /// Goes on for so many ticks more, summed over the cores. `None` means that it is paused.
    ///
    /// It fails only if the parent has to stop, or with [`Stop::Internal`].
    pub fn resume(&mut self, ticks: u64) -> Work<Option<Outcome>> {
        if self.has_array_indices {
            return self.portfolio.unknown(Stop::Declined(ARRAY_INDICES.into())).map(Some);
        }
        match (self.portfolio.decide(ticks)?, &self.liveness) {
            (Some(outcome), Some(liveness)) => {
                liveness.translate(outcome, self.portfolio.context()).map(Some)
            }
            (outcome, _) => Ok(outcome),
        }
    }

    /// Goes on until there is an outcome.
    pub fn finish(mut self) -> Work<Outcome> {
        self.resume(u64::MAX)?.ok_or(Stop::Cancelled)
    }

    /// The number of steps, from step 0, at which no bad state is reached.
    pub fn safe_depth(&self) -> usize {
        self.portfolio.context().safe_depth()
    }
}
