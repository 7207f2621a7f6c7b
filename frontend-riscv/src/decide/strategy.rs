//! Which models are built, in what order, and how long the engine may take over each.
//!
//! An unrolling that leaves no run unfinished decides the question. Otherwise ever deeper
//! unrollings, which find bugs, take turns with the model of blocks, which finds proofs.

use std::time::Duration;

use super::settle::{Found, Inquiry, Settled};
use crate::invariants::strengthen;
use crate::layers::{Obligation, Unrolling, blocks, stepwise, unrolled};
use crate::question::Layer;
use crate::solver::{Halt, Proof, Solver};
use crate::symbolic::Limits;

/// Enough for a loop over the bits of a register.
const FIRST_ROUNDS: u64 = 66;
/// When the work does not allow that, the rounds shrink by this factor, but not below the least.
const ROUNDS_CUT: u64 = 8;
const LEAST_ROUNDS: u64 = 2;
/// About a tenth of a second.
const FIRST_WORK: usize = 400_000;
/// About a gigabyte of terms.
const MAX_WORK: usize = 30_000_000;
const FIRST_SLICE: Duration = Duration::from_millis(1000);
/// By how much rounds and work grow from one turn to the next. Slices double.
const GROWTH: u64 = 4;

pub enum Conclusion {
    Found(Box<Found>),
    /// With the invariant, if the proof has one.
    Clear(Proof, Vec<String>),
}

pub struct Strategy<'a, 's> {
    pub inquiry: &'a mut Inquiry<'s>,
    solver: Solver<'a>,
    layer: Layer,
    limits: Limits,
    slice: Duration,
    /// The model of blocks with its invariant, once that has been found.
    system: Option<(Obligation, Vec<String>)>,
    /// Whether the search for that invariant ran out of time, and should get the next slice too.
    retries_invariant: bool,
    /// The last step up to which nothing happens.
    pub cleared: Option<usize>,
}

/// What a turn has come to: `None` if it is the next one's turn.
type Turn = Result<Option<Conclusion>, Halt>;

impl<'a, 's> Strategy<'a, 's> {
    pub fn new(inquiry: &'a mut Inquiry<'s>, solver: Solver<'a>, layer: Layer) -> Self {
        let limits = Limits {
            rounds: FIRST_ROUNDS,
            work: FIRST_WORK,
            deadline: solver.deadline(),
            bound: inquiry.bound,
        };
        Self {
            inquiry,
            solver,
            layer,
            limits,
            slice: FIRST_SLICE,
            system: None,
            retries_invariant: false,
            cleared: None,
        }
    }

    pub fn conclude(&mut self) -> Result<Conclusion, Halt> {
        loop {
            let turn =
                if self.layer == Layer::Machine { self.step_by_step() } else { self.unroll() };
            if let Some(conclusion) = turn? {
                return Ok(conclusion);
            }
        }
    }

    fn step_by_step(&mut self) -> Turn {
        let obligation = stepwise(self.inquiry.setting, &self.inquiry.lessons);
        let settled = self.inquiry.settle(&obligation, self.solver, self.inquiry.bound, false);
        if let Err(Halt::Unknown(_, cleared)) = settled {
            self.cleared = cleared;
        }
        Ok(self.conclusion(settled?, Vec::new()))
    }

    fn conclusion(&mut self, settled: Settled, invariant: Vec<String>) -> Option<Conclusion> {
        match settled {
            Settled::Found(found) => return Some(Conclusion::Found(found)),
            Settled::Clear(proof) => return Some(Conclusion::Clear(proof, invariant)),
            Settled::Learnt => self.system = None,
            Settled::TooLong => self.layer = Layer::Unrolled,
        }
        None
    }

