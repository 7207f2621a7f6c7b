//! The portfolio for a system, and the rounds in which the systems of a specification take turns.

use std::ops::ControlFlow;
use std::sync::Arc;

use engine::{
    Backend, Context, Engine, InternalError, Monitor, Options, Outcome, Paused, Portfolio, Verdict,
    Work,
};
use runtime::{Profile, tunable};

use crate::{System, Trace, bits, z3};

tunable! {
    /// The ticks for each property of a specification at first. They triple from round to round.
    FIRST_ROUND: "sts.first-round-ticks" = 50_000_000, 1..=u64::MAX;
}

/// Decides whether the property of each system holds in every reachable state. `report` gets each
/// outcome with the position of its system, until it breaks. A hard system holds up no other.
pub fn decide_each(
    systems: &[&Arc<System>],
    options: &Options,
    monitor: &Monitor,
    mut report: impl FnMut(usize, Outcome<Trace>) -> ControlFlow<()>,
) -> Result<(), InternalError> {
    let (root, mut paused) = (Context::new(options, monitor), Paused::default());
    let (mut open, mut ticks) = (Vec::from_iter(0..systems.len()), FIRST_ROUND.get());
    while !open.is_empty() {
        if open.len() == 1 {
            ticks = u64::MAX;
        }
        for position in std::mem::take(&mut open) {
            let start = || Ok(portfolio(systems[position], &root));
            match paused.attempt(position, &root, start, |portfolio| portfolio.decide(ticks))? {
                None => open.push(position),
                Some(outcome) => {
                    if report(position, with_advice(outcome, options)).is_break() {
                        return Ok(());
                    }
                }
            }
        }
        ticks = ticks.saturating_mul(3);
    }
    Ok(())
}

fn portfolio(system: &Arc<System>, root: &Context) -> Portfolio<Outcome<Trace>> {
    let options = Options { certificate: false, external: Vec::new(), ..root.options().clone() };
    let has_z3 = Backend::Z3.is_built() && options.solver.is_none_or(|it| it == Backend::Z3);
    let runs = |engine| has_z3 && options.runs(engine);
    // Only Spacer's invariants are about the numbers themselves.
    let needs_spacer = options.show_invariant && options.engine == Engine::Auto && has_z3;

    let portfolio = Portfolio::new(root, options.clone());
    let spawn = |profile, engine: fn(&System, &Context) -> Work<Outcome<Trace>>| {
        let system = Arc::clone(system);
        portfolio.spawner().spawn(profile, move |context| engine(&system, context).map(Some));
    };
    if !needs_spacer && options.solver != Some(Backend::Z3) && options.engine != Engine::Spacer {
        spawn(Profile::new("bit-vectors", 1), bits::decide);
    }
    if runs(Engine::Spacer) || runs(Engine::Ic3) {
        spawn(Profile::new("spacer", 2), z3::spacer);
    }
    if runs(Engine::Bmc) {
        spawn(Profile::new("bmc.z3", 1).unbounded(), z3::bmc);
    }
    if runs(Engine::Kind) && !needs_spacer {
        spawn(Profile::new("kind.z3", 1).unbounded(), z3::kind);
    }
    portfolio
}

/// Says what was asked for and does not apply to STS, and what might help.
fn with_advice(mut outcome: Outcome<Trace>, options: &Options) -> Outcome<Trace> {
    match (&mut outcome.verdict, Backend::Z3.ensure_built()) {
        (Verdict::Unknown { reason, .. }, Err(advice)) => *reason += &format!("; {advice}"),
        (Verdict::Proved { .. }, _) if options.certificate => {
            let warning = "the proof has no certificate: BTOR2 has no unbounded numbers";
            outcome.warnings.push(warning.into());
        }
        _ => {}
    }
    if !options.external.is_empty() {
        outcome.warnings.push("no external checker is run on STS".into());
    }
    outcome
}
