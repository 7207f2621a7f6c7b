//! The decision order for easy queries: assign only what justifies the values that are asked for.
//!
//! A gate's value is justified once the clauses that it demands of its fan-in are satisfied. When
//! all are, and the temporary and lasting clauses hold too, the open leaves may take any value.
//! The far side of a multiplexer is never touched, and the model comes out partly lifted.

use super::ConeSolver;
use super::assignment::Truth;
use crate::circuit::Lit;

/// How far each list of duties is known to be met.
#[derive(Clone, Copy, Default)]
struct Progress {
    trail: usize,
    facts: usize,
    mentioned: usize,
}

#[derive(Clone, Default)]
pub struct Justifier {
    progress: Progress,
    /// The progress at each decision, to return to when it is undone.
    history: Vec<Progress>,
    /// The facts that lasting clauses force on gates, and that other facts do not justify.
    facts: Vec<Lit>,
    /// The numbers of all facts and of pinned variables when `facts` was collected.
    collected_at: (usize, usize),
}

impl Justifier {
    pub fn backtrack(&mut self, level: u32) {
        // Decisions start at level 2.
        let kept = (level as usize).saturating_sub(1);
        if let Some(&progress) = self.history.get(kept) {
            self.progress = progress;
            self.history.truncate(kept);
        }
    }
}

impl ConeSolver {
    /// Prepares the duties of a query, at level 0.
    pub(super) fn start_justifying(&mut self, has_guard: bool) {
        let now = (self.assignment.trail.len(), self.domain.pinned().len());
        if self.justifier.collected_at != now {
            let is_fact = |&lit: &Lit| self.assignment.truth(lit) == Truth::True;
            let facts =
                self.domain.pinned().iter().flat_map(|var| [var.lit(), !var.lit()]).filter(is_fact);
            self.justifier.facts =
                facts.filter(|&fact| self.unmet_demand(fact).is_some()).collect();
            self.justifier.collected_at = now;
            self.ticks += now.1;
        }
        self.justifier.history.clear();
        self.justifier.progress =
            Progress { trail: now.0 + usize::from(has_guard), facts: 0, mentioned: 0 };
    }

    /// The next decision towards a justified model; `None` if there is one already.
    pub(super) fn justifying_decision(&mut self, temporary: Option<&[Lit]>) -> Option<Lit> {
        let mut progress = self.justifier.progress;
        let decision = self.first_duty(&mut progress, temporary);
        self.ticks += 2 + progress.trail - self.justifier.progress.trail;
        self.justifier.progress = progress;
        self.justifier.history.push(progress);
        decision
    }

    fn first_duty(&self, progress: &mut Progress, temporary: Option<&[Lit]>) -> Option<Lit> {
        while let Some(&lit) = self.assignment.trail.get(progress.trail) {
            if let Some(decision) = self.unmet_demand(lit) {
                return Some(decision);
            }
            progress.trail += 1;
        }
        while let Some(&fact) = self.justifier.facts.get(progress.facts) {
            if let Some(decision) = self.unmet_demand(fact) {
                return Some(decision);
            }
            progress.facts += 1;
        }
        if progress.mentioned == 0
            && let Some(decision) = temporary.and_then(|clause| self.way_to_satisfy(clause))
        {
            return Some(decision);
        }
        while let Some(&var) = self.domain.mentioned().get(progress.mentioned) {
            if self.assignment.truth(var.lit()) == Truth::Open {
                return Some(self.assignment.saved_phase(var));
            }
            progress.mentioned += 1;
        }
        None
    }

    #[inline]
    fn unmet_demand(&self, lit: Lit) -> Option<Lit> {
        self.cnf.demands(lit).find_map(|clause| self.way_to_satisfy(clause))
    }

    /// An open literal of `clause`, unless one is true: if possible, one that was true last time.
    #[inline]
    fn way_to_satisfy(&self, clause: &[Lit]) -> Option<Lit> {
        if clause.iter().any(|&lit| self.assignment.truth(lit) == Truth::True) {
            return None;
        }
        let open = clause.iter().copied().filter(|&lit| self.assignment.truth(lit) == Truth::Open);
        if crate::knob(1) == 1 {
            return open
                .min_by_key(|&lit| self.order.age(lit.var()))
                .map(|lit| self.assignment.saved_phase(lit.var()));
        }
        open.min_by_key(|&lit| {
            (self.assignment.saved_phase(lit.var()) != lit, self.order.age(lit.var()))
        })
    }
}
