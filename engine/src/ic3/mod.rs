//! IC3, also known as PDR (Bradley; Eén, Mishchenko and Brayton).
//!
//! Frame i holds at least the states that are reached within i steps. Bad states are blocked in the
//! last frame by lemmas, and lemmas move up the frames until two frames are equal.

mod activity;
mod bit_level;
mod cube;
mod diagrams;
mod frames;
mod generalize;
mod lasting;
mod obligations;
mod propagate;
mod relation;
mod value_sets;
mod word_level;

use std::rc::Rc;

use activity::Activity;
pub use bit_level::{Style, bit_level_ic3, styled_ic3};
use cube::Cube;
use diagrams::Diagrams;
use frames::Frames;
use generalize::Effort;
use obligations::{Obligation, Queue};
use relation::{Relation, Target};
use value_sets::Byte;
pub use word_level::word_level_ic3;

use crate::budget::Work;
use crate::circuit::Lit;
use crate::race::Context;

/// An obligation that has been tried this often is dropped; it comes back if it matters.
const MAX_EFFORT: f64 = 20.0;

/// How a run ends.
enum Conclusion<S> {
    /// An obligation that holds an initial state.
    Path(Rc<Obligation<S>>),
    /// The cubes that an inductive invariant excludes.
    Invariant(Vec<Cube>),
    BoundCleared,
}

struct Ic3<'a, R: Relation> {
    relation: R,
    frames: Frames,
    queue: Queue<R::Step>,
    activity: Activity,
    /// The frames once more, while that pays.
    diagrams: Option<Diagrams>,
    bytes: Vec<Byte>,
    /// The tick from which lemmas that hold for ever are looked for again.
    next_lasting_search: u64,
    context: &'a Context,
}

impl<'a, R: Relation> Ic3<'a, R> {
    /// `relation` must have frame 0 and no other.
    fn new(relation: R, context: &'a Context) -> Self {
        let bytes = relation.bytes();
        Self {
            diagrams: Diagrams::new(&bytes, &context.budget),
            bytes: bytes.into_iter().map(Byte::new).collect(),
            next_lasting_search: 0,
            relation,
            frames: Frames::new(),
            queue: Queue::new(),
            activity: Activity::new(),
            context,
        }
    }

    /// After a path, the relation may gain atoms and the run go on.
    fn run(&mut self) -> Work<Conclusion<R::Step>> {
        self.activity.resize(self.relation.atom_limit());
        self.queue.clear();
        loop {
            let top = self.frames.top();
            self.context.report(top);
            if let Some(path) = self.block_bad_states()? {
                return Ok(Conclusion::Path(path));
            }
            self.context.clear(top + 1);
            if self.context.is_bound_cleared() {
                return Ok(Conclusion::BoundCleared);
            }
            self.add_frame()?;
            if let Some(frame) = self.propagate()? {
                return Ok(Conclusion::Invariant(self.frames.from(frame).cloned().collect()));
            }
            self.find_lasting_lemmas()?;
        }
    }

    fn add_frame(&mut self) -> Work<()> {
        self.frames.push();
        let top = self.frames.top();
        if let Some(diagrams) = &mut self.diagrams {
            diagrams.push();
            self.frames.from(top).try_for_each(|lemma| diagrams.block(lemma, top..=top))?;
        }
        self.relation.add_frame()
    }

    /// Clears the last frame of bad states, or finds a path to one.
    fn block_bad_states(&mut self) -> Work<Option<Rc<Obligation<R::Step>>>> {
        let top = self.frames.top();
        loop {
            while let Some((frame, obligation)) = self.queue.pop(top) {
                if frame == 0 || self.relation.is_initial(&obligation.cube)? {
                    return Ok(Some(obligation));
                }
                self.adopt_lasting_lemmas()?;
                self.block(frame, obligation)?;
            }
            self.relation.refocus(top);
            if !self.relation.has_bad_state(top)? {
                return Ok(None);
            }
            let bad = self
                .relation
                .predecessor(top, Target::Bad, |literals| self.activity.sort(literals))?;
            self.queue.push(top, Obligation::new(bad, None));
        }
    }

    /// Blocks an obligation in `frame`, or queues a predecessor that has to go first.
    fn block(&mut self, frame: usize, obligation: Rc<Obligation<R::Step>>) -> Work<()> {
        self.context.budget.spend(self.frames.count() / 4)?;
        let until = match self.frames.blocked_until(frame, &obligation.cube) {
            None => self.blocked_together_until(frame, &obligation.cube)?,
            until => until,
        };
        if let Some(until) = until {
            self.queue.postpone(obligation, frame, until);
            return Ok(());
        }
        obligation.effort.update(|effort| effort + 1.0);
        if obligation.effort.get() > MAX_EFFORT {
            return Ok(());
        }
        self.relation.refocus(frame - 1);
        match self.blocked_part(frame, &obligation.cube, false)? {
            Some(core) => {
                let until = self.learn(frame, core, Effort::for_obligation(&obligation))?;
                self.queue.postpone(obligation, frame, until);
            }
            None => {
                let target = Target::Cube(&obligation.cube);
                let predecessor = self
                    .relation
                    .predecessor(frame - 1, target, |literals| self.activity.sort(literals))?;
                self.queue
                    .push(frame - 1, Obligation::new(predecessor, Some(Rc::clone(&obligation))));
                self.queue.push(frame, obligation);
            }
        }
        Ok(())
    }

    /// The last frame, from `frame` on, in which the diagrams show all of `cube` to be blocked.
    fn blocked_together_until(&mut self, frame: usize, cube: &[Lit]) -> Work<Option<usize>> {
        self.diagrams.take_if(|diagrams| !diagrams.is_worth_keeping());
        self.diagrams.as_mut().map_or(Ok(None), |diagrams| diagrams.blocked_until(frame, cube))
    }

    /// A part of `cube` that cannot be entered from the frame before `frame`, if `cube` cannot.
    fn blocked_part(
        &mut self,
        frame: usize,
        cube: &[Lit],
        from_outside: bool,
    ) -> Work<Option<Vec<Lit>>> {
        let ordered = self.activity.sorted(cube);
        if self.relation.leads_into(frame - 1, &ordered, from_outside)? {
            return Ok(None);
        }
        self.relation.core(frame - 1, &ordered).map(Some)
    }

    /// Makes a lemma of a cube that is blocked in `frame`. Returns the last frame in which it holds.
    fn learn(&mut self, mut frame: usize, cube: Vec<Lit>, effort: Effort) -> Work<usize> {
        let mut cube = self.generalize(frame, cube, effort)?;
        self.activity.bump(&cube);
        while frame < self.frames.top() {
            self.relation.refocus(frame);
            let Some(core) = self.blocked_part(frame + 1, &cube, true)? else { break };
            (frame, cube) = (frame + 1, core);
        }
        self.add_lemma(frame, Cube::new(cube.clone()))?;
        for sibling in self.widen(frame, &cube)?.into_iter().map(Cube::new) {
            if self.frames.blocked_by(frame, &sibling).is_none() {
                self.add_lemma(frame, sibling)?;
            }
        }
        Ok(frame)
    }

    fn add_lemma(&mut self, frame: usize, cube: Cube) -> Work<()> {
        self.context.budget.spend(self.frames.count() / 4)?;
        let first = self.frames.add(frame, cube.clone());
        if let Some(diagrams) = &mut self.diagrams {
            diagrams.block(&cube, first..=frame)?;
        }
        self.relation.add_lemma(&cube, first..=frame)
    }
}
