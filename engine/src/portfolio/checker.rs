//! Turns an engine's finding into a verdict, by checking it on the model that the user gave.

use std::sync::Arc;

use btor2::{Model, Property, Term, Trace};
use runtime::{Stop, Work, tunable};

use crate::certify::{Mapping, failed_obligation, infix, with_history, witness_circuit};
use crate::context::{Context, Portfolio};
use crate::engines::bmc::Bmc;
use crate::solver::Workload;
use crate::system::{Finding, Invariant, Start, System, Uncertified, Unrolling};
use crate::verdict::{Outcome, Verdict};

tunable! {
    /// The ticks for checking a certificate, as a part of those that its proof took.
    CHECKING_PERCENT: "certificate.checking-percent" = 100, 0..=u64::MAX;
    /// The ticks that it gets in any case.
    MIN_CHECKING_TICKS: "certificate.min-checking-ticks" = 200_000_000, 0..=u64::MAX;
}

const QUANTIFIED: &str =
    "the certificate quantifies over the cells of an array, so only `rotor certify` can check it";
const UNCHECKED: &str = "the proof is checked, but its certificate takes much longer to check than \
                         the proof took to find; `rotor certify` does that";

/// The model and its simplified cone, on which every finding is checked.
#[derive(Clone)]
pub struct Checker {
    pub model: Arc<Model>,
    pub system: Arc<System>,
}

impl Checker {
    /// `finding` must be about the model's own variables.
    pub fn check(&self, finding: Finding, context: &Context) -> Work<Outcome> {
        let options = context.options();
        if let (Finding::Trace(trace), Some(bound)) = (&finding, options.bound) {
            let last = trace.steps.len() - 1;
            let steps = last.min(options.max_steps());
            if context.safe_depth() < steps
                && let Some(shorter) =
                    Bmc::new(System::clone(&self.system), context).search(steps)?
            {
                return self.replay(shorter, context);
            } else if last > bound {
                return self.check(Finding::SafeToBound, context);
            }
        }
        context.prioritise();
        match finding {
            Finding::Trace(trace) => self.replay(trace, context),
            Finding::Safe(proof) if options.bound.is_none() => self.proved(proof, context),
            Finding::Safe(_) | Finding::SafeToBound => {
                Ok(context.outcome(Verdict::Unreachable { vacuous: self.is_vacuous(context)? }))
            }
        }
    }

    /// The answer that a trace gives, or an internal error if it does not replay.
    pub fn replay(&self, mut trace: Trace, context: &Context) -> Work<Outcome> {
        let own_terms = self.model.terms.count();
        trace
            .steps
            .iter_mut()
            .for_each(|values| values.retain(|variable, _| variable.index() < own_terms));
        let failure = |cause: String| Stop::Internal(format!("a trace failed its replay: {cause}"));
        let bads =
            btor2::replay(&self.model, &trace).map_err(|error| failure(error.to_string()))?;
        let asked =
            bads.into_iter().find(|&position| context.options().bad.is_none_or(|p| p == position));
        let property = asked.ok_or_else(|| failure("it ends in no bad state".into()))?;
        Ok(context.outcome(Verdict::Reachable { property, trace }))
    }

    fn proved(
        &self,
        proof: Result<Box<Invariant>, Uncertified>,
        context: &Context,
    ) -> Work<Outcome> {
        let shown = proof.as_ref().ok().filter(|_| context.options().show_invariant);
        let invariant = shown.map(|invariant| infix(&self.model, invariant));
        let (circuit, warning) = match proof {
            _ if !context.options().certificate => (None, None),
            Err(Uncertified(cause)) => {
                (None, Some(format!("the proof has no certificate: {cause}")))
            }
            Ok(invariant) => {
                let is_quantified = !invariant.universals.instances.is_empty();
                let circuit = witness_circuit(&self.model, with_history(&self.system, *invariant));
                (Some(circuit), is_quantified.then(|| QUANTIFIED.into()))
            }
        };
        let property = context.options().bad.map(Property::Bad);
        let mut outcome = self.certified(property, circuit, invariant, context)?;
        outcome.warnings.extend(warning);
        Ok(outcome)
    }

    /// The answer that `property` is proved, or an internal error if `circuit` does not show it.
    pub fn certified(
        &self,
        property: Option<Property>,
        circuit: Option<Model>,
        invariant: Option<String>,
        context: &Context,
    ) -> Work<Outcome> {
        let is_checked = match &circuit {
            Some(circuit) => self.confirms_in_time(circuit.clone(), property, context)?,
            None => true,
        };
        let (vacuous, certificate) = (self.is_vacuous(context)?, circuit.map(Box::new));
        let warnings = Vec::from_iter((!is_checked).then(|| UNCHECKED.into()));
        Ok(Outcome {
            warnings,
            ..context.outcome(Verdict::Proved { vacuous, certificate, invariant })
        })
    }

    fn confirms_in_time(
        &self,
        circuit: Model,
        property: Option<Property>,
        context: &Context,
    ) -> Work<bool> {
        let model = Arc::clone(&self.model);
        let check = move |context: &_| {
            failed_obligation(&model, &circuit, Mapping::default(), property, context)
        };
        let mut check = Portfolio::single("certify", context, context.options().clone(), check);
        let ticks = (context.used() / 100).saturating_mul(CHECKING_PERCENT.get());
        match check.resume(ticks.max(MIN_CHECKING_TICKS.get()))? {
            Some(Some(cause)) => Err(Stop::Internal(format!("a certificate is invalid: {cause}"))),
            finished => Ok(finished.is_some()),
        }
    }

    /// Whether the constraints rule out every initial state.
    fn is_vacuous(&self, context: &Context) -> Work<bool> {
        if self.system.constraints.is_empty() {
            return Ok(false);
        }
        let mut unrolling =
            Unrolling::new(System::clone(&self.system), Start::Reset, Workload::FewHard, context);
        unrolling.constrain(0)?;
        Ok(!unrolling.check(&[Term::TRUE])?)
    }
}
