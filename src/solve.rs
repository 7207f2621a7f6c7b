//! Puts a question to the engine.

use std::sync::Arc;

use crate::property::Property;
use crate::{Answer, Counterexample, Error, Model, Monitor, Options, Verdict, support};

impl Model {
    /// Decides whether a bad state can be reached. Evidence is checked before it is returned.
    pub fn solve(&self, options: &Options, monitor: &Monitor) -> Result<Answer, Error> {
        let property = self.chosen_property(options)?;
        let mut answer = match support::engine_options(options, property) {
            Err(reason) => Answer::unknown(options.engine.name(), reason),
            Ok(options) => {
                let outcome = engine::check(&self.btor2, &options, &monitor.0);
                self.answer(outcome.map_err(|error| Error::Internal(error.0))?, options.bound)
            }
        };
        if let (Verdict::Proved | Verdict::Unreachable, Some(reason)) =
            (answer.verdict, support::left_open(&self.btor2, property))
        {
            answer =
                Answer { warnings: answer.warnings, ..Answer::unknown(answer.backend, reason) };
        }
        answer.note_unchecked_proof(options);
        if self.btor2.bads.is_empty() && self.btor2.justice.is_empty() {
            answer.warnings.push("the model has no property, so nothing can fail".into());
        }
        answer.property = answer.property.or(property.map(|property| property.to_string()));
        Ok(answer)
    }

    fn answer(&self, outcome: engine::Outcome, bound: Option<usize>) -> Answer {
        let engine::Outcome { verdict, backend, warnings, .. } = outcome;
        let plain = |verdict| Answer { bound, warnings, ..Answer::bare(verdict, backend) };
        match verdict {
            engine::Verdict::Reachable { property: bad, trace } => Answer {
                property: Some(Property::Bad(bad).to_string()),
                property_name: self.btor2.bads[bad].name.clone(),
                counterexample: Some(Counterexample {
                    model: Arc::clone(&self.btor2),
                    bad,
                    trace: Arc::new(trace),
                }),
                ..plain(Verdict::Reachable)
            },
            engine::Verdict::Proved { vacuous, certificate, invariant } => {
                Answer { vacuous, invariant, ..plain(Verdict::Proved) }
                    .with_certificate(certificate)
            }
            engine::Verdict::Unreachable { vacuous } => {
                Answer { vacuous, ..plain(Verdict::Unreachable) }
            }
            engine::Verdict::Unknown { reason, cleared } => {
                Answer { bound: cleared, reason: Some(reason), ..plain(Verdict::Unknown) }
            }
        }
    }
}
