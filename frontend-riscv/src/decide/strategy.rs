//! Which models are built, in what order, and how long the engine may take over each.
//!
//! An unrolling that leaves no run unfinished decides the question. If the first is not like that,
//! ever deeper ones, which find bugs, take turns with the model of blocks, which finds proofs.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use fastrand::Rng;

use super::settle::{Found, Inquiry, Settled};
use super::trial::find_call;
use crate::layers::{Cut, Obligation, Strength, Unrolling, blocks, pinned, stepwise, unrolled};
use crate::lessons::{Gap, Site};
use crate::question::Layer;
use crate::solver::{Halt, Proof, Solver};
use crate::symbolic::Limits;

/// The rounds of the first unrolling: enough for a loop over the bits of a register.
const SURVEY_ROUNDS: u64 = 66;
/// The rounds of the next. A loop that only the solver knows to end is cheapest if barely unrolled.
const LEAST_ROUNDS: u64 = 2;
/// The rounds from which an invariant is worth looking for, and from which IC3 is worth running.
const INVARIANT_ROUNDS: u64 = 9;
const PROOF_ROUNDS: u64 = 37;
/// About a tenth of a second.
const FIRST_WORK: usize = 400_000;
/// About a gigabyte of terms.
const MAX_WORK: usize = 30_000_000;
const FIRST_SLICE: Duration = Duration::from_millis(500);
/// The search for an invariant has to start over when it is cut short, so it gets several.
const INVARIANT_SLICES: u32 = 6;
/// Trials do not look at the clock, so they stay under about a second.
const FIRST_TRIAL_STEPS: usize = 50_000;
const MAX_TRIAL_STEPS: usize = 2_000_000;
/// By how much rounds and work grow from one turn to the next.
const GROWTH: u64 = 4;

pub enum Conclusion {
    Found(Box<Found>),
    /// With the invariant, if the proof has one.
    Clear(Proof, Vec<String>),
}

pub struct Strategy<'a, 's> {
    inquiry: &'a mut Inquiry<'s>,
    solver: Solver<'a>,
    layer: Layer,
    limits: Limits,
    /// It doubles after a turn that it was too short for.
    slice: Duration,
    is_slice_short: bool,
    /// The least time that the model of blocks gets in its next turn.
    proof_slice: Duration,
    /// The most rounds that there was enough work for.
    affordable_rounds: u64,
    trial_steps: usize,
    random: Rng,
    /// The loops that the first unrolling has left open. Absent until there has been one.
    open_loops: Option<BTreeSet<Site>>,
    system: Option<Cut>,
    /// The last step up to which nothing happens.
    pub cleared: Option<usize>,
}

/// What an attempt has come to: `None` if it is the next one's turn.
type Attempt = Result<Option<Settled>, Halt>;

type Approach<'a, S> = &'a dyn Fn(&mut S) -> Attempt;

impl<'a, 's> Strategy<'a, 's> {
    pub fn new(inquiry: &'a mut Inquiry<'s>, solver: Solver<'a>, layer: Layer) -> Self {
        let limits = Limits {
            rounds: SURVEY_ROUNDS,
            work: FIRST_WORK,
            deadline: solver.deadline(),
            bound: inquiry.bound,
            has_value_sets: layer == Layer::ValueSets,
        };
        Self {
            inquiry,
            solver,
            layer,
            limits,
            slice: FIRST_SLICE,
            is_slice_short: false,
            proof_slice: FIRST_SLICE / 2,
            affordable_rounds: LEAST_ROUNDS,
            trial_steps: FIRST_TRIAL_STEPS,
            random: Rng::with_seed(solver.seed()),
            open_loops: None,
            system: None,
            cleared: None,
        }
    }

    pub fn conclude(&mut self) -> Result<Conclusion, Halt> {
        loop {
            let attempt =
                if self.layer == Layer::Machine { self.step_by_step() } else { self.take_turn() };
            match attempt? {
                Some(Settled::Found(found)) => return Ok(Conclusion::Found(found)),
                Some(Settled::Clear(proof)) => {
                    let invariant = self.system.take().map(|system| system.invariant);
                    return Ok(Conclusion::Clear(proof, invariant.unwrap_or_default()));
                }
                Some(Settled::Learnt) => self.system = None,
                // Only the model of blocks can have such a trace, and it would give it again.
                Some(Settled::TooLong) => (self.layer, self.system) = (Layer::Unrolled, None),
                None if self.solver.is_late() => return Err(Halt::Unknown("timeout".into(), None)),
                None => {}
            }
        }
    }

    fn step_by_step(&mut self) -> Attempt {
        let obligation = stepwise(self.inquiry.setting, &self.inquiry.lessons);
        let settled = self.inquiry.settle(&obligation, self.solver, self.inquiry.bound, false);
        if let Err(Halt::Unknown(_, cleared)) = settled {
            self.cleared = cleared;
        }
        settled.map(Some)
    }

