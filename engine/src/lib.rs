//! Decides BTOR2 models, and checks the evidence before it answers.
//!
//! This crate is internal to rotor, and its interface may change in any release.

mod bmc;
mod budget;
mod cegar;
mod circuit;
mod cone_sat;
mod contest;
mod each;
mod evidence;
mod export;
mod external;
mod ic3;
mod infix;
mod judge;
mod kind;
mod liveness;
mod monitor;
mod options;
mod outcome;
mod passes;
mod portfolio;
mod proof;
mod race;
mod random_walk;
mod selection;
mod smt;
mod spacer;
mod symbolic;
mod system;
mod unroll;
mod way_back;
mod worker;

use std::sync::Arc;

use btor2::Model;

pub use budget::{Stop, Work};
pub use contest::{Contest, Ending, Lane};
pub use each::{check_each, check_one};
pub use export::{simplify, to_gates, with_constant_resets};
pub use liveness::check_justice;
pub use monitor::Monitor;
pub use options::{Backend, Diagrams, Engine, Options};
pub use outcome::{Certification, InternalError, Outcome, Verdict};
use race::{Context, Entry, Race};
pub use worker::{Script, protocol};

const ARRAY_INDICES: &str = "arrays indexed by arrays are not supported";

/// Decides whether the model reaches a bad state.
pub fn check(
    model: &Arc<Model>,
    options: &Options,
    monitor: &Monitor,
) -> Result<Outcome, InternalError> {
    let shared = Arc::clone(model);
    decide(model, options, monitor, move |context, race| portfolio::start(shared, context, race))
}

/// Runs the race that `start` fills with engines.
fn decide(
    model: &Model,
    options: &Options,
    monitor: &Monitor,
    start: impl FnOnce(&Context, &Race<judge::Answer>) -> Work<Option<judge::Answer>> + Send + 'static,
) -> Result<Outcome, InternalError> {
    let unknown = |reason, cleared: usize, warnings| Outcome {
        verdict: Verdict::Unknown { reason, cleared: cleared.checked_sub(1) },
        backend: options.engine.name(),
        warnings,
    };
    if model.terms.has_array_indices() {
        return Ok(unknown(ARRAY_INDICES.into(), 0, Vec::new()));
    }
    let mut finish = Race::run(options, monitor, portfolio::PREPROCESSING, start)?;
    Ok(match finish.answer {
        Ok((backend, (verdict, warning))) => {
            finish.warnings.extend(warning);
            Outcome { verdict, backend, warnings: finish.warnings }
        }
        Err(reason) => unknown(reason, finish.cleared, finish.warnings),
    })
}

/// Checks that a witness circuit proves one `bad` line of the model, or all of them, unreachable.
pub fn check_certificate(
    model: &Model,
    circuit: &Model,
    property: Option<usize>,
    options: &Options,
    monitor: &Monitor,
) -> Certification {
    if model.terms.has_array_indices() || circuit.terms.has_array_indices() {
        return Certification::Unknown(ARRAY_INDICES.into());
    }
    let (model, circuit) = (model.clone(), circuit.clone());
    let check = move |context: &_, _: &_| {
        proof::failed_obligation(&model, &circuit, property, context).map(Some)
    };
    let entry = Entry::steady("certify", 1);
    match Race::run(options, monitor, entry, check).map(|finish| finish.answer) {
        Ok(Ok((_, None))) => Certification::Valid,
        Ok(Ok((_, Some(cause)))) => Certification::Invalid(cause),
        Ok(Err(reason)) => Certification::Unknown(reason),
        Err(error) => Certification::Unknown(error.to_string()),
    }
}
