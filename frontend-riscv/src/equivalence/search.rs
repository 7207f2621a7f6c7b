//! Tries several plans for where to cut the two functions, and proves the lemmas about callees
//! that a plan needs. Each plan is a task, which is paused when its turn is over.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::{Arc, Mutex};

use btor2::Model;
use btor2::word::Words;
use engine::invariants::Prover;
use engine::{Context, Portfolio};
use runtime::{Stop, Work, lock, tunable};

use super::callees::{Callees, Likeness, Skipping, may_help};
use super::graph::{Cutting, Product, Setback};
use super::guess::Vocabulary;
use super::induction::{Induced, Induction, Remedy};
use super::run::Run;
use super::{coverage, lookahead, placement};
use crate::execute::random::RandomTests;
use crate::execute::refinement::{Incompleteness, Refinements};
use crate::machine::Exposure;
use crate::query::Query;

tunable! {
    /// The ticks that one plan for an equivalence proof gets before the next has its turn.
    PLAN_TURN: "riscv.plan-turn" = 300_000_000, 1..=u64::MAX;
    /// How often the first plan, if it fails, starts over with other tests, which may align better.
    RESTARTS: "riscv.plan-restarts" = 3, 0..=100;
}

/// The ways to cut loops, the likeliest first: those whose rounds vary or are many; only those
/// that compilers do not unroll; all; and as few as can be.
const CUTTINGS: [Cutting; 4] = [
    Cutting { rounds: 2, sure_rounds_per_round: 7 },
    Cutting { rounds: 17, sure_rounds_per_round: 1 },
    Cutting { rounds: 1, sure_rounds_per_round: 1 },
    Cutting { rounds: 34, sure_rounds_per_round: 16 },
];
/// Premises are proved by recursion, to this depth of calls.
const MAX_PREMISE_DEPTH: usize = 32;

pub struct Theorem {
    /// Its `goal` is that some step of the proof fails.
    pub model: Arc<Model>,
    /// One line for each pair of cut points.
    pub invariant: Vec<String>,
    /// What it takes for granted of the functions that are not entered.
    pub premises: Vec<String>,
    /// Those of them that only another question shows to be alike.
    pub assumed: Vec<String>,
    pub is_vacuous: bool,
}

#[derive(Clone, Copy)]
struct Plan {
    index: usize,
    /// How often it has failed with other random tests.
    restart: u64,
    cutting: Cutting,
    skipping: Skipping,
}

/// For pairs of callees, the premises under which they are alike, if they are known to be.
type Lemmas = BTreeMap<[u64; 2], Option<Vec<String>>>;

/// The search for a proof of one query. Clones share what they find.
#[derive(Clone)]
pub struct ProofSearch {
    query: Arc<Query>,
    pub tests: Arc<RandomTests>,
    callees: Arc<Callees>,
    /// The pairs of callees whose lemmas wait for this proof, and last its own if it is one.
    open_lemmas: Vec<[u64; 2]>,
    lemmas: Arc<Mutex<Lemmas>>,
    shared: Arc<Mutex<Shared>>,
}

/// What the plans learn from each other.
#[derive(Default)]
struct Shared {
    refinements: Refinements,
    /// The callees that cannot be skipped after all.
    entered: BTreeSet<String>,
    /// Plans often come to the same cut points. Only the first to do so goes on.
    owners: BTreeMap<(u64, Vec<String>), usize>,
    stuck_at: Option<String>,
}

impl ProofSearch {
    pub fn new(query: Arc<Query>, seed: u64) -> Self {
        let tests = random_tests(&query, seed);
        let (callees, (open_lemmas, lemmas, shared)) =
            (Callees::of(&query).into(), Default::default());
        Self { query, tests, callees, open_lemmas, lemmas, shared }
    }

    /// Where the first plan to fail has got stuck.
    pub fn stuck_at(&self) -> Option<String> {
        lock(&self.shared).stuck_at.clone()
    }

