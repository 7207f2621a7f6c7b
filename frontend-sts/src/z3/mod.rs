//! BMC, k-induction and Spacer on Z3, for every system.
//!
//! Each clause is a function of a state, or of two. Nothing that Z3 finds is taken on trust: a trace
//! is replayed, and a proof is checked again by a Z3 that has not seen the search.

mod print;
mod session;
mod values;

use engine::protocol::UNWANTED_TRANSFORMATIONS;
use engine::{Context, Outcome, Stop, Verdict, Work};
use print::{applied, declared, parameters};
use session::Session;

use crate::system::Clause::{Initial, Invariant, Transition, Violation};
use crate::{System, Trace};

/// The unknown of the Horn clauses.
const REACHED: &str = "reached";

pub fn bmc(system: &System, context: &Context) -> Work<Outcome<Trace>> {
    match BaseCase::new(system, context)?.within(context.options().max_steps())? {
        Some(trace) => Ok(context.outcome(Verdict::Reachable { property: 0, trace })),
        None => holds(&mut Session::new(system, context)?, None, context),
    }
}

pub fn kind(system: &System, context: &Context) -> Work<Outcome<Trace>> {
    let (mut base, mut step) = (BaseCase::new(system, context)?, Session::new(system, context)?);
    let mut premises = String::new();
    for k in 0.. {
        if context.options().bound.is_some_and(|bound| k > bound) {
            break;
        } else if let Some(trace) = base.within(k + 1)? {
            return Ok(context.outcome(Verdict::Reachable { property: 0, trace }));
        }
        let mut commands = state(system, k);
        if let Some(before) = k.checked_sub(1) {
            commands += &format!("(assert (not {}))", applied(system, Violation.name(), &[before]));
        }
        step.run(&commands)?;
        premises += &commands;
        let violation = applied(system, Violation.name(), &[k]);
        if !step.can_hold(&violation)? {
            step.confirm(&premises, &[violation], "an induction step")?;
            break;
        }
    }
    holds(&mut step, None, context)
}

pub fn spacer(system: &System, context: &Context) -> Work<Outcome<Trace>> {
    let mut session = Session::unprepared(system, context)?;
    let mut script = String::from("(set-logic HORN) (set-option :fp.engine spacer)");
    for transformation in UNWANTED_TRANSFORMATIONS {
        script += &format!("(set-option :fp.xform.{transformation} false)");
    }
    script += &print::definitions(system);
    script += &format!("(declare-fun {REACHED} ({}) Bool)", print::sorts(system));
    let implications = horn_clauses(system);
    for implication in &implications {
        script += &format!("(assert (forall ({}) {implication}))", parameters(system, &[0, 1]));
    }
    session.run(&script)?;
    if !session.is_satisfiable()? {
        drop(session);
        return bmc(system, context);
    }

    let model = session.model()?;
    let definition = values::definition(&model, REACHED)
        .ok_or_else(|| Stop::Declined("z3 gave no invariant".into()))?;
    let premises = [definition, &declared(system, 0), &declared(system, 1)].concat();
    let failures = implications.map(|implication| format!("(not {implication})"));
    // Z3 drops a clause that can never apply, and its solution is then of no use.
    session.confirm(&premises, &failures, "an invariant").map_err(|stop| match stop {
        Stop::Failed(cause) => Stop::Declined(cause),
        other => other,
    })?;
    let shown = context.options().show_invariant.then(|| values::with_names(system, definition));
    holds(&mut session, shown.flatten(), context)
}

/// What an inductive invariant that excludes every violation satisfies.
fn horn_clauses(system: &System) -> [String; 3] {
    let at = |function, step| applied(system, function, &[step]);
    let allowed = |step| at(Invariant.name(), step);
    let known = format!("{} {}", at(REACHED, 0), allowed(0));
    let transition = applied(system, Transition.name(), &[0, 1]);
    [
        format!("(=> (and {} {}) {})", at(Initial.name(), 0), allowed(0), at(REACHED, 0)),
        format!("(=> (and {known} {transition} {}) {})", allowed(1), at(REACHED, 1)),
        format!("(=> (and {known} {}) false)", at(Violation.name(), 0)),
    ]
}

/// Declares the state at `step`, which follows the one before.
fn state(system: &System, step: usize) -> String {
    let mut script = declared(system, step);
    script += &format!("(assert {})", applied(system, Invariant.name(), &[step]));
    if let Some(before) = step.checked_sub(1) {
        script += &format!("(assert {})", applied(system, Transition.name(), &[before, step]));
    }
    script
}

fn holds(
    session: &mut Session,
    invariant: Option<String>,
    context: &Context,
) -> Work<Outcome<Trace>> {
    let system = session.system;
    session.reset()?;
    session.run(&state(system, 0))?;
    let vacuous = match session.can_hold(&applied(system, Initial.name(), &[0])) {
        Err(Stop::Declined(_)) => false,
        answer => !answer?,
    };
    Ok(context.outcome(match context.options().bound {
        Some(_) => Verdict::Unreachable { vacuous },
        None => Verdict::Proved { vacuous, certificate: None, invariant },
    }))
}

/// Looks for a violation at one step after another.
struct BaseCase<'a> {
    session: Session<'a>,
    context: &'a Context,
    /// The steps that are asserted.
    depth: usize,
}

impl<'a> BaseCase<'a> {
    fn new(system: &'a System, context: &'a Context) -> Work<Self> {
        Ok(Self { session: Session::new(system, context)?, context, depth: 0 })
    }

    /// The shortest counterexample, if it has at most so many `steps`.
    fn within(&mut self, steps: usize) -> Work<Option<Trace>> {
        let system = self.session.system;
        while self.context.safe_depth() < steps {
            let step = self.depth;
            self.session.run(&state(system, step))?;
            if step == 0 {
                self.session.run(&format!("(assert {})", applied(system, Initial.name(), &[0])))?;
            }
            self.depth += 1;
            let violation = applied(system, Violation.name(), &[step]);
            if step >= self.context.safe_depth() && self.session.can_hold(&violation)? {
                return self.session.replayed_trace(step).map(Some);
            }
            self.context.raise_safe_depth(step + 1);
            self.context.budget.report(step + 1);
        }
        Ok(None)
    }
}
