//! Starts engines on one form of the model, and takes their findings back to a verdict.
//!
//! An engine that starts again, on a smaller form, takes the place of its earlier run.

use btor2::Terms;
use runtime::{Profile, Work};

use super::checker::Checker;
use crate::context::{Context, Spawner};
use crate::preprocess::Reconstruction;
use crate::system::Finding;
use crate::verdict::Outcome;

/// The model after some passes. `M` is what its engines take: a system, or a netlist.
pub struct Stage<'a, M> {
    pub spawner: &'a Spawner<Outcome>,
    pub checker: &'a Checker,
    pub reconstruction: &'a Reconstruction,
    /// The arena in which the reconstruction was noted.
    pub terms: &'a Terms,
    pub model: &'a M,
}

impl<M: Clone + Send + 'static> Stage<'_, M> {
    /// Starts an engine whose finding decides the question.
    pub fn decides(
        &self,
        profile: Profile,
        engine: impl FnOnce(M, &Context) -> Work<Finding> + Send + 'static,
    ) {
        self.spawn(profile, engine, |checker, finding, context| {
            checker.check(finding, context).map(Some)
        });
    }

    /// Starts an engine whose trace is only a guess.
    pub fn guesses(
        &self,
        profile: Profile,
        engine: impl FnOnce(M, &Context) -> Work<Finding> + Send + 'static,
    ) {
        self.spawn(profile, engine, |checker, finding, context| match finding {
            Finding::Trace(trace) => Ok(checker.replay(trace, context).ok()),
            _ => Ok(None),
        });
    }

    /// Starts an engine that gives no answer, and only publishes lemmas.
    pub fn helps(&self, profile: Profile, engine: fn(M, &Context) -> Work<()>) {
        self.start(profile, move |model, context| engine(model, context).map(|()| None));
    }

    fn spawn(
        &self,
        profile: Profile,
        engine: impl FnOnce(M, &Context) -> Work<Finding> + Send + 'static,
        conclude: fn(&Checker, Finding, &Context) -> Work<Option<Outcome>>,
    ) {
        let (checker, reconstruction) = (self.checker.clone(), self.reconstruction.clone());
        let terms = self.terms.clone();
        self.start(profile, move |model, context| {
            conclude(&checker, reconstruction.map_back(&terms, engine(model, context)?), context)
        });
    }

    fn start(
        &self,
        profile: Profile,
        work: impl FnOnce(M, &Context) -> Work<Option<Outcome>> + Send + 'static,
    ) {
        let model = self.model.clone();
        self.spawner.cancel(profile.name);
        self.spawner.spawn(profile, move |context| work(model, context));
    }
}
