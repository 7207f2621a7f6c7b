//! What IC3 needs to know about a system.

use std::ops::{Range, RangeInclusive};

use super::cube::Cube;
use crate::budget::Work;
use crate::circuit::Lit;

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

    /// Publishes as many of these lemmas as are inductive together with the published ones.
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

    /// Whether `cube` may hold in an initial state.
    fn is_initial(&mut self, cube: &[Lit]) -> Work<bool>;

    /// Whether a state of `frame` is bad.
    fn has_bad_state(&mut self, frame: usize) -> Work<bool>;

    /// Whether a state of `frame`, and if so asked one outside `cube`, leads into `cube`.
    /// Earlier literals are more likely to be in the core.
    fn leads_into(&mut self, frame: usize, cube: &[Lit], from_outside: bool) -> Work<bool>;

    /// After a no: the part of `cube` that gives the same answer and is not initial.
    fn core(&mut self, frame: usize, cube: &[Lit]) -> Work<Vec<Lit>>;

    /// After a yes: whether `lit` has to hold in the state found.
    fn holds_in_source(&mut self, frame: usize, lit: Lit) -> Work<bool>;

    /// After a yes: the state found, widened. `sort` puts the literals worth keeping first.
    fn predecessor(
        &mut self,
        frame: usize,
        target: Target,
        sort: impl Fn(&mut [Lit]),
    ) -> Work<Predecessor<Self::Step>>;
}
