//! A question about two functions: random tests first, and then a proof on the product program,
//! which fuzzing and a search for a difference join unless it is quick.

use std::sync::Arc;

use btor2::word::Words;
use engine::{Context, Monitor, Options, Portfolio, Verdict};
use runtime::{Profile, Schedule, Stop, Work, lock, tunable};

use super::cegar::{Cegar, Notes};
use super::strategy::Decision;
use super::{Outcome, confirm};
use crate::equivalence::{self, ProofSearch, Theorem};
use crate::execute::interpreter::Witness;
use crate::execute::random::Fuzzer;
use crate::execute::replay::{Replay, TICKS_PER_STEP};
use crate::query::Query;
use crate::question::{Layer, Question, Separation};
use crate::solver;
use crate::trace::LiftedTrace;

tunable! {
    /// The ticks that a proof of equivalence gets before the search for a difference starts, unless it gets stuck.
    HEAD_START: "riscv.product-head-start" = 200_000_000, 1..=u64::MAX;
    /// Without a deadline, how many times that it may go on once that search has given up.
    PATIENCE: "riscv.product-patience" = 30, 0..=u64::MAX;
}

/// How much less time a proof gets that a run has shown to be unlikely.
const IMPATIENCE: u64 = 10;

/// How many times sooner than that search the fuzzer starts.
const FUZZING_LEAD: u64 = 10;
/// How much longer it goes on in the place of a search that has given up.
const PERSISTENCE: usize = 4;
/// What it costs to look at a difference, in runs of its call.
const REPLAYS: usize = 10;

/// It ends once it covers nothing new, so a large share costs a proof little.
const FUZZING: Profile = Profile::new("riscv.fuzzing", 6);
const PRODUCT: Profile = Profile::new("lockstep", 3);
const SEARCH: Profile = Profile { schedule: Schedule::Fading, ..Profile::new("riscv.search", 1) };

impl Question<'_> {
    /// Whether the call of a `mismatch` between two other builds shows one here too.
    pub(crate) fn differs_on(&self, mismatch: &LiftedTrace) -> bool {
        let Ok(query) = Query::new(self) else { return false };
        let (witness, patience) = (&mismatch.witness, 2 * mismatch.step);
        let step = Replay::new(&Words::default(), &query, witness, patience).goal();
        step.is_some_and(|step| confirm::objection(&query, witness, step).is_none())
    }

    /// A proof of a comparison that may assume a `separation`, if one is found.
    pub(crate) fn prove_apart(
        &self,
        separation: Separation,
        options: &Options,
        monitor: &Monitor,
    ) -> Option<Outcome> {
        let query = Arc::new(Query { separation, ..Query::new(self).ok()? });
        let search = ProofSearch::new(Arc::clone(&query), options.seed);
        let theorem = search
            .prove(&Context::new(&Options { checks_refutations: true, ..options.clone() }, monitor))
            .ok()?
            .filter(|it| !it.is_vacuous)?;
        let mut outcome = proved(theorem);
        outcome.assumptions.splice(..0, query.stated_assumptions(self));
        outcome.warnings.clone_from(&query.warnings);
        Some(outcome)
    }
}

/// Whether a question gains by the product program.
pub fn applies(Cegar { query, bound, .. }: &Cegar, layer: Layer) -> bool {
    query.is_comparison()
        && bound.is_none()
        && matches!(layer, Layer::Blocks | Layer::ValueSets)
        && (query.sides[0].is_source || equivalence::may_help(query))
}

pub fn decide(mut cegar: Cegar, layer: Layer, task: &Context) -> Work<Decision> {
    let search = ProofSearch::new(Arc::clone(&cegar.query), task.options().seed);
    if let Some(difference) = &search.tests.difference
        && let Some(outcome) = confirmed(&mut cegar, difference, task)?
    {
        return Ok(outcome);
    }
    let decision = race(&cegar, &search, layer, task);
    lock(&cegar.notes).stuck_at = search.stuck_at();
    decision
}

/// The decision for a call on which a test has seen the sides differ within so many steps.
fn confirmed(
    cegar: &mut Cegar,
    (witness, steps): &(Witness, usize),
    task: &Context,
) -> Work<Option<Decision>> {
    task.budget.spend(REPLAYS * TICKS_PER_STEP * steps)?;
    match Replay::new(&Words::default(), &cegar.query, witness, *steps).goal() {
        Some(step) if !is_objected(cegar, witness, step) => cegar.confirm(witness, step, task),
        _ => Ok(None),
    }
}