    /// `None` once every plan has failed.
    pub fn prove(&self, task: &Context) -> Work<Option<Theorem>> {
        let mut skippings = vec![Skipping::All, Skipping::Opaque, Skipping::Outside];
        skippings.dedup_by_key(|it| self.callees.skipped(&self.query, *it, &BTreeSet::new()).len());
        let choices =
            CUTTINGS.into_iter().flat_map(|cutting| skippings.iter().map(move |&it| (cutting, it)));
        let plan = |(index, (cutting, skipping))| Plan { index, restart: 0, cutting, skipping };
        let has_cuts = may_help(&self.query);
        let plans = choices.enumerate().map(plan).filter(|plan| has_cuts || plan.index == 0);
        let mut turns = VecDeque::from_iter(plans.map(|plan| (plan, None)));
        while let Some((plan, paused)) = turns.pop_front() {
            let mut attempt = paused.unwrap_or_else(|| self.start(plan, task));
            match attempt.resume(PLAN_TURN.get()) {
                Ok(Some(Some(theorem))) => return Ok(Some(theorem)),
                Ok(Some(None)) if has_cuts && plan.index == 0 && plan.restart < RESTARTS.get() => {
                    turns.push_back((Plan { restart: plan.restart + 1, ..plan }, None));
                }
                Ok(Some(None)) | Err(Stop::Declined(_)) => {}
                Ok(None) => turns.push_back((plan, Some(attempt))),
                Err(stop) => return Err(stop),
            }
        }
        Ok(None)
    }

    fn start(&self, plan: Plan, task: &Context) -> Portfolio<Option<Theorem>> {
        let mut search = self.clone();
        Portfolio::single("lockstep.plan", task, task.options().clone(), move |task| {
            if plan.restart > 0 {
                search.tests =
                    random_tests(&search.query, task.options().seed ^ plan.restart << 32);
            }
            search.follow(plan, task)
        })
    }

    fn follow(&self, plan: Plan, task: &Context) -> Work<Option<Theorem>> {
        let stuck = |place: String| {
            tracing::debug!(plan = plan.index, "no proof of equivalence: {place}");
            lock(&self.shared).stuck_at.get_or_insert(place);
            Ok(None)
        };
        let mut exposure = Arc::new(Exposure::default());
        loop {
            let (words, mut refinements) =
                (Words::rewriting(), lock(&self.shared).refinements.clone());
            refinements.exposure = Some(Arc::clone(&exposure));
            let skipped =
                self.callees.skipped(&self.query, plan.skipping, &lock(&self.shared).entered);
            let product = Product::new(
                &words,
                &self.query,
                &refinements,
                &skipped,
                plan.cutting,
                &task.budget,
            );
            task.budget.poll()?;
            let product = match product {
                Ok(product) => product,
                Err(Setback::Enter(name)) => {
                    self.enter(&name);
                    continue;
                }
                Err(Setback::Refused(place)) => return stuck(place),
            };
            if let Some(wider) = placement::extend(&self.query, &exposure, &product.leaks) {
                exposure = wider.into();
                continue;
            }
            tracing::debug!(plan = plan.index, exposed = exposure.placements.len(), points = ?product.point_names(), "cut both sides");
            let points = (plan.restart, product.point_names());
            let owner = *lock(&self.shared).owners.entry(points).or_insert(plan.index);
            if owner != plan.index {
                return Ok(None);
            }
            let mut prover = Prover::abstracting(&words, &[product.cell, product.call.probe], task);
            match self.induce(&product, &mut prover, task)? {
                Induced::Stuck(_, Some(Remedy::Escape(site)))
                    if !refinements.escaping.contains(&site) =>
                {
                    lock(&self.shared).refinements.escaping.insert(site);
                }
                Induced::Stuck(_, Some(Remedy::Enter(name)))
                    if self.callees.named(&name).likeness == Likeness::Assumed =>
                {
                    self.enter(&name);
                }
                Induced::Stuck(place, _) => return stuck(place),
                Induced::Proved(invariant) => {
                    let Some(premises) = self.discharge(&product, task)? else { continue };
                    let is_vacuous = self.tests.calls.is_empty()
                        && lookahead::is_vacuous(&product, &mut prover)?;
                    return Ok(Some(Theorem {
                        model: prover.summary().into(),
                        invariant,
                        premises,
                        assumed: product
                            .called()
                            .into_iter()
                            .filter(|it| self.callees.named(it).likeness == Likeness::Assumed)
                            .map(String::from)
                            .collect(),
                        is_vacuous,
                    }));
                }
            }
        }
    }

