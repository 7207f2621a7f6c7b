//! Races the ways to decide a system.

use std::sync::Arc;

use engine::{Backend, Contest, Engine, InternalError, Lane, Monitor, Options, Work};

use crate::{System, Trace, bits, z3};

/// An answer, with where it came from.
#[derive(Debug)]
pub struct Outcome {
    /// The answer.
    pub verdict: Verdict,
    /// The engine that gave it, or the one that was asked for if none did.
    pub backend: &'static str,
    /// What the user should know.
    pub warnings: Vec<String>,
}

/// An answer whose evidence has been checked.
#[derive(Debug)]
pub enum Verdict {
    /// The property fails at the last step. Under a bound, it fails no earlier.
    Violated(Trace),
    /// The property holds up to the bound, or for ever if there is none.
    Holds {
        /// Set when that is so because no state is initial.
        vacuous: bool,
        /// The invariant in SMT-LIB, if that was asked for and the proof is Spacer's.
        invariant: Option<String>,
    },
    /// No answer.
    Unknown {
        /// Why not, in plain words.
        reason: String,
        /// The last step up to which the property holds.
        cleared: Option<usize>,
    },
}

/// Decides whether the property of `system` holds in every reachable state.
pub fn decide(
    system: &Arc<System>,
    options: &Options,
    monitor: &Monitor,
) -> Result<Outcome, InternalError> {
    let plain = Options { property: None, certificate: false, external: None, ..options.clone() };
    let ending = lineup(system, options).run(&plain, monitor)?;
    let mut outcome = ending.answer.map_or_else(
        |reason| {
            let advice = Backend::Z3.ensure_built().err();
            let reason = advice.into_iter().fold(reason, |reason, advice| reason + "; " + &advice);
            let verdict = Verdict::Unknown { reason, cleared: ending.cleared };
            Outcome { verdict, backend: options.engine.name(), warnings: Vec::new() }
        },
        |(_, outcome)| outcome,
    );
    outcome.warnings.extend(ending.warnings);
    Ok(outcome)
}

fn lineup(system: &Arc<System>, options: &Options) -> Contest<Outcome> {
    let has_z3 =
        Backend::Z3.ensure_built().is_ok() && options.backend.is_none_or(|it| it == Backend::Z3);
    let runs = |engine| has_z3 && options.runs(engine);
    let with_z3 = |backend, procedure: fn(&System, &Lane) -> Work<Verdict>| {
        let system = Arc::clone(system);
        let outcome = move |verdict| Some(Outcome { verdict, backend, warnings: Vec::new() });
        move |lane: &Lane| procedure(&system, lane).map(outcome)
    };
    // Only Spacer's invariants are about the numbers themselves.
    let needs_spacer = options.invariant && options.engine == Engine::Auto && has_z3;

    let mut contest = Contest::default();
    if !needs_spacer && options.backend != Some(Backend::Z3) && options.engine != Engine::Spacer {
        let system = Arc::clone(system);
        contest.enter("bit-vectors", 1, move |lane| bits::decide(&system, lane).map(Some));
    }
    if runs(Engine::Spacer) || runs(Engine::Ic3) {
        contest.enter("spacer", 2, with_z3("spacer", z3::spacer));
    }
    if runs(Engine::Bmc) {
        contest.enter_greedy("bmc", 1, with_z3("bmc", z3::bmc));
    }
    if runs(Engine::Kind) && !needs_spacer {
        contest.enter_greedy("kind", 1, with_z3("kind", z3::kind));
    }
    contest
}
