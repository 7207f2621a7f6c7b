//! What every question on a program has in common, from its options to its [`Answer`].

use btor2::Property;
use riscv::{LiftedTrace, Outcome};

use crate::presentation::STILL_OPEN;
use crate::property::{GOAL_LABEL, GOAL_NAME};
use crate::{Answer, Counterexample, Error, Model, Options, SourceTrace, Verdict};

const VACUOUS: &str = "no run both meets the assumptions and ends, so nothing was checked";

/// Refuses a choice of any other property than the one that a program has.
pub fn ensure_goal(file: &str, options: &Options) -> Result<(), Error> {
    match options.property.as_deref() {
        None | Some(GOAL_NAME | GOAL_LABEL) => Ok(()),
        Some(other) => Err(Error::Property {
            file: file.into(),
            cause: format!("a question on a program asks about `{GOAL_NAME}`, not about `{other}`"),
        }),
    }
}

/// The answer that `search` comes to. It also says how a counterexample is to be told.
pub fn decide<Tell: FnOnce(LiftedTrace) -> SourceTrace>(
    program: &riscv::Program,
    options: &Options,
    search: impl FnOnce(&Options) -> Result<(Outcome, Tell), Error>,
) -> Result<Answer, Error> {
    ensure_goal(program.file(), options)?;
    let (outcome, tell) = match options.validated() {
        Ok(options) => search(&options)?,
        Err(reason) => return Ok(Answer::unknown(options.engine.name(), reason)),
    };
    Ok(answer(program.file(), options, outcome, tell))
}

/// The `outcome` of a question on `file`, as the library gives it.
pub fn answer(
    file: &str,
    options: &Options,
    outcome: Outcome,
    tell: impl FnOnce(LiftedTrace) -> SourceTrace,
) -> Answer {
    let Outcome { verdict, model, backend, configuration, assumptions, warnings, .. } = outcome;
    let outcome = engine::Outcome { verdict, backend, configuration, warnings };
    let answer = Answer::from_outcome(outcome, options, |answer, property, found| {
        let (goal, riscv::Counterexample { lifted, trace }) = (Property::Bad(property), *found);
        answer.counterexample = model.as_ref().map(|model| Counterexample::new(model, goal, trace));
        answer.source_trace = Some(tell(lifted));
    });
    // A proof about no run at all is no proof.
    let answer = match answer.vacuous {
        true => Answer {
            vacuous: true,
            warnings: answer.warnings,
            ..Answer::unknown(answer.backend, VACUOUS)
        },
        false => answer,
    };
    Answer {
        assumptions,
        obligation: model.map(|btor2| Model { file: file.into(), btor2 }),
        ..answer
    }
}

/// What an answer says about a `kind` of run, such as a call, and an `event` such as "f returns".
pub fn meaning(answer: &Answer, kind: &str, event: &str) -> String {
    match (answer.verdict, answer.bound) {
        (Verdict::Reachable, _) => format!("a {kind} of {event}"),
        (Verdict::Unknown, None) => STILL_OPEN.into(),
        (Verdict::Unknown, Some(bound)) => {
            format!("in steps 0 to {bound}, no {kind} of {event}; later steps are open")
        }
        (_, Some(bound)) => format!("in steps 0 to {bound}, no {kind} of {event}"),
        (_, None) => format!("no {kind} of {event}"),
    }
}
