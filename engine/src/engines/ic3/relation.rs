//! What IC3 needs to know about a system.

use std::ops::{Range, RangeInclusive};

use runtime::Work;

use super::cube::Cube;
use crate::solver::aig::Lit;

/// States that take a step into some target: all of them, unless the relation is abstract.
pub struct Predecessor<S> {
    pub cube: Cube,
    pub step: S,
}

/// Where a step should lead.
#[derive(Clone, Copy)]
pub enum Target<'a> {
    /// The property fails in the state that the step starts from.
    Bad,
    Cube(&'a [Lit]),
}

/// A transition relation with a solver's view of the frames. Frame 0 is the initial states.
///
/// A cube's variables are *atoms*, conditions on the state that the relation numbers from 1.
pub trait Relation {
    /// What the relation needs to remember of a step, to make a trace of a path.
    type Step;

    /// One more than the highest atom.
    fn atom_limit(&self) -> usize;

    /// If the atoms are bits of words: all of them, in runs of at most 8 from one word.
    fn bytes(&self) -> Vec<Range<usize>> {
        Vec::new()
    }

    /// Publishes the largest set L of these lemmas with F∞ ∧ L ∧ T ⇒ L′, where F∞ is what is published.
    fn publish_inductive(&mut self, _lemmas: &[Cube]) -> Work<()> {
        Ok(())
    }

    /// The lemmas that any engine has published since the last call. Later frames will have them.
    fn published(&mut self) -> Vec<Vec<Lit>> {
        Vec::new()
    }

    /// Adds a frame with only the published lemmas.
    fn add_frame(&mut self) -> Work<()>;

    /// Excludes `cube` from these frames.
    fn add_lemma(&mut self, cube: &[Lit], frames: RangeInclusive<usize>) -> Work<()>;

    /// Offers the lemmas that `frame` has now, in place of all that were ever added to it.
    fn tidy<'a>(&mut self, _frame: usize, _lemmas: impl Iterator<Item = &'a Cube> + Clone) {}

    /// Hints that the next queries on `frame` are about other atoms than the last ones.
    fn refocus(&mut self, _frame: usize) {}

    /// SAT(I ∧ c) for `cube` c. It may err towards yes.
    fn is_initial(&mut self, cube: &[Lit]) -> Work<bool>;

    /// SAT(Fᵢ ∧ bad) for `frame` i.
    fn has_bad_state(&mut self, frame: usize) -> Work<bool>;

    /// SAT(Fᵢ ∧ T ∧ c′) for `frame` i and `cube` c, or SAT(Fᵢ ∧ ¬c ∧ T ∧ c′) if `from_outside`.
    /// Earlier literals are more likely to be in the core.
    fn has_predecessor(&mut self, frame: usize, cube: &[Lit], from_outside: bool) -> Work<bool>;

    /// After a no: the part of `cube` that gives the same answer and is not initial.
    fn core(&mut self, frame: usize, cube: &[Lit]) -> Work<Vec<Lit>>;

    /// After a yes: whether `lit` has to hold in the state found.
    fn holds_in_source(&mut self, frame: usize, lit: Lit) -> Work<bool>;

    /// After a yes: the state found, lifted to a cube. `sort` puts the literals worth keeping first.
    fn predecessor(
        &mut self,
        frame: usize,
        target: Target,
        sort: impl Fn(&mut [Lit]),
    ) -> Work<Predecessor<Self::Step>>;
}