    fn take_turn(&mut self) -> Attempt {
        let start = Instant::now();
        let (obligation, unrolling) =
            unrolled(self.inquiry.setting, &self.inquiry.lessons, self.limits);
        if self.open_loops.is_none() && obligation.gaps.contains_key(&Gap::Exhausted) {
            self.open_loops = Some(unrolling.open_loops);
            self.limits.rounds = LEAST_ROUNDS;
            return Ok(None);
        }
        match self.in_slice(|this, solver| this.inquiry.check_exhaustion(&obligation, solver))? {
            Some(Settled::Clear(_)) => {
                self.system = None;
                return self.inquiry.settle(&obligation, self.solver, None, false).map(Some);
            }
            Some(Settled::Learnt) => return Ok(Some(Settled::Learnt)),
            _ => {}
        }
        // Where the rounds can no longer grow for lack of work or of time, they count as enough.
        let rounds = if unrolling.is_out_of_work || self.is_slice_short {
            u64::MAX
        } else {
            self.limits.rounds
        };
        // As long as the unrolling has taken, so that neither search starves the other.
        let share = start.elapsed().max(self.proof_slice);
        let attempts: [(u64, Approach<Self>); 4] = [
            (0, &|this| {
                this.in_slice(|this, solver| this.seek_bug(&obligation, &unrolling, solver))
            }),
            (INVARIANT_ROUNDS, &|this| this.seek_invariant(&unrolling)),
            (INVARIANT_ROUNDS, &Self::try_calls),
            (PROOF_ROUNDS, &|this| this.seek_proof(share)),
        ];
        for (_, attempt) in attempts.into_iter().filter(|&(least, _)| least <= rounds) {
            if self.solver.is_late() {
                return Ok(None);
            } else if let Some(settled) = attempt(self)? {
                return Ok(Some(settled));
            }
        }
        self.grow(&unrolling).map(|()| None)
    }

    fn in_slice(&mut self, attempt: impl FnOnce(&mut Self, Solver) -> Attempt) -> Attempt {
        let outcome = attempt(self, self.solver.for_slice(self.slice));
        let is_short = matches!(outcome, Err(Halt::Slice));
        self.is_slice_short |= is_short;
        if is_short { Ok(None) } else { outcome }
    }

    fn seek_invariant(&mut self, unrolling: &Unrolling) -> Attempt {
        let is_due =
            self.system.as_ref().is_none_or(|system| system.strength == Strength::OutOfTime);
        let surveyed = self.open_loops.as_ref().filter(|loops| !loops.is_empty());
        let loops = surveyed.unwrap_or(&unrolling.open_loops);
        // The model of blocks does not see that a target runs for ever where its source ends.
        let is_refinement = self.inquiry.setting.sides[0].is_source;
        if self.layer == Layer::Unrolled || is_refinement || !is_due || loops.is_empty() {
            return Ok(None);
        }
        let Inquiry { setting, lessons, .. } = &self.inquiry;
        let limits = Limits { rounds: SURVEY_ROUNDS, ..self.limits };
        let solver = self.solver.for_slice(self.slice.saturating_mul(INVARIANT_SLICES));
        self.system = blocks(setting, lessons, limits, loops, solver)?;
        match &self.system {
            Some(Cut { obligation, strength: Strength::Sufficient, .. }) => {
                self.inquiry.settle(obligation, self.solver, None, false).map(Some)
            }
            system => {
                self.is_slice_short |=
                    system.as_ref().is_some_and(|system| system.strength == Strength::OutOfTime);
                Ok(None)
            }
        }
    }

    fn seek_bug(
        &mut self,
        obligation: &Obligation,
        unrolling: &Unrolling,
        solver: Solver,
    ) -> Attempt {
        let settled = self.inquiry.settle(obligation, solver, None, true)?;
        if !matches!(settled, Settled::Clear(_)) {
            return Ok(Some(settled));
        }
        let cleared = unrolling.first_exhausted.and_then(|(steps, _)| steps.checked_sub(1));
        self.cleared = self.cleared.max(cleared);
        Ok(None)
    }

    fn try_calls(&mut self) -> Attempt {
        let (setting, steps) = (self.inquiry.setting, self.trial_steps);
        self.trial_steps = MAX_TRIAL_STEPS.min(steps * GROWTH as usize);
        let found =
            self.inquiry.bound.is_none().then(|| find_call(setting, &mut self.random, steps));
        let Some((witness, step)) = found.flatten() else { return Ok(None) };
        let settled =
            self.inquiry.settle(&pinned(setting, &witness, step), self.solver, None, true)?;
        // One call proves nothing.
        Ok(matches!(settled, Settled::Found(_)).then_some(settled))
    }

    fn seek_proof(&mut self, share: Duration) -> Attempt {
        let Some(system) = &self.system else { return Ok(None) };
        self.proof_slice = self.proof_slice.saturating_add(self.proof_slice / 2);
        match self.inquiry.settle(&system.obligation, self.solver.for_slice(share), None, false) {
            Err(Halt::Slice) => Ok(None),
            settled => settled.map(Some),
        }
    }

    fn grow(&mut self, unrolling: &Unrolling) -> Result<(), Halt> {
        let is_stuck =
            unrolling.is_out_of_work && self.limits.work == MAX_WORK && self.system.is_none();
        if let Some((_, site)) =
            unrolling.first_exhausted.filter(|_| is_stuck && !self.is_slice_short)
        {
            let place = self.inquiry.setting.sides[site.side].program.place(site.address);
            return Err(Halt::Unknown(format!("the unrolling is exhausted at {place}"), None));
        }
        if unrolling.is_out_of_work {
            // A recursion that branches takes far more work for a few more rounds.
            let excess = self.limits.rounds - self.affordable_rounds;
            self.limits.rounds = self.affordable_rounds + excess.div_ceil(GROWTH);
        } else if !self.is_slice_short {
            self.affordable_rounds = self.limits.rounds;
            self.limits.rounds = self.limits.rounds.saturating_mul(GROWTH).saturating_add(1);
        }
        if unrolling.is_out_of_work || self.affordable_rounds >= PROOF_ROUNDS {
            self.limits.work = MAX_WORK.min(self.limits.work * GROWTH as usize);
        }
        if std::mem::take(&mut self.is_slice_short) {
            self.slice = self.slice.saturating_mul(2);
        }
        Ok(())
    }
}