fn fuzz(mut cegar: Cegar, persistence: usize, task: &Context) -> Work<Option<Decision>> {
    let (query, mut random) = (
        Arc::clone(&cegar.query),
        fastrand::Rng::with_seed(!task.options().seed ^ persistence as u64),
    );
    let mut fuzzer = Fuzzer::new(&query, &mut random);
    while let Some(difference) = fuzzer.next_difference(persistence, &task.budget)? {
        if let Some(outcome) = confirmed(&mut cegar, &difference, task)? {
            return Ok(Some(outcome));
        }
    }
    Ok(None)
}

fn search_then_fuzz(cegar: Cegar, layer: Layer, task: &Context) -> Work<Option<Decision>> {
    match super::search(cegar.clone(), layer, task) {
        Ok(Outcome { verdict: Verdict::Reachable { ref trace, .. }, .. })
            if is_objected(&cegar, &trace.witness, trace.step) => {}
        Err(Stop::Declined(reason)) => _ = lock(&cegar.notes).gave_up.get_or_insert(reason),
        other => return other.map(Some),
    }
    let reason = lock(&cegar.notes).gave_up.clone().unwrap_or_default();
    fuzz(cegar, PERSISTENCE, task)?.map(Some).ok_or(Stop::Declined(reason))
}

/// Whether a difference is one that C allows. A proof may still show that there is no other.
fn is_objected(cegar: &Cegar, witness: &Witness, step: usize) -> bool {
    let Some(reason) = confirm::objection(&cegar.query, witness, step) else { return false };
    tracing::debug!(step, "{reason}");
    let mut notes = lock(&cegar.notes);
    (notes.obstacle, notes.gave_up) = (Some(reason.clone()), Some(reason));
    true
}

fn race(cegar: &Cegar, search: &ProofSearch, layer: Layer, task: &Context) -> Work<Decision> {
    let mut portfolio = Portfolio::new(task, task.options().clone());
    let (own, slice) = (search.clone(), HEAD_START.get() / FUZZING_LEAD);
    portfolio
        .spawner()
        .spawn(PRODUCT, move |task| own.prove(task)?.map(|it| certified(it, task)).transpose());
    if let Some(outcome) = give_head_start(&mut portfolio, slice)? {
        return Ok(outcome);
    }
    let own = cegar.clone();
    portfolio.spawner().spawn(FUZZING, move |task| fuzz(own, 1, task));
    for _ in (0..FUZZING_LEAD).take_while(|_| search.stuck_at().is_none()) {
        if let Some(outcome) = give_head_start(&mut portfolio, slice)? {
            return Ok(outcome);
        }
    }
    // What stops an unrolling, such as a call of an import, need not stop the proof.
    let own = cegar.clone();
    portfolio.spawner().spawn(SEARCH, move |task| search_then_fuzz(own, layer, task));
    let mut patience = PATIENCE.get();
    loop {
        if let Some(outcome) = portfolio.resume(HEAD_START.get())? {
            return Ok(outcome);
        } else if task.options().deadline.is_none()
            && let Notes { gave_up: Some(reason), obstacle, .. } = &*lock(&cegar.notes)
        {
            let cost = if obstacle.is_some() { IMPATIENCE } else { 1 };
            patience = patience.checked_sub(cost).ok_or_else(|| Stop::Declined(reason.clone()))?;
        }
    }
}

/// That its tasks all give up is no end, as more are to come.
fn give_head_start(portfolio: &mut Portfolio<Decision>, ticks: u64) -> Work<Option<Decision>> {
    match portfolio.resume(ticks) {
        Err(Stop::Declined(_)) => Ok(None),
        other => other,
    }
}

fn proved<W>(Theorem { model, invariant, premises, assumed, is_vacuous }: Theorem) -> Outcome<W> {
    let verdict = Verdict::Proved { vacuous: is_vacuous, certificate: None, invariant: None };
    let outcome = Outcome::new(verdict, PRODUCT.name).with_invariant(&invariant);
    Outcome { model: Some(model), assumptions: premises, assumed_callees: assumed, ..outcome }
}

/// The outcome of a proof, with a certificate if one is wanted.
fn certified(theorem: Theorem, task: &Context) -> Work<Decision> {
    let model = Arc::clone(&theorem.model);
    let mut outcome = proved(theorem);
    if task.options().certificate
        && let Verdict::Proved { certificate, .. } = &mut outcome.verdict
        && let Verdict::Proved { certificate: made, .. } =
            solver::decide_stateless(task, &model)?.verdict
    {
        *certificate = made;
    }
    Ok(outcome)
}
