//! The infinite frame F∞: lemmas that are inductive together, and so hold in every frame. They are
//! never propagated again, and the other engines get them too.

use runtime::Work;

use super::Ic3;
use super::cube::Cube;
use super::relation::Relation;

/// The search for such lemmas takes one tick in so many.
const TICKS_PER_SEARCH_TICK: u64 = 10;

impl<R: Relation> Ic3<'_, R> {
    /// Publishes those lemmas of the last frame that are inductive together.
    pub(super) fn extend_infinite_frame(&mut self) -> Work<()> {
        let (budget, top) = (&self.context.budget, self.frames.top());
        let started = budget.spent();
        if started >= self.next_infinite_search && !self.frames.at(top).is_empty() {
            self.relation.publish_inductive(self.frames.at(top))?;
            let cost = budget.spent() - started;
            self.next_infinite_search = started + TICKS_PER_SEARCH_TICK * cost;
        }
        self.import_lemmas()
    }

    /// Takes over what has been published, by this engine or another.
    pub(super) fn import_lemmas(&mut self) -> Work<()> {
        for cube in self.relation.published() {
            self.context.budget.spend(self.frames.count() / 4)?;
            let top = self.frames.top();
            let first = self.frames.add_infinite(Cube::new(cube.clone()));
            self.relation.add_lemma(&cube, first..=top)?;
            if let Some(diagrams) = &mut self.diagrams {
                diagrams.block(&cube, first..=top)?;
            }
        }
        Ok(())
    }
}