    fn enter(&self, callee: &str) {
        tracing::debug!(callee, "the call cannot be skipped");
        lock(&self.shared).entered.insert(callee.into());
    }

    fn induce(&self, product: &Product, prover: &mut Prover, task: &Context) -> Work<Induced> {
        let mut runs = Run::of_tests(product, &self.tests);
        for &cause in runs.iter().flat_map(|run| run.incomplete.iter().flatten()) {
            if let Incompleteness::Escape(site) = cause {
                return Ok(Induced::Stuck(
                    "an index leaves its array".into(),
                    Some(Remedy::Escape(site)),
                ));
            }
        }
        let (relevant, mut first) = (lookahead::relevant(product, &runs, prover)?, None);

        // The optimised side has the fewer cut points, unless one of its loops does less in a round.
        for (leader, vocabulary) in [
            (1, Vocabulary::Correspondence),
            (1, Vocabulary::Arithmetic),
            (0, Vocabulary::Arithmetic),
        ] {
            if (leader, vocabulary) == (1, Vocabulary::Arithmetic) {
                coverage::cover(product, &mut runs, prover)?;
            }
            for induction in Induction::candidates(product, &relevant, &runs, leader, vocabulary) {
                match induction.run(prover)? {
                    verdict @ (Induced::Proved(_) | Induced::Stuck(_, Some(Remedy::Escape(_)))) => {
                        return Ok(verdict);
                    }
                    stuck => drop(first.get_or_insert(stuck)),
                }
            }
            if !product.has_cycle() {
                break;
            }
        }
        task.budget.poll()?;
        Ok(first.unwrap_or(Induced::Stuck("their loops or calls do not keep step".into(), None)))
    }

    /// The premises of the calls that are skipped. `None` if one of them has to be entered.
    fn discharge(&self, product: &Product, task: &Context) -> Work<Option<Vec<String>>> {
        let mut premises = BTreeSet::new();
        for name in product.called() {
            let callee = self.callees.named(name);
            premises.insert(callee.premise());
            if callee.likeness != Likeness::Unproved {
                continue;
            }
            let Some(further) = self.lemma(callee.entries, task)? else {
                self.enter(name);
                return Ok(None);
            };
            premises.extend(further);
        }
        Ok(Some(premises.into_iter().collect()))
    }

    fn lemma(&self, entries: [u64; 2], task: &Context) -> Work<Option<Vec<String>>> {
        // By induction on the depth of the recursion. The outermost proof may be about fewer calls.
        if self.open_lemmas.last() == Some(&entries) {
            return Ok(Some(Vec::new()));
        } else if self.open_lemmas.contains(&entries) || self.open_lemmas.len() == MAX_PREMISE_DEPTH
        {
            return Ok(None);
        } else if let Some(known) = lock(&self.lemmas).get(&entries) {
            return Ok(known.clone());
        }
        let Some(query) = self.query.of_callees(entries) else { return Ok(None) };
        let search = Self {
            open_lemmas: [&self.open_lemmas[..], &[entries]].concat(),
            lemmas: Arc::clone(&self.lemmas),
            ..Self::new(query.into(), task.options().seed)
        };
        let theorem = if search.tests.difference.is_some() { None } else { search.prove(task)? };
        let premises = theorem.map(|theorem| theorem.premises);
        lock(&self.lemmas).insert(entries, premises.clone());
        Ok(premises)
    }
}

fn random_tests(query: &Query, seed: u64) -> Arc<RandomTests> {
    RandomTests::new(query, &mut fastrand::Rng::with_seed(seed)).into()
}
