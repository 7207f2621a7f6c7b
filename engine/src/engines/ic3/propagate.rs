//! Propagation: a lemma ¬c of frame i moves up if UNSAT(Fᵢ ∧ T ∧ c′).

use runtime::Work;

use super::Ic3;
use super::cube::Cube;
use super::relation::Relation;

impl<R: Relation> Ic3<'_, R> {
    /// Returns a frame that equals the next, and so is an inductive invariant.
    pub(super) fn propagate(&mut self) -> Work<Option<usize>> {
        for frame in self.frames.take_lowest_changed()..self.frames.top() {
            self.relation.tidy(frame, self.frames.from(frame));
            let mut lemmas = self.frames.at(frame).to_vec();
            lemmas.sort_by_key(|lemma| lemma.len());
            for lemma in lemmas {
                self.context.budget.spend(self.frames.at(frame).len() / 4)?;
                if !self.frames.at(frame).contains(&lemma) {
                    continue;
                }
                if self.blocked_together_until(frame + 1, &lemma)?.is_some() {
                    self.frames.remove(frame, &lemma);
                    continue;
                }
                self.relation.refocus(frame);
                if let Some(core) = self.inductive_core(frame + 1, &lemma, false)? {
                    self.add_lemma(frame + 1, Cube::new(core))?;
                }
            }
            let is_fixpoint = self.diagrams.as_ref().is_some_and(|all| all.is_fixpoint(frame));
            if is_fixpoint || self.frames.at(frame).is_empty() {
                return Ok(Some(frame));
            }
        }
        self.frames.take_lowest_changed();
        Ok(None)
    }
}
