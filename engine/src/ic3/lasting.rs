//! Lemmas that hold for ever. They are never pushed again, and the other engines get them too.

use super::Ic3;
use super::cube::Cube;
use super::relation::Relation;
use crate::budget::Work;

/// The search for such lemmas takes one tick in so many.
const TICKS_PER_SEARCH_TICK: u64 = 10;

impl<R: Relation> Ic3<'_, R> {
    /// Publishes those lemmas of the last frame that are inductive together.
    pub(super) fn find_lasting_lemmas(&mut self) -> Work<()> {
        let (budget, top) = (&self.context.budget, self.frames.top());
        let started = budget.spent();
        if started >= self.next_lasting_search && !self.frames.at(top).is_empty() {
            self.relation.publish_inductive(self.frames.at(top))?;
            let cost = budget.spent() - started;
            self.next_lasting_search = started + TICKS_PER_SEARCH_TICK * cost;
        }
        self.adopt_lasting_lemmas()
    }

    /// Takes over what has been published, by this engine or another.
    pub(super) fn adopt_lasting_lemmas(&mut self) -> Work<()> {
        for cube in self.relation.published() {
            self.context.budget.spend(self.frames.count() / 4)?;
            let top = self.frames.top();
            let first = self.frames.add_lasting(Cube::new(cube.clone()));
            self.relation.add_lemma(&cube, first..=top)?;
            if let Some(diagrams) = &mut self.diagrams {
                diagrams.block(&cube, first..=top)?;
            }
        }
        Ok(())
    }
}
