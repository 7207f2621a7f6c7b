//! Proves two functions alike by running them side by side.
//!
//! ```text
//! graph:     each side is cut into stations: its entry, its end, loop heads and skipped calls
//! rehearsal: some calls on numbers, which leave a trail through the stations of each side
//! align:     how far one side has to go for each step of the other, by those trails
//! guess:     what holds between the two states at each pair of stations, by those trails too
//! induction: the engine checks each step; a counterexample is one more trail to learn from
//! ```
//!
//! Runs on numbers only ever lead to guesses. A proof rests on `graph`, `callees`, `horizon`,
//! `aliasing` and `induction`, and on how `query`, `forward` and `abstraction` put a condition to
//! the engine.

mod abstraction;
mod aliasing;
mod align;
mod callees;
mod coverage;
mod forward;
mod graph;
mod guess;
mod horizon;
mod induction;
mod query;
mod rehearsal;
mod relation;
mod trail;
mod valuation;
mod vocabulary;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use btor2::Model;

use crate::lessons::{Gap, Lessons};
use crate::setting::Setting;
use crate::solver::{Halt, Solver};
use crate::words::Words;
use callees::Callees;
pub use callees::may_help;
use graph::{Cutting, Product, Setback};
use induction::{Induction, Verdict};
use query::Prover;
pub use rehearsal::Rehearsal;
use trail::Run;

/// The ways to cut loops, the likeliest first: those whose rounds vary or are many; only those
/// that compilers do not unroll; all; and as few as can be.
const CUTTINGS: [Cutting; 4] = [
    Cutting { rounds: 2, sure_rounds_per_round: 7 },
    Cutting { rounds: 17, sure_rounds_per_round: 1 },
    Cutting { rounds: 1, sure_rounds_per_round: 1 },
    Cutting { rounds: 34, sure_rounds_per_round: 16 },
];
/// What each plan gets at first. Those that it is too short for get more in the next turn.
const FIRST_SLICE: Duration = Duration::from_secs(3);
const GROWTH: u32 = 4;
/// Premises are proved by recursion, to this depth of calls.
const MAX_PREMISE_DEPTH: usize = 32;

pub enum Attempt {
    Proved(Theorem),
    /// With the place where the proof has got stuck.
    Open(Option<String>),
}

pub struct Theorem {
    /// Its `goal` is that some step of the proof fails.
    pub model: Arc<Model>,
    /// One line for each pair of stations.
    pub invariant: Vec<String>,
    /// What it takes for granted of the functions that are not entered.
    pub premises: Vec<String>,
    pub is_vacuous: bool,
}

#[derive(Clone, Copy)]
struct Plan {
    cutting: Cutting,
    /// Whether calls are skipped wherever they can be, and not only where there is no code.
    skips_all: bool,
}

/// For pairs of callees, the premises under which they are alike, if they are known to be.
type Lemmas = BTreeMap<[u64; 2], Option<Vec<String>>>;

struct Search<'a> {
    setting: &'a Setting<'a>,
    rehearsal: &'a Rehearsal,
    callees: Callees,
    lessons: Lessons,
    lemmas: &'a mut Lemmas,
    /// How many proofs this one is a premise of.
    depth: usize,
    /// The stations of the products that have failed.
    failed: BTreeSet<Vec<String>>,
    doubt: Option<String>,
}

pub fn prove(setting: &Setting, rehearsal: &Rehearsal, solver: Solver) -> Result<Attempt, Halt> {
    Search::new(setting, rehearsal, &mut Lemmas::new(), 0).run(solver)
}

impl<'a> Search<'a> {
    fn new(
        setting: &'a Setting,
        rehearsal: &'a Rehearsal,
        lemmas: &'a mut Lemmas,
        depth: usize,
    ) -> Self {
        let (callees, (lessons, failed, doubt)) = (Callees::of(setting), Default::default());
        Self { setting, rehearsal, callees, lessons, lemmas, depth, failed, doubt }
    }

    fn run(mut self, solver: Solver) -> Result<Attempt, Halt> {
        // An optimiser inlines and moves calls, and a patch leaves most of them alone.
        let is_patch = !self.setting.sides[0].is_source;
        let skippings =
            [is_patch, !is_patch].into_iter().filter(|&all| !all || self.callees.has_choice());
        let mut plans: Vec<Plan> = skippings
            .flat_map(|skips_all| CUTTINGS.map(|cutting| Plan { cutting, skips_all }))
            .collect();
        if !may_help(self.setting) {
            plans.truncate(1);
        }
        let mut slice = FIRST_SLICE;
        while !plans.is_empty() {
            let turn = if plans.len() == 1 { Duration::MAX } else { slice };
            let mut slow = BTreeSet::new();
            for plan in std::mem::take(&mut plans) {
                if solver.is_late() {
                    return Ok(Attempt::Open(self.doubt));
                }
                match self.follow(plan, solver.for_slice(turn), &mut slow) {
                    Ok(Some(theorem)) => return Ok(Attempt::Proved(theorem)),
                    Ok(None) => {}
                    Err(Halt::Slice) => plans.push(plan),
                    Err(Halt::Unknown(..)) => return Ok(Attempt::Open(self.doubt)),
                    Err(error) => return Err(error),
                }
            }
            slice = slice.saturating_mul(GROWTH);
        }
        Ok(Attempt::Open(self.doubt))
    }

