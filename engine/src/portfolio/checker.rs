//! Turns an engine's finding into a verdict, by checking it on the model that the user gave.

use std::sync::Arc;

use btor2::{Model, Property, Term, Trace};
use runtime::{Stop, Work};

use crate::certify::{Mapping, failed_obligation, infix, with_history, witness_circuit};
use crate::context::Context;
use crate::engines::bmc::Bmc;
use crate::solver::Workload;
use crate::system::{Finding, Invariant, Start, System, Uncertified, Unrolling};
use crate::verdict::{Outcome, Verdict};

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
        let (certificate, warning) = match proof {
            _ if !context.options().certificate => (None, None),
            Err(Uncertified(cause)) => {
                (None, Some(format!("the proof has no certificate: {cause}")))
            }
            Ok(invariant) => {
                let circuit = witness_circuit(&self.model, with_history(&self.system, *invariant));
                (
                    Some(self.certified(
                        circuit,
                        context.options().bad.map(Property::Bad),
                        context,
                    )?),
                    None,
                )
            }
        };
        let verdict =
            Verdict::Proved { vacuous: self.is_vacuous(context)?, certificate, invariant };
        Ok(Outcome { warnings: Vec::from_iter(warning), ..context.outcome(verdict) })
    }

    /// `circuit`, or an internal error if it does not prove `property`.
    pub fn certified(
        &self,
        circuit: Model,
        property: Option<Property>,
        context: &Context,
    ) -> Work<Box<Model>> {
        match failed_obligation(&self.model, &circuit, Mapping::default(), property, context)? {
            Some(cause) => Err(Stop::Internal(format!("a certificate is invalid: {cause}"))),
            None => Ok(Box::new(circuit)),
        }
    }

    /// Whether the constraints rule out every initial state.
    pub fn is_vacuous(&self, context: &Context) -> Work<bool> {
        if self.system.constraints.is_empty() {
            return Ok(false);
        }
        let mut unrolling =
            Unrolling::new(System::clone(&self.system), Start::Reset, Workload::FewHard, context);
        unrolling.constrain(0)?;
        Ok(!unrolling.check(&[Term::TRUE])?)
    }
}
