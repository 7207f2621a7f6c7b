//! Unit propagation with two watched literals.

use super::ConeSolver;
use super::assignment::Truth;
use super::clauses::{ClauseRef, Clauses, Watch};

impl ConeSolver {
    /// Propagates within the domain. A conflict is the clause that became false.
    pub(super) fn propagate(&mut self) -> Result<(), ClauseRef> {
        self.propagate_until::<false>()
    }

    /// Propagates at level 0. Facts outlive the domain, so they must reach every clause.
    pub(super) fn propagate_facts(&mut self) -> Result<(), ClauseRef> {
        self.propagate_until::<true>()
    }

    fn propagate_until<const EVERYWHERE: bool>(&mut self) -> Result<(), ClauseRef> {
        let satisfying = if EVERYWHERE { Truth::True } else { Truth::Outside };
        let assignment = &mut self.assignment;
        let Clauses { store, watches, .. } = &mut self.clauses;

        while let Some(&lit) = assignment.trail.get(assignment.propagated) {
            assignment.propagated += 1;
            let falsified = !lit;
            let span = watches.spans[falsified.index()];
            let (mut position, mut end) = (span.start as usize, span.end as usize);
            self.ticks += 2 + (end - position) / 4;

            while position < end {
                let Watch { blocker, clause } = watches.pool[position];
                if assignment.truth(blocker) >= satisfying {
                    position += 1;
                    continue;
                }
                self.ticks += 1;
                let length = Clauses::length(store, clause);
                let literals = &mut store[clause.start()..][..length];
                let other = crate::solver::aig::Lit::from_index(
                    literals[0].index() ^ literals[1].index() ^ falsified.index(),
                );
                let other_truth = assignment.truth(other);
                if other_truth >= satisfying {
                    watches.pool[position].blocker = other;
                    position += 1;
                    continue;
                }
                match (2..length).find(|&index| assignment.truth(literals[index]) != Truth::False) {
                    Some(index) => {
                        let replacement = literals[index];
                        (literals[0], literals[1], literals[index]) =
                            (other, replacement, falsified);
                        end -= 1;
                        watches.pool[position] = watches.pool[end];
                        watches.push(replacement, Watch { blocker: other, clause });
                    }
                    None if other_truth == Truth::False => {
                        watches.spans[falsified.index()].end = end as u32;
                        return Err(clause);
                    }
                    None => {
                        assignment.assign(other, Some(clause));
                        position += 1;
                    }
                }
            }
            watches.spans[falsified.index()].end = end as u32;
        }
        Ok(())
    }
}
