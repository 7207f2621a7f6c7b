//! Puts models to the engine, on the time of the task that asks.

use std::sync::Arc;
use std::time::{Duration, Instant};

use btor2::{Model, Trace};
use engine::{Check, Context, Engine, Options, Outcome, Stop, Verdict, Work};

/// Decides a model up to `bound`, with the engine that the user has chosen.
pub fn decide(task: &Context, model: &Arc<Model>, bound: Option<usize>) -> Work<Outcome> {
    Check::new(model, Options { bad: None, bound, ..task.options().clone() }, task).finish()
}

/// The same for a model that has only step 0. A certificate has to cover the later ones too.
pub fn decide_stateless(task: &Context, model: &Arc<Model>) -> Work<Outcome> {
    let options = task.options().clone();
    match options.engine {
        _ if options.certificate => decide(task, model, None),
        Engine::Auto => {
            decide(&Context::of(task, Options { engine: Engine::Bmc, ..options }), model, Some(0))
        }
        _ => decide(task, model, Some(0)),
    }
}

/// A bad state at step 0, for a question of rotor's own.
pub fn find_state(task: &Context, model: &Arc<Model>) -> Work<Option<Trace>> {
    let (engine, external) = (Engine::Bmc, Vec::new());
    let options = Options { engine, certificate: false, external, ..task.options().clone() };
    match decide(&Context::of(task, options), model, Some(0))?.verdict {
        Verdict::Reachable { trace, .. } => Ok(Some(trace)),
        Verdict::Unknown { reason, .. } => Err(Stop::Declined(reason)),
        Verdict::Proved { .. } | Verdict::Unreachable { .. } => Ok(None),
    }
}

/// The options of a question that may take no more than this `time`.
pub fn within(options: &Options, time: Duration) -> Options {
    let deadline = Instant::now().checked_add(time).into_iter().chain(options.deadline).min();
    Options { deadline, ..options.clone() }
}
