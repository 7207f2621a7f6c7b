//! IC3 on one `bad` line after another, with one netlist and one stock of lemmas for them all.
//!
//! The lemmas of earlier proofs are not given to IC3, whose cubes they would swell. They are tried
//! by induction: the lines that keep each other true, given the lemmas, are proved together.

use std::sync::Arc;

use btor2::{Property, Term};
use fastrand::Rng;

use super::board::Board;
use super::random_runs::most_failing_run;
use crate::Outcome;
use crate::budget::Work;
use crate::circuit::Netlist;
use crate::contest::Lane;
use crate::evidence::Finding;
use crate::ic3::bit_level_ic3;
use crate::judge::Judge;
use crate::passes::reduce_to_netlist;
use crate::proof::confirm;
use crate::race::{Context, aside, aside_within};
use crate::selection::Selectors;
use crate::smt::Workload;
use crate::system::System;
use crate::unroll::{Start, Unrolling};
use crate::way_back::WayBack;

/// The ticks of each attempt in the first round, and how they grow from round to round.
const FIRST_ALLOWANCE: u64 = 5_000_000;
const GROWTH: u64 = 4;
const SELECTION_TICKS: usize = 10;

struct Prover<'a> {
    board: &'a Board,
    context: &'a Context,
    /// The system before the passes, and the way back to it.
    original: Arc<System>,
    way_back: WayBack,
    selectors: Selectors,
    netlist: Netlist,
    /// The netlist as terms. Its arena has those below too.
    reduced: System,
    conditions: Vec<Term>,
    /// They are inductive together.
    lemmas: Vec<Term>,
}

pub fn prove_in_turn(board: &Board, lane: &Lane) -> Work<()> {
    let Some(mut prover) = Prover::new(board, &lane.context)? else { return Ok(()) };
    let (mut ticks, mut random) = (FIRST_ALLOWANCE, Rng::with_seed(lane.options().seed));
    while !board.open_bads().is_empty() {
        prover.try_random_runs(&mut random)?;
        prover.try_induction(ticks)?;
        let mut proofs = 0usize;
        for bad in board.open_bads() {
            if board.is_open(Property::Bad(bad)) && prover.try_ic3(bad, ticks)? {
                proofs += 1;
                // Ever more seldom, since unrelated lines gain nothing from each other's lemmas.
                if proofs.is_power_of_two() {
                    prover.try_induction(ticks)?;
                }
            }
        }
        ticks = ticks.saturating_mul(GROWTH);
    }
    Ok(())
}

impl<'a> Prover<'a> {
    /// Gives none for a model with a large array.
    fn new(board: &'a Board, context: &'a Context) -> Work<Option<Self>> {
        let (options, budget) = (context.options(), &context.budget);
        let lines = board.model.bads.iter().enumerate();
        let asked = |(bad, line): (usize, &btor2::Signal)| match board.is_open(Property::Bad(bad)) {
            true => line.term,
            false => Term::FALSE,
        };
        let (mut system, mut way_back) = (System::whole(&board.model, None), WayBack::default());
        let selectors = Selectors::new(&mut system, &lines.map(asked).collect::<Vec<_>>());
        let original = Arc::new(system.clone());
        let Some((netlist, terms)) = reduce_to_netlist(system, options, &mut way_back, budget)?
        else {
            return Ok(None);
        };
        let mut reduced = netlist.to_system(terms);
        let conditions = selectors.conditions(&mut reduced, budget)?;
        Ok(Some(Self {
            board,
            context,
            original,
            way_back,
            selectors,
            netlist,
            reduced,
            conditions,
            lemmas: Vec::new(),
        }))
    }

    /// Goes on for as long as they refute something.
    fn try_random_runs(&self, random: &mut Rng) -> Work<()> {
        loop {
            let open = self.board.open_bads();
            match most_failing_run(&self.select(&open)?, random, &self.context.budget)? {
                Some(trace) => self.conclude(&open, Finding::Trace(trace), "simulation")?,
                None => return Ok(()),
            }
        }
    }

    fn select(&self, bads: &[usize]) -> Work<Netlist> {
        self.context.budget.spend(SELECTION_TICKS * self.netlist.circuit.size())?;
        Ok(self.selectors.select(&self.netlist, bads))
    }

