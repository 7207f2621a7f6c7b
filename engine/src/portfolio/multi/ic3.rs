//! IC3 on one `bad` line after another, with one netlist and one stock of lemmas for them all.
//!
//! The lemmas of earlier proofs are not given to IC3, whose cubes they would swell. They are tried
//! by induction: the lines that keep each other true, given the lemmas, are proved together.

use std::sync::Arc;

use btor2::{Property, Term, TermMap};
use fastrand::Rng;
use runtime::{Work, engine_of};

use super::open::Open;
use crate::certify::confirm;
use crate::context::{Context, Portfolio};
use crate::engines::ic3::{Style, bit_level_ic3};
use crate::engines::simulation::most_failing_run;
use crate::portfolio::checker::Checker;
use crate::portfolio::paused::Paused;
use crate::preprocess::{Reconstruction, Selectors, reduce_to_netlist};
use crate::solver::Workload;
use crate::system::{Finding, Netlist, Start, System, Unrolling};
use crate::verdict::Outcome;

/// The ticks of each attempt in the first round, and how they grow from round to round.
const FIRST_ALLOWANCE: u64 = 5_000_000;
const GROWTH: u64 = 4;
const SELECTION_TICKS: usize = 10;

struct Prover<'a> {
    open: &'a Open,
    context: &'a Context,
    /// The system before the passes, and the reconstruction that leads back to it.
    original: Arc<System>,
    reconstruction: Reconstruction,
    selectors: Selectors,
    netlist: Netlist,
    /// The netlist as terms. Its arena has those below too.
    reduced: System,
    conditions: Vec<Term>,
    /// They are inductive together.
    lemmas: Vec<Term>,
    paused: Paused<usize, Portfolio<Finding>>,
}

pub fn prove_in_turn(open: &Open, context: &Context) -> Work<()> {
    let Some(mut prover) = Prover::new(open, context)? else { return Ok(()) };
    let (mut ticks, mut random) = (FIRST_ALLOWANCE, Rng::with_seed(context.options().seed));
    while !open.bads().is_empty() {
        prover.try_random_runs(&mut random)?;
        prover.try_induction(ticks)?;
        prover.paused.retain(|&bad| open.contains(Property::Bad(bad)));
        let mut proofs = 0usize;
        for bad in open.bads() {
            if open.contains(Property::Bad(bad)) && prover.try_ic3(bad, ticks)? {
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
    fn new(open: &'a Open, context: &'a Context) -> Work<Option<Self>> {
        let (options, budget) = (context.options(), &context.budget);
        let lines = open.model.bads.iter().enumerate();
        let asked = |(bad, line): (usize, &btor2::Signal)| match open.contains(Property::Bad(bad)) {
            true => line.term,
            false => Term::FALSE,
        };
        let (mut system, mut reconstruction) =
            (System::whole(&open.model, None), Reconstruction::default());
        let selectors = Selectors::new(&mut system, &lines.map(asked).collect::<Vec<_>>());
        let original = Arc::new(system.clone());
        let Some((netlist, terms)) =
            reduce_to_netlist(system, options, &mut reconstruction, budget)?
        else {
            return Ok(None);
        };
        let mut reduced = netlist.to_system(terms);
        let conditions = selectors.conditions(&mut reduced, budget)?;
        Ok(Some(Self {
            open,
            context,
            original,
            reconstruction,
            selectors,
            netlist,
            reduced,
            conditions,
            lemmas: Vec::new(),
            paused: Paused::default(),
        }))
    }

    /// Goes on for as long as they refute something.
    fn try_random_runs(&self, random: &mut Rng) -> Work<()> {
        loop {
            let bads = self.open.bads();
            match most_failing_run(&self.select(&bads)?, random.u64(..), &self.context.budget)? {
                Some(trace) => self.conclude(&bads, Finding::Trace(trace), "simulation.all")?,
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
        let (context, mut paused) = (self.context, std::mem::take(&mut self.paused));
        let start = || {
            let (netlist, terms) = (self.select(&[bad])?, self.reduced.terms.clone());
            let ic3 = move |context: &_| bit_level_ic3(&netlist, terms, Style::USUAL, context);
            Ok(Portfolio::single("ic3.each", context, context.options().unbounded(), ic3))
        };
        let finding = paused.attempt(bad, context, start, |ic3| ic3.resume(ticks))?;
        self.paused = paused;
        let Some(finding) = finding else { return Ok(false) };
        if let Finding::Safe(Ok(invariant)) = &finding
            && invariant.helpers.is_empty()
            && invariant.depth == 1
        {
            // The arenas have the same variables, but both may have grown since the attempt began.
            let mut copies =
                TermMap::from_iter(self.netlist.leaves().map(|(_, name)| (name, name)));
            for &lemma in &invariant.conjuncts {
                self.lemmas.push(self.reduced.terms.import(&invariant.terms, lemma, &mut copies));
            }
            self.lemmas.sort();
            self.lemmas.dedup();
        }
        let is_proved = matches!(finding, Finding::Safe(_));
        self.conclude(&[bad], finding, "ic3.each").map(|()| is_proved)
    }

    fn try_induction(&mut self, ticks: u64) -> Work<()> {
        let open = self.open.bads().into_iter();
        let candidates: Vec<Candidate> = open.map(|bad| (bad, self.conditions[bad])).collect();
        let (system, lemmas) = (self.reduced.clone(), self.lemmas.clone());
        let induction = move |context: &Context| by_induction(system, lemmas, candidates, context);
        let options = self.context.options().unbounded();
        match Portfolio::single("kind.all", self.context, options, induction)
            .resume(ticks)?
            .flatten()
        {
            Some((bads, finding)) => self.conclude(&bads, finding, "kind.all"),
            None => Ok(()),
        }
    }

    fn conclude(&self, bads: &[usize], finding: Finding, configuration: &'static str) -> Work<()> {
        match self.reconstruction.map_back(&self.reduced.terms, finding) {
            Finding::Trace(trace) => {
                self.open.refute([bads, &self.open.bads()].concat(), &trace, 0, configuration)
            }
            proof => {
                let (model, system) = (self.open.model_of(bads), Arc::clone(&self.original));
                let outcome = Checker { model, system }.check(proof, self.context)?;
                let backend = engine_of(configuration);
                self.open.settle_all(bads, &Outcome { backend, configuration, ..outcome });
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
