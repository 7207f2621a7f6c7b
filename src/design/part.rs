//! Puts questions to the engine, or to the frontend that decides STS.

use std::ops::ControlFlow;
use std::sync::Arc;

use btor2::Property;

use super::execution::{Execution, Lifted};
use crate::waveform::Hierarchy;
use crate::{Answer, Counterexample, Error, Model, Monitor, Options, Verdict, engine_options};

/// What some of the properties of a design are about.
#[derive(Clone, Debug)]
pub(super) enum Part {
    Model(Model, Notation),
    /// It has one property.
    Sts(Arc<sts::System>),
}

/// How the evidence about a model is given back.
#[derive(Clone, Debug)]
pub(super) enum Notation {
    Btor2,
    Aiger,
    Verilog(Arc<Hierarchy>),
}

impl Part {
    /// Gives `report` an answer for each of `properties`, until it breaks.
    pub fn solve_each(
        &self,
        properties: &[Property],
        options: &Options,
        monitor: &Monitor,
        mut report: impl FnMut(Property, Answer) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        match (self, engine_options::translate(options, None)) {
            (_, Err(reason)) => {
                let answer = Answer::unknown(options.engine.name(), reason);
                let _ =
                    properties.iter().try_for_each(|&property| report(property, answer.clone()));
            }
            (Self::Model(model, notation), Ok(asked)) => {
                engine::check_each(&model.btor2, properties, &asked, &monitor.0, |it, outcome| {
                    report(it, notation.answer(model, Some(it), outcome, options))
                })?
            }
            (Self::Sts(system), Ok(asked)) => {
                let outcome = sts::decide(system, &asked, &monitor.0)?;
                let _ = report(properties[0], sts_answer(outcome, options));
            }
        }
        Ok(())
    }
}

impl Notation {
    /// Whether any `bad` line fails, and which.
    pub fn solve_any(
        &self,
        model: &Model,
        options: &Options,
        monitor: &Monitor,
    ) -> Result<(Option<Property>, Answer), Error> {
        let asked = match engine_options::translate(options, None) {
            Ok(asked) => asked,
            Err(reason) => return Ok((None, Answer::unknown(options.engine.name(), reason))),
        };
        let outcome = engine::check(&model.btor2, &asked, &monitor.0)?;
        let failed = match outcome.verdict {
            engine::Verdict::Reachable { property, .. } => Some(Property::Bad(property)),
            _ => None,
        };
        Ok((failed, self.answer(model, failed, outcome, options)))
    }

    fn answer(
        &self,
        model: &Model,
        property: Option<Property>,
        outcome: engine::Outcome,
        options: &Options,
    ) -> Answer {
        let engine::Outcome { verdict, backend, warnings, .. } = outcome;
        let plain =
            |verdict| Answer { bound: options.bound, warnings, ..Answer::bare(verdict, backend) };
        let mut answer = match verdict {
            engine::Verdict::Reachable { trace, .. } => {
                let property = property.expect("a trace is about one property");
                let counterexample = Counterexample::new(&model.btor2, property, trace);
                Answer {
                    execution: self.lift(counterexample.clone()).map(Execution),
                    counterexample: Some(counterexample),
                    ..plain(Verdict::Reachable)
                }
            }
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
        };
        if let Some(certificate) = &mut answer.certificate {
            certificate.is_aiger = matches!(self, Self::Aiger);
        }
        answer.note_unchecked_proof(options);
        answer
    }

    fn lift(&self, counterexample: Counterexample) -> Option<Lifted> {
        match self {
            Self::Btor2 => None,
            Self::Aiger => Some(Lifted::Aiger(counterexample)),
            Self::Verilog(hierarchy) => {
                Some(Lifted::Verilog(counterexample, Arc::clone(hierarchy)))
            }
        }
    }
}

fn sts_answer(outcome: sts::Outcome, options: &Options) -> Answer {
    let sts::Outcome { verdict, backend, mut warnings } = outcome;
    let is_proof = matches!(verdict, sts::Verdict::Holds { .. }) && options.bound.is_none();
    if is_proof && options.certificate {
        warnings.push("the proof has no certificate: BTOR2 has no unbounded numbers".into());
    }
    if !options.external.is_empty() {
        warnings.push("no external checker is run on STS".into());
    }
    let plain =
        |verdict| Answer { bound: options.bound, warnings, ..Answer::bare(verdict, backend) };
    match verdict {
        sts::Verdict::Violated(trace) => Answer {
            execution: Some(Execution(Lifted::Sts(Arc::new(trace)))),
            ..plain(Verdict::Reachable)
        },
        sts::Verdict::Holds { vacuous, invariant } if is_proof => {
            Answer { vacuous, invariant, ..plain(Verdict::Proved) }
        }
        sts::Verdict::Holds { vacuous, .. } => Answer { vacuous, ..plain(Verdict::Unreachable) },
        sts::Verdict::Unknown { reason, cleared } => {
            Answer { bound: cleared, reason: Some(reason), ..plain(Verdict::Unknown) }
        }
    }
}