    /// Whether it has proved the line.
    fn try_ic3(&mut self, bad: usize, ticks: u64) -> Work<bool> {
        let (netlist, terms) = (self.select(&[bad])?, self.reduced.terms.clone());
        let ic3 = move |context: &Context| bit_level_ic3(&netlist, terms, context);
        let Some(finding) = aside_within(ticks, self.context, ic3)? else { return Ok(false) };
        if let Finding::Safe(Ok(invariant)) = &finding
            && invariant.helpers.is_empty()
            && invariant.depth == 1
        {
            self.reduced.terms = invariant.terms.clone();
            self.lemmas.extend(&invariant.conjuncts);
            self.lemmas.sort();
            self.lemmas.dedup();
        }
        let is_proved = matches!(finding, Finding::Safe(_));
        self.conclude(&[bad], finding, "ic3").map(|()| is_proved)
    }

    fn try_induction(&mut self, ticks: u64) -> Work<()> {
        let open = self.board.open_bads().into_iter();
        let candidates: Vec<Candidate> = open.map(|bad| (bad, self.conditions[bad])).collect();
        let (system, lemmas) = (self.reduced.clone(), self.lemmas.clone());
        let induction = move |context: &Context| by_induction(system, lemmas, candidates, context);
        match aside_within(ticks, self.context, induction)?.flatten() {
            Some((bads, finding)) => self.conclude(&bads, finding, "kind"),
            None => Ok(()),
        }
    }

    fn conclude(&self, bads: &[usize], finding: Finding, backend: &'static str) -> Work<()> {
        match self.way_back.carry(&self.reduced.terms, finding) {
            Finding::Trace(trace) => {
                self.board.refute([bads, &self.board.open_bads()].concat(), &trace, 0, backend)
            }
            proof => {
                let (model, system) = (self.board.model_of(bads), Arc::clone(&self.original));
                let judge = move |context: &Context| Judge { model, system }.judge(proof, context);
                let (verdict, warning) = aside(self.context, judge)?;
                let warnings = warning.into_iter().collect();
                self.board.settle_all(bads, &Outcome { verdict, backend, warnings });
                Ok(())
            }
        }
    }
}

/// A `bad` line by its position, with its condition.
type Candidate = (usize, Term);

/// The most candidates that are inductive with the lemmas, and their proof.
fn by_induction(
    mut system: System,
    mut lemmas: Vec<Term>,
    mut candidates: Vec<Candidate>,
    context: &Context,
) -> Work<Option<(Vec<usize>, Finding)>> {
    let mut base = Unrolling::new(system.clone(), Start::Reset, Workload::ManyEasy, context);
    drop_failing(&mut base, &mut candidates, 0)?;
    let mut step = Unrolling::new(system.clone(), Start::Anywhere, Workload::ManyEasy, context);
    for lemma in step.all_at(&lemmas, 0)? {
        step.assert(lemma)?;
    }
    drop_failing(&mut step, &mut candidates, 1)?;
    if candidates.is_empty() {
        return Ok(None);
    }
    let (bads, conditions): (Vec<usize>, Vec<Term>) = candidates.into_iter().unzip();
    lemmas.extend(conditions.iter().map(|&condition| system.terms.not(condition)));
    system.bad = system.terms.any(conditions);
    Ok(Some((bads, confirm(system, lemmas, context)?)))
}

/// Drops candidates until none can fail at `step` where none has failed the step before.
fn drop_failing(
    unrolling: &mut Unrolling,
    candidates: &mut Vec<Candidate>,
    step: usize,
) -> Work<()> {
    (0..=step).try_for_each(|step| unrolling.constrain(step))?;
    loop {
        let conditions: Vec<Term> = candidates.iter().map(|&(_, condition)| condition).collect();
        let failures = unrolling.all_at(&conditions, step)?;
        let mut assumptions = vec![unrolling.terms().any(failures.iter().copied())];
        if let Some(before) = step.checked_sub(1) {
            let earlier = unrolling.all_at(&conditions, before)?;
            assumptions.extend(earlier.into_iter().map(|failure| unrolling.terms().not(failure)));
        }
        if !unrolling.check(&assumptions)? {
            return Ok(());
        }
        let mut values = unrolling.values(&failures)?.into_iter();
        candidates.retain(|_| values.next().is_some_and(|fails| !fails.is_true()));
    }
}
