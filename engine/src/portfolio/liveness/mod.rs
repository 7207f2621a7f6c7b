//! Decides justice: is there an endless execution in which some conditions hold again and again?
//!
//! The engines of `on_gates` answer that directly. Beside them, those for safety work on a model that
//! detects loops. It takes arrays and bounds too, but its proofs have no certificate.

mod loop_detection;
mod on_gates;

use std::sync::Arc;

use btor2::{Model, Trace};
use runtime::{Profile, Stop, Task, Work, tunable};

use super::checker::Checker;
use super::pipeline;
use crate::context::{Context, Portfolio};
use crate::engines::bmc::{Tactic, bmc};
use crate::options::{Engine, Options};
use crate::system::System;
use crate::verdict::{Outcome, Verdict};

tunable! {
    /// The share of the time for BMC on the detector of loops, besides that in its portfolio.
    BMC: "weight.bmc.lassos" = 60, 0..=1000;
    /// The ticks for finding a proof with a certificate, once there is one without.
    CERTIFYING_TICKS: "liveness.certifying-ticks" = 1_000_000_000, 0..=u64::MAX;
}

const NO_CERTIFICATE: &str = "the proof has no certificate: it shows no rank that fair steps lower";
const OPEN_LOOP: &str = "some states that the property cannot see do not repeat in the loop, so \
                         other tools may refuse the witness";

/// A `justice` line, and the engines on it.
pub struct Liveness {
    model: Arc<Model>,
    justice: usize,
    options: Options,
}

impl Liveness {
    pub fn start(
        model: &Arc<Model>,
        justice: usize,
        options: Options,
        parent: &Task,
    ) -> (Self, Portfolio<Outcome>) {
        // The shortest lasso is the shortest in every state, as the formats define it.
        let memory =
            if options.bound.is_some() { model.memory() } else { model.memory_of(justice) };
        let detector = Arc::new(loop_detection::detector(model, justice, &memory));
        let options = Options { bad: None, show_invariant: false, ..options };
        let bound = options.bound.map(|bound| bound.saturating_add(1));
        let portfolio =
            Portfolio::new(parent, Options { bound, certificate: false, ..options.clone() });
        let liveness = Self { model: Arc::clone(model), justice, options };

        pipeline::start(Arc::clone(&detector), portfolio.spawner());
        if liveness.options.engine == Engine::Auto {
            let profile = Profile::new("bmc.lassos", BMC.get()).unbounded();
            portfolio.spawner().spawn(profile, move |context| {
                let system = System::simplified(&detector, None, &context.budget)?;
                let checker = Checker { model: detector, system: Arc::new(system.clone()) };
                checker.check(bmc(system, Tactic::Balanced, context)?, context).map(Some)
            });
        }
        liveness.start_on_gates(&portfolio);
        (liveness, portfolio)
    }

    fn start_on_gates(&self, portfolio: &Portfolio<Outcome>) {
        let Options { engine, solver, bound, .. } = self.options;
        if matches!(engine, Engine::Auto | Engine::Ic3 | Engine::Bvdd)
            && solver.is_none()
            && bound.is_none()
        {
            let spawner = portfolio.spawner().asking(self.options.clone());
            on_gates::start(Arc::clone(&self.model), self.justice, spawner);
        }
    }

    /// An engine's outcome as one about the `justice` line. Its trace goes one step beyond the lasso.
    pub fn translate(&self, mut outcome: Outcome, parent: &Context) -> Work<Outcome> {
        match &mut outcome.verdict {
            Verdict::Reachable { property, trace } => {
                trace.steps.pop();
                keep_own_variables(&self.model, trace);
                let start =
                    btor2::replay_lasso(&self.model, self.justice, trace).map_err(|error| {
                        Stop::Internal(format!("a lasso failed its replay: {error}"))
                    })?;
                match btor2::close_loop(
                    &self.model,
                    self.justice,
                    trace.clone(),
                    start,
                    &self.model.memory(),
                    |terms| parent.budget.spend(terms).is_ok(),
                ) {
                    Some(closed) => *trace = closed,
                    None => outcome.warnings.push(OPEN_LOOP.into()),
                }
                *property = self.justice;
            }
            Verdict::Unknown { cleared, .. } => *cleared = cleared.and_then(|it| it.checked_sub(1)),
            Verdict::Proved { certificate: None, .. } if self.options.certificate => {
                if let Some(certified) = self.prove_again(parent)? {
                    return Ok(certified);
                }
                outcome.warnings.push(NO_CERTIFICATE.into());
            }
            Verdict::Proved { .. } | Verdict::Unreachable { .. } => {}
        }
        Ok(outcome)
    }

    /// A proof with a certificate, if the engines that can give one find it soon.
    fn prove_again(&self, parent: &Context) -> Work<Option<Outcome>> {
        let mut portfolio = Portfolio::new(parent, self.options.clone());
        self.start_on_gates(&portfolio);
        Ok(portfolio.decide(CERTIFYING_TICKS.get())?.filter(|outcome| {
            matches!(outcome.verdict, Verdict::Proved { certificate: Some(_), .. })
        }))
    }
}

fn keep_own_variables(model: &Model, trace: &mut Trace) {
    for values in &mut trace.steps {
        values.retain(|variable, _| variable.index() < model.terms.count());
    }
}
