//! What a question about two functions tries before all else: calls, and then a proof in lockstep.

use std::time::{Duration, Instant};

use engine::{Monitor, Options};
use fastrand::Rng;

use super::replay::Replay;
use super::settle::{Inquiry, Settled};
use super::strategy::Conclusion;
use super::{Outcome, Verdict};
use crate::layers::pinned;
use crate::lockstep::{self, Attempt, Rehearsal, Theorem};
use crate::question::{Layer, Question, Separation};
use crate::setting::Setting;
use crate::solver::{Answer, Halt, Proof, Solver};
use crate::words::Words;

const BACKEND: &str = "lockstep";

/// How long a proof may take without a deadline, before the search for a difference has its turn.
const PATIENCE: Duration = Duration::from_secs(60);
/// The share of the time until a deadline that it may take.
const DEADLINE_SHARE: f64 = 0.75;

impl Question<'_> {
    /// A proof of a comparison that may assume a `separation`, if one is found.
    pub(crate) fn prove_apart(
        &self,
        separation: Separation,
        options: &Options,
        monitor: &Monitor,
    ) -> Option<Outcome> {
        let setting = Setting { separation, ..Setting::new(self).ok()? };
        let rehearsal = Rehearsal::new(&setting, &mut Rng::with_seed(options.seed));
        let attempt = lockstep::prove(&setting, &rehearsal, Solver::new(options, monitor));
        let Ok(Attempt::Proved(Theorem { model, invariant, premises, is_vacuous: false })) =
            attempt
        else {
            return None;
        };
        Some(Outcome {
            verdict: Verdict::Safe { vacuous: false, invariant, certificate: None },
            model: Some(model),
            backend: BACKEND,
            assumptions: [setting.stated_assumptions(self), premises].concat(),
            warnings: setting.warnings,
        })
    }
}

/// `None` if the question is left to the unrollings.
pub fn head_start(
    inquiry: &mut Inquiry,
    solver: Solver,
    layer: Layer,
) -> Result<Option<Conclusion>, Halt> {
    let setting = inquiry.setting;
    let is_due = setting.is_comparison()
        && inquiry.bound.is_none()
        && matches!(layer, Layer::Blocks | Layer::ValueSets)
        && (setting.sides[0].is_source || lockstep::may_help(setting));
    if !is_due {
        return Ok(None);
    }
    let rehearsal = Rehearsal::new(setting, &mut Rng::with_seed(solver.seed()));
    if let Some((witness, steps)) = &rehearsal.difference
        && let Some(step) = Replay::new(&Words::default(), setting, witness, *steps).goal()
        && let Settled::Found(found) =
            inquiry.settle(&pinned(setting, witness, step), solver, None, true)?
    {
        return Ok(Some(Conclusion::Found(found)));
    }
    let left = solver.deadline().map(|end| end.saturating_duration_since(Instant::now()));
    let slice = left.map_or(PATIENCE, |left| left.mul_f64(DEADLINE_SHARE));
    let theorem = match lockstep::prove(setting, &rehearsal, solver.for_slice(slice))? {
        Attempt::Proved(theorem) => theorem,
        Attempt::Open(doubt) => {
            inquiry.doubt = doubt;
            return Ok(None);
        }
    };
    let mut proof = Proof { vacuous: theorem.is_vacuous, certificate: None };
    if solver.wants_certificate()
        && let Answer::Safe(certified) = solver.decide_stateless(&theorem.model)?.answer
    {
        proof.certificate = certified.certificate;
    }
    (inquiry.model, inquiry.backend) = (Some(theorem.model), BACKEND);
    inquiry.premises = theorem.premises;
    Ok(Some(Conclusion::Clear(proof, theorem.invariant)))
}
