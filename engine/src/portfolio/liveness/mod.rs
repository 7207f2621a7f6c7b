//! Decides justice: is there an endless execution in which some conditions hold again and again?
//!
//! The portfolio looks for a lasso in a model that detects one, which also proves that there is
//! none. Beside it runs k-liveness, which can only prove, but often does so far sooner.

mod counting;
mod loop_detection;

use std::sync::Arc;

use btor2::{Model, Signal, Sort, State, Term, Trace};
use runtime::{Profile, Stop, Work};

use super::checker::Checker;
use crate::context::{Context, Portfolio};
use crate::engines::bmc::bmc;
use crate::options::{Engine, Options};
use crate::system::{Finding, System, Uncertified};
use crate::verdict::{Outcome, Verdict};

const K_LIVENESS: Profile = Profile::new("k-liveness", 12);
/// Lassos are long and hard to find, and the portfolio gives BMC too little time for them.
const BMC: Profile = Profile::new("bmc.lassos", 20).unbounded();

const NO_CERTIFICATE: &str = "the proof has no certificate: the format has none for justice";
const OPEN_LOOP: &str = "some states that the property cannot see do not repeat in the loop, so \
    other tools may refuse the witness";

/// A `justice` line as a question of safety.
pub struct Liveness {
    model: Arc<Model>,
    justice: usize,
    wants_certificate: bool,
    /// It is bad one step after the end of a lasso.
    pub detector: Arc<Model>,
}

impl Liveness {
    /// It gives the options for the detector too.
    pub fn new(model: &Arc<Model>, justice: usize, options: Options) -> (Self, Options) {
        // The shortest lasso is the shortest in every state, as the formats define it.
        let memory =
            if options.bound.is_some() { model.memory() } else { model.memory_of(justice) };
        let detector = Arc::new(Recurrence::new(model, justice).detecting_loops(&memory));
        let (model, wants_certificate) = (Arc::clone(model), options.certificate);
        let bound = options.bound.map(|bound| bound.saturating_add(1));
        let asked =
            Options { bad: None, bound, certificate: false, show_invariant: false, ..options };
        (Self { model, justice, wants_certificate, detector }, asked)
    }

    pub fn add_engines(&self, portfolio: &Portfolio<Outcome>) {
        let (options, model) = (portfolio.context().options(), Arc::clone(&self.detector));
        let checker = move |context: &Context| {
            let system = Arc::new(System::simplified(&model, None, &context.budget)?);
            Work::Ok(Checker { model, system })
        };
        if options.engine == Engine::Auto {
            let checker = checker.clone();
            portfolio.spawner().spawn(BMC, move |context| {
                let checker = checker(context)?;
                checker.check(bmc(System::clone(&checker.system), context)?, context).map(Some)
            });
        }
        if options.runs(Engine::Ic3) && options.solver.is_none() {
            let recurrence = Recurrence::new(&self.model, self.justice);
            portfolio.spawner().spawn(K_LIVENESS, move |context| {
                let proof = Finding::Safe(Err(Uncertified(NO_CERTIFICATE)));
                let is_proved = recurrence.has_finitely_many_rounds(context)?;
                is_proved.then(|| checker(context)?.check(proof, context)).transpose()
            });
        }
    }

    /// The outcome about the detector as one about the `justice` line.
    pub fn translate(&self, mut outcome: Outcome) -> Work<Outcome> {
        match &mut outcome.verdict {
            Verdict::Reachable { property, trace } => {
                *property = self.justice;
                self.cut_to_lasso(trace)?;
                match btor2::close_lasso(&self.model, self.justice, trace) {
                    Some(closed) => *trace = closed,
                    None => outcome.warnings.push(OPEN_LOOP.into()),
                }
            }
            Verdict::Unknown { cleared, .. } => *cleared = cleared.and_then(|it| it.checked_sub(1)),
            Verdict::Proved { .. } if self.wants_certificate => {
                outcome.warnings.push(NO_CERTIFICATE.into())
            }
            Verdict::Proved { .. } | Verdict::Unreachable { .. } => {}
        }
        Ok(outcome)
    }

    fn cut_to_lasso(&self, trace: &mut Trace) -> Work<()> {
        trace.steps.pop();
        for values in &mut trace.steps {
            values.retain(|variable, _| variable.index() < self.model.terms.count());
        }
        let replay = btor2::replay_lasso(&self.model, self.justice, trace);
        replay
            .map(drop)
            .map_err(|error| Stop::Internal(format!("a lasso failed its replay: {error}")))
    }
}

/// A model without properties, and the conditions that must not all recur in it.
struct Recurrence {
    model: Model,
    conditions: Vec<Term>,
}

impl Recurrence {
    fn new(model: &Model, justice: usize) -> Self {
        let (terms, constraints) = (model.terms.clone(), model.constraints.clone());
        let (inputs, states) = (model.inputs.clone(), model.states.clone());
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