    fn unroll(&mut self) -> Turn {
        let (obligation, unrolling) =
            unrolled(self.inquiry.setting, &self.inquiry.lessons, self.limits);
        if unrolling.is_out_of_work
            && self.limits.rounds > LEAST_ROUNDS
            && self.limits.work == FIRST_WORK
        {
            self.limits.rounds = LEAST_ROUNDS.max(self.limits.rounds / ROUNDS_CUT);
            return Ok(None);
        }
        let is_exhausted = match self.inquiry.is_exhausted(&obligation, self.sliced()) {
            Err(Halt::Slice) => Some(true),
            other => other?,
        };
        let Some(is_exhausted) = is_exhausted else {
            return Ok(self.conclusion(Settled::Learnt, Vec::new()));
        };
        if !is_exhausted {
            let settled = self.inquiry.settle(&obligation, self.solver, None, false)?;
            return Ok(self.conclusion(settled, Vec::new()));
        }
        let turns = [Self::seek_invariant, Self::seek_bug, Self::seek_proof];
        for turn in turns {
            match turn(self, &obligation, &unrolling) {
                Ok(Some(settled)) => {
                    let invariant = self.system.take().map(|(_, invariant)| invariant);
                    return Ok(self.conclusion(settled, invariant.unwrap_or_default()));
                }
                Ok(None) | Err(Halt::Slice) => {}
                Err(halt) => return Err(halt),
            }
        }
        self.grow(&unrolling).map(|()| None)
    }

    fn sliced(&self) -> Solver<'a> {
        self.solver.for_slice(self.slice)
    }

    fn seek_invariant(
        &mut self,
        _: &Obligation,
        unrolling: &Unrolling,
    ) -> Result<Option<Settled>, Halt> {
        if self.layer != Layer::Blocks || self.system.is_some() || unrolling.open_loops.is_empty() {
            return Ok(None);
        }
        let Inquiry { setting, lessons, .. } = &self.inquiry;
        let Some((mut system, vocabulary)) =
            blocks(setting, lessons, self.limits, &unrolling.open_loops)
        else {
            return Ok(None);
        };
        let invariant = match strengthen(&mut system, &vocabulary, self.sliced()) {
            Ok(invariant) if invariant.is_sufficient => {
                let settled = self.inquiry.settle(&system, self.solver, None, false)?;
                self.system = Some((system, invariant.text));
                return Ok(Some(settled));
            }
            Ok(invariant) => Some(invariant.text),
            Err(Halt::Slice) => None,
            Err(halt) => return Err(halt),
        };
        self.retries_invariant = invariant.is_none();
        self.system = Some((system, invariant.unwrap_or_default()));
        Ok(None)
    }

    fn seek_bug(
        &mut self,
        obligation: &Obligation,
        unrolling: &Unrolling,
    ) -> Result<Option<Settled>, Halt> {
        let settled = self.inquiry.settle(obligation, self.sliced(), None, true)?;
        if !matches!(settled, Settled::Clear(_)) {
            return Ok(Some(settled));
        } else if self.inquiry.obstacle.is_none() {
            self.cleared = unrolling
                .first_exhausted
                .and_then(|(steps, _)| steps.checked_sub(1))
                .max(self.cleared);
        }
        Ok(None)
    }

    fn seek_proof(&mut self, _: &Obligation, _: &Unrolling) -> Result<Option<Settled>, Halt> {
        let Some((system, _)) = &self.system else { return Ok(None) };
        let settled = self.inquiry.settle(system, self.solver.for_slice(self.slice), None, false);
        if matches!(settled, Ok(Settled::TooLong))
            || self.retries_invariant && matches!(settled, Err(Halt::Slice))
        {
            self.system = None;
        }
        Ok(Some(settled?))
    }

    fn grow(&mut self, unrolling: &Unrolling) -> Result<(), Halt> {
        let is_at_most = unrolling.is_out_of_work && self.limits.work == MAX_WORK;
        if let Some((_, site)) =
            unrolling.first_exhausted.filter(|_| is_at_most && self.system.is_none())
        {
            let place = self.inquiry.setting.sides[site.side].program.place(site.address);
            return Err(Halt::Unknown(format!("the unrolling is exhausted at {place}"), None));
        }
        self.limits.work = MAX_WORK.min(self.limits.work * GROWTH as usize);
        if !unrolling.is_out_of_work {
            self.limits.rounds = self.limits.rounds.saturating_mul(GROWTH);
        }
        self.slice = self.slice.saturating_mul(2);
        Ok(())
    }
}
