//! Decides justice: is there an endless execution in which some conditions hold again and again?
//!
//! The portfolio looks for a lasso in a model that detects one, which also proves that there is
//! none. Beside it runs k-liveness, which can only prove, but often does so far sooner.

mod counting;
mod loop_detection;

use std::sync::Arc;

use btor2::{Model, Signal, Sort, State, Term, Trace};

use crate::bmc::bmc;
use crate::budget::Work;
use crate::evidence::{Finding, Uncertified};
use crate::judge::{Answer, Judge};
use crate::race::{Context, Entry, Race};
use crate::system::System;
use crate::{Engine, InternalError, Monitor, Options, Outcome, Verdict, portfolio};

const K_LIVENESS: Entry = Entry::steady("k-liveness", 12);
/// Lassos are long and hard to find, and the portfolio gives BMC too little time for them.
const BMC: Entry = Entry::steady("bmc", 20).greedy();

const NO_CERTIFICATE: &str = "the proof has no certificate: the format has none for justice";
const OPEN_LOOP: &str = "some states that the property cannot see do not repeat in the loop, so \
    other tools may refuse the witness";

/// Decides whether a `justice` line is violated, by a lasso that ends within the bound if there is
/// one. A [`Verdict::Reachable`] has the position of that line, and the lasso.
pub fn check_justice(
    model: &Model,
    justice: usize,
    options: &Options,
    monitor: &Monitor,
) -> Result<Outcome, InternalError> {
    // The shortest lasso is the shortest in every state, as the formats define it.
    let memory = if options.bound.is_some() { model.memory() } else { model.memory_of(justice) };
    let recurrence = Recurrence::new(model, justice);
    let detector = Arc::new(recurrence.detecting_loops(&memory));
    // The detector sees the loop one step after the last one of the lasso.
    let bound = options.bound.map(|bound| bound.saturating_add(1));
    let asked =
        Options { property: None, bound, certificate: false, invariant: false, ..options.clone() };
    let mut outcome = crate::decide(model, &asked, monitor, move |context, race| {
        start(detector, recurrence, context, race)
    })?;

    match &mut outcome.verdict {
        Verdict::Reachable { property, trace } => {
            *property = justice;
            cut_to_lasso(model, justice, trace)?;
            match btor2::close_lasso(model, justice, trace) {
                Some(closed) => *trace = closed,
                None => outcome.warnings.push(OPEN_LOOP.into()),
            }
        }
        Verdict::Unknown { cleared, .. } => *cleared = cleared.and_then(|step| step.checked_sub(1)),
        Verdict::Proved { .. } if options.certificate => {
            outcome.warnings.push(NO_CERTIFICATE.into())
        }
        Verdict::Proved { .. } | Verdict::Unreachable { .. } => {}
    }
    Ok(outcome)
}

fn start(
    detector: Arc<Model>,
    recurrence: Recurrence,
    context: &Context,
    race: &Race<Answer>,
) -> Work<Option<Answer>> {
    let options = context.options();
    let judge =
        Judge { system: Arc::new(System::new(&detector, None)), model: Arc::clone(&detector) };
    if options.engine == Engine::Auto {
        let judge = judge.clone();
        race.enter(BMC, move |context, _| {
            judge.judge(bmc(System::clone(&judge.system), context)?, context).map(Some)
        });
    }
    if matches!(options.engine, Engine::Auto | Engine::Ic3) && options.backend.is_none() {
        race.enter(K_LIVENESS, move |context, _| {
            let proof = Finding::Safe(Err(Uncertified(NO_CERTIFICATE)));
            recurrence.is_proved_finite(context)?.then(|| judge.judge(proof, context)).transpose()
        });
    }
    portfolio::start(detector, context, race)
}

fn cut_to_lasso(model: &Model, justice: usize, trace: &mut Trace) -> Result<(), InternalError> {
    trace.steps.pop();
    for values in &mut trace.steps {
        values.retain(|variable, _| variable.index() < model.terms.count());
    }
    let replay = btor2::replay_lasso(model, justice, trace);
    replay.map(drop).map_err(|error| InternalError(format!("a lasso failed its replay: {error}")))
}

/// A model without properties, and the conditions that must not all recur in it.
struct Recurrence {
    model: Model,
    conditions: Vec<Term>,
}

impl Recurrence {
    fn new(model: &Model, justice: usize) -> Self {
        let Model { terms, inputs, states, constraints, .. } = model.clone();
        Self {
            model: Model { terms, inputs, states, constraints, ..Model::default() },
            conditions: model.recurring(justice),
        }
    }
}

/// Adds a flag that starts clear. `next` gives its next value from the flag itself.
fn add_flag(model: &mut Model, next: impl FnOnce(&mut btor2::Terms, Term) -> Term) -> Term {
    let flag = model.terms.variable(Sort::BOOL);
    let next = Some(next(&mut model.terms, flag));
    model.states.push(State { signal: Signal::from(flag), init: Some(Term::FALSE), next });
    flag
}