    /// `slow` holds the stations of the products that have run out of time in this turn.
    fn follow(
        &mut self,
        plan: Plan,
        solver: Solver,
        slow: &mut BTreeSet<Vec<String>>,
    ) -> Result<Option<Theorem>, Halt> {
        loop {
            let (words, skipped) = (Words::rewriting(), self.callees.skipped(plan.skips_all));
            let product = match Product::new(
                &words,
                self.setting,
                &self.lessons,
                &skipped,
                plan.cutting,
                solver.end(),
            ) {
                _ if solver.is_late() => return Err(Halt::Slice),
                Ok(product) => product,
                Err(Setback::Enter(name)) => {
                    self.callees.enter(&name);
                    continue;
                }
                Err(Setback::Refused(doubt)) => {
                    self.doubt.get_or_insert(doubt);
                    return Ok(None);
                }
            };
            let stations = product.station_names();
            if self.failed.contains(&stations) || slow.contains(&stations) {
                return Ok(None);
            }
            let mut prover = Prover::new(&product, solver);
            let verdict = self.induce(&product, &mut prover);
            if verdict.is_err() {
                slow.insert(stations.clone());
            }
            match verdict? {
                Verdict::Stuck(_, Some(Gap::Escape(site)))
                    if self.lessons.escaping.insert(site) => {}
                Verdict::Stuck(doubt, _) => {
                    self.doubt.get_or_insert(doubt);
                    self.failed.insert(stations);
                    return Ok(None);
                }
                Verdict::Proved(invariant) => {
                    let Some(premises) = self.discharge(&product, solver)? else { continue };
                    let is_vacuous = self.rehearsal.calls.is_empty()
                        && horizon::is_vacuous(&product, &mut prover)?;
                    return Ok(Some(Theorem {
                        model: prover.summary(),
                        invariant,
                        premises,
                        is_vacuous,
                    }));
                }
            }
        }
    }

    fn induce(&self, product: &Product, prover: &mut Prover) -> Result<Verdict, Halt> {
        let mut runs = Run::rehearsed(product, self.rehearsal);
        let escapes = |gap: &Gap| matches!(gap, Gap::Escape(_));
        if let Some(gap) =
            runs.iter().flat_map(|run| run.gaps.iter().flatten().copied()).find(escapes)
        {
            return Ok(Verdict::Stuck("an index leaves its array".into(), Some(gap)));
        }
        let (worth, mut first) = (horizon::worth(product, &runs, prover)?, None);
        coverage::cover(product, &mut runs, prover)?;
        // The optimised side has the fewer stations, unless one of its loops does less in a round.
        for leader in [1, 0] {
            for induction in Induction::candidates(product, &worth, &runs, leader) {
                match induction.run(prover)? {
                    stuck @ Verdict::Stuck(_, None) => drop(first.get_or_insert(stuck)),
                    verdict => return Ok(verdict),
                }
            }
            if product.is_straight() {
                break;
            }
        }
        if product.is_late() {
            return Err(Halt::Slice);
        }
        Ok(first.unwrap_or(Verdict::Stuck("their loops or calls do not keep step".into(), None)))
    }

    /// The premises of the calls that are skipped. `None` if one of them has to be entered.
    fn discharge(
        &mut self,
        product: &Product,
        solver: Solver,
    ) -> Result<Option<Vec<String>>, Halt> {
        let mut premises = BTreeSet::new();
        for name in product.called() {
            let callee = self.callees.named(name);
            premises.insert(format!(
                "`{name}` keeps to the ABI, and does the same for both from the same call"
            ));
            if callee.is_same {
                continue;
            }
            match self.lemma(callee.entries, solver)? {
                Some(further) => premises.extend(further),
                None => {
                    self.callees.enter(name);
                    return Ok(None);
                }
            }
        }
        Ok(Some(premises.into_iter().collect()))
    }

    fn lemma(&mut self, entries: [u64; 2], solver: Solver) -> Result<Option<Vec<String>>, Halt> {
        // By induction on the depth of the recursion. The outermost proof may be about fewer calls.
        if self.depth > 0 && entries == [0, 1].map(|side| self.setting.sides[side].entry) {
            return Ok(Some(Vec::new()));
        } else if let Some(known) = self.lemmas.get(&entries) {
            return Ok(known.clone());
        }
        let setting = self.setting.of_callees(entries).filter(|_| self.depth < MAX_PREMISE_DEPTH);
        let Some(setting) = setting else { return Ok(None) };
        self.lemmas.insert(entries, None);
        let rehearsal = Rehearsal::new(&setting, &mut fastrand::Rng::with_seed(solver.seed()));
        if rehearsal.difference.is_some() {
            return Ok(None);
        }
        match Search::new(&setting, &rehearsal, self.lemmas, self.depth + 1).run(solver)? {
            Attempt::Proved(theorem) => drop(self.lemmas.insert(entries, Some(theorem.premises))),
            Attempt::Open(_) if solver.is_late() => {
                self.lemmas.remove(&entries);
                return Err(Halt::Slice);
            }
            Attempt::Open(_) => {}
        }
        Ok(self.lemmas[&entries].clone())
    }
}
