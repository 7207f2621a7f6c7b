//! Turns an engine's finding into a verdict, by checking it on the model that the user gave.

use std::sync::Arc;

use btor2::{Model, Term, Trace};

use crate::Verdict;
use crate::bmc::Bmc;
use crate::budget::{Stop, Work};
use crate::evidence::{Finding, Invariant, Uncertified};
use crate::infix::infix;
use crate::proof::{failed_obligation, with_history, witness_circuit};
use crate::race::Context;
use crate::smt::Workload;
use crate::system::System;
use crate::unroll::{Start, Unrolling};

/// A verdict, with what the user should know about it.
pub type Answer = (Verdict, Option<String>);

/// The model and its simplified cone, on which every finding is judged.
#[derive(Clone)]
pub struct Judge {
    pub model: Arc<Model>,
    pub system: Arc<System>,
}

impl Judge {
    /// `finding` must be about the model's own variables.
    pub fn judge(&self, finding: Finding, context: &Context) -> Work<Answer> {
        let options = context.options();
        if let (Finding::Trace(trace), Some(bound)) = (&finding, options.bound) {
            let last = trace.steps.len() - 1;
            let steps = last.min(options.max_steps());
            if context.cleared() < steps
                && let Some(shorter) =
                    Bmc::new(System::clone(&self.system), context).search(steps)?
            {
                return self.replay(shorter, context);
            } else if last > bound {
                return self.judge(Finding::BoundCleared, context);
            }
        }
        context.hurry();
        match finding {
            Finding::Trace(trace) => self.replay(trace, context),
            Finding::Safe(proof) if options.bound.is_none() => self.proved(proof, context),
            _ => Ok((Verdict::Unreachable { vacuous: self.is_vacuous(context)? }, None)),
        }
    }

    /// The answer that a trace gives, or an internal error if it does not replay.
    pub fn replay(&self, mut trace: Trace, context: &Context) -> Work<Answer> {
        let own_terms = self.model.terms.count();
        trace
            .steps
            .iter_mut()
            .for_each(|values| values.retain(|variable, _| variable.index() < own_terms));
        let failure = |cause: String| Stop::Internal(format!("a trace failed its replay: {cause}"));
        let bads =
            btor2::replay(&self.model, &trace).map_err(|error| failure(error.to_string()))?;
        let asked = bads
            .into_iter()
            .find(|&position| context.options().property.is_none_or(|p| p == position));
        let property = asked.ok_or_else(|| failure("it ends in no bad state".into()))?;
        Ok((Verdict::Reachable { property, trace }, None))
    }

    fn proved(
        &self,
        proof: Result<Box<Invariant>, Uncertified>,
        context: &Context,
    ) -> Work<Answer> {
        let shown = proof.as_ref().ok().filter(|_| context.options().invariant);
        let invariant = shown.map(|invariant| infix(&self.model, invariant));
        let (certificate, warning) = match proof {
            _ if !context.options().certificate => (None, None),
            Err(Uncertified(cause)) => {
                (None, Some(format!("the proof has no certificate: {cause}")))
            }
            Ok(invariant) => {
                let circuit = witness_circuit(&self.model, with_history(&self.system, *invariant));
                if let Some(cause) =
                    failed_obligation(&self.model, &circuit, context.options().property, context)?
                {
                    return Err(Stop::Internal(format!("a certificate is invalid: {cause}")));
                }
                (Some(Box::new(circuit)), None)
            }
        };
        Ok((
            Verdict::Proved { vacuous: self.is_vacuous(context)?, certificate, invariant },
            warning,
        ))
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
