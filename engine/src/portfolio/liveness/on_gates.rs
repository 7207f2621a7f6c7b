//! The engines that decide justice on a netlist, and the verdicts that their findings give.
//!
//! They know one fair condition: the end of a *round*, in which each of the property's has held.

use std::sync::Arc;

use btor2::{Model, Property, Sort, Term, Terms};
use runtime::{Profile, Schedule, Stop, Work, tunable};

use super::super::checker::Checker;
use crate::certify::ranked_circuit;
use crate::context::{Context, Spawner};
use crate::engines::liveness::{Stabilised, k_liveness, rlive};
use crate::engines::reach::fair_cycles;
use crate::engines::simulation::random_lasso;
use crate::options::{BvddUse, Engine};
use crate::preprocess::{Reconstruction, reduce_to_netlist};
use crate::system::{Ranking, Recurrence, State, System};
use crate::verdict::{Outcome, Verdict};

tunable! {
    /// The share of the time for k-liveness; 0 leaves it out.
    K_LIVENESS: "weight.k-liveness" = 30, 0..=1000;
    /// The same with stabilising constraints.
    STABLE_K_LIVENESS: "weight.k-liveness.stable" = 30, 0..=1000;
    /// The share of the time for random lassos.
    SIMULATION: "weight.simulation.lassos" = 20, 0..=1000;
    /// The share of the time for rlive.
    RLIVE: "weight.rlive" = 30, 0..=1000;
    /// The share of the time for fair cycles with diagrams.
    DIAGRAMS: "weight.bvdd.cycles" = 20, 0..=1000;
}
const PREPROCESSING: Profile = Profile::new("preprocessing.justice", 60);
const MAX_DIAGRAM_LATCHES: usize = 400;
const NODE_LIMIT: usize = 4_000_000;

/// What takes an engine's finding back to the model.
#[derive(Clone)]
struct Question {
    checker: Checker,
    justice: usize,
    /// For each condition, whether it has held in this round.
    have_held: Vec<Term>,
    reconstruction: Reconstruction,
    terms: Terms,
    spawner: Spawner<Outcome>,
}

pub fn start(model: Arc<Model>, justice: usize, spawner: Spawner<Outcome>) {
    spawner
        .clone()
        .spawn(PREPROCESSING, move |context| preprocess(model, justice, spawner, context));
}

fn preprocess(
    model: Arc<Model>,
    justice: usize,
    spawner: Spawner<Outcome>,
    context: &Context,
) -> Work<Option<Outcome>> {
    let (options, mut reconstruction) = (context.options(), Reconstruction::default());
    let (system, have_held) = rounds(&model, justice, &mut reconstruction);
    let checker = Checker { model, system: Arc::new(system.clone()) };
    let reduced = reduce_to_netlist(system, options, &mut reconstruction, &context.budget)?;
    let Some((netlist, terms)) = reduced else { return Ok(None) };
    let plain = Stabilised::plain(netlist.clone(), terms.clone());
    let question =
        Question { checker, justice, have_held, reconstruction, terms: terms.clone(), spawner };

    let suits_diagrams =
        options.allows(BvddUse::Reach) && netlist.latches.len() <= MAX_DIAGRAM_LATCHES;
    if options.engine == Engine::Bvdd || options.engine == Engine::Auto && suits_diagrams {
        let engine = |it: &Stabilised, context: &_| {
            fair_cycles(&it.netlist, it.terms.clone(), NODE_LIMIT, context)
        };
        question.spawn(Profile::new("bvdd.cycles", DIAGRAMS.get()).unbounded(), &plain, engine);
    }
    if options.engine == Engine::Auto {
        let profile = Profile {
            schedule: Schedule::Fading,
            ..Profile::new("simulation.lassos", SIMULATION.get())
        };
        question.spawn(profile, &plain, |it, context| random_lasso(&it.netlist, context));
    }
    if !options.runs(Engine::Ic3) {
        return Ok(None);
    }
    question.spawn(Profile::new("k-liveness", K_LIVENESS.get()), &plain, k_liveness);
    let stabilised = Stabilised::new(netlist, terms, context)?;
    if let Some(proof) = stabilised.settled(context)? {
        let outcome = question.conclude(proof, context)?;
        return Ok(Some(Outcome {
            backend: "k-liveness",
            configuration: "k-liveness.stable",
            ..outcome
        }));
    } else if stabilised.is_gain() {
        question.spawn(
            Profile::new("k-liveness.stable", STABLE_K_LIVENESS.get()),
            &stabilised,
            k_liveness,
        );
    }
    question.spawn(Profile::new("rlive", RLIVE.get()), &stabilised, rlive);
    Ok(None)
}

/// The system that is bad at the end of each round, and the marks of the conditions.
fn rounds(
    model: &Model,
    justice: usize,
    reconstruction: &mut Reconstruction,
) -> (System, Vec<Term>) {
    let (mut system, conditions) = (System::whole(model, None), model.recurring(justice));
    let terms = &mut system.terms;
    let mut marks = vec![Term::FALSE];
    system.bad = terms.all(conditions.iter().copied());
    if conditions.len() != 1 {
        marks = conditions.iter().map(|_| terms.variable(Sort::BOOL)).collect();
        let are_met =
            Vec::from_iter(marks.iter().zip(conditions).map(|(&it, now)| terms.or(it, now)));
        system.bad = terms.all(are_met.iter().copied());
        for (&var, is_met) in marks.iter().zip(are_met) {
            let next = Some(terms.ite(system.bad, Term::FALSE, is_met));
            let mark = State { var, init: Some(Term::FALSE), next };
            system.states.push(mark);
            reconstruction.add_helper(mark);
        }
    }
    system.simplify();
    (system, marks)
}

impl Question {
    fn spawn(
        &self,
        profile: Profile,
        problem: &Stabilised,
        engine: fn(&Stabilised, &Context) -> Work<Recurrence>,
    ) {
        let (question, problem) = (self.clone(), problem.clone());
        self.spawner.spawn(profile, move |context| {
            question.conclude(engine(&problem, context)?, context).map(Some)
        });
    }

    fn conclude(&self, mut found: Recurrence, context: &Context) -> Work<Outcome> {
        self.reconstruction.map_recurrence_back(&self.terms, &mut found);
        let (mut trace, start) = match found {
            Recurrence::Ranked(ranking) => return self.proved(*ranking, context),
            Recurrence::Lasso { trace, start } => (trace, start),
        };
        let model = &self.checker.model;
        super::keep_own_variables(model, &mut trace);
        let (memory, may_spend) =
            (model.memory_of(self.justice), |it| context.budget.spend(it).is_ok());
        let lasso = btor2::close_loop(model, self.justice, trace, start, &memory, may_spend);
        let mut trace =
            lasso.ok_or_else(|| Stop::Declined("a loop does not close in the model".into()))?;
        trace.steps.push(Default::default());
        Ok(context.outcome(Verdict::Reachable { property: self.justice, trace }))
    }

    fn proved(&self, ranking: Ranking, context: &Context) -> Work<Outcome> {
        let Self { checker, justice, have_held, .. } = self;
        let circuit = (context.options().certificate && !have_held.is_empty())
            .then(|| ranked_circuit(&checker.model, *justice, ranking, have_held));
        checker.certified(Some(Property::Justice(*justice)), circuit, None, context)
    }
}
