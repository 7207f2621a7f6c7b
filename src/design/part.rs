//! The models or the systems of a design, and their outcomes as answers.

use std::sync::Arc;

use btor2::Property;
use engine::Outcome;

use crate::evidence::{Execution, Lifted};
use crate::waveform::Hierarchy;
use crate::{Answer, Counterexample, Model, Options};

/// What some of the properties of a design are about.
#[derive(Clone, Debug)]
pub(super) enum Part {
    /// The models of one design differ only in their properties.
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

impl Notation {
    /// `property` gives the one that a trace violates, from its position in the outcome.
    pub fn answer(
        &self,
        model: &Model,
        outcome: Outcome,
        options: &Options,
        property: impl FnOnce(usize) -> Property,
    ) -> Answer {
        let mut answer = Answer::from_outcome(outcome, options, |answer, position, trace| {
            let found = Counterexample::new(&model.btor2, property(position), trace);
            answer.execution = match self {
                Self::Btor2 => None,
                Self::Aiger => Some(Execution(Lifted::Aiger(found.clone()))),
                Self::Verilog(it) => {
                    Some(Execution(Lifted::Verilog(found.clone(), Arc::clone(it))))
                }
            };
            answer.counterexample = Some(found);
        });
        answer.certificate.iter_mut().for_each(|it| it.is_aiger = matches!(self, Self::Aiger));
        answer
    }
}

pub(super) fn sts_answer(outcome: Outcome<sts::Trace>, options: &Options) -> Answer {
    Answer::from_outcome(outcome, options, |answer, _, trace| {
        answer.execution = Some(Execution(Lifted::Sts(Arc::new(trace))));
    })
}
