//! IC3, also known as PDR (Bradley, "SAT-Based Model Checking without Unrolling"; Eén, Mishchenko
//! and Brayton, "Efficient Implementation of Property Directed Reachability").
//!
//! It builds an inductive invariant from many small queries about one step, and never unrolls. With
//! I for the initial states, T for a step under the constraints, and ′ for the next state, the frames
//! keep to
//!
//! ```text
//! F₀ = I      Fᵢ ⇒ Fᵢ₊₁      Fᵢ ∧ T ⇒ F′ᵢ₊₁      Fᵢ ⇒ ¬bad, below the last frame
//! ```
//!
//! Bad states in the last frame become proof obligations. Each is blocked by a lemma that is
//! inductive relative to the frame before, and then generalised (`generalize`). Lemmas move up the
//! frames (`propagate`) until two frames are equal.

mod activity;
mod bit_level;
mod cube;
mod diagrams;
mod frames;
mod generalize;
mod infinite_frame;
mod obligations;
mod propagate;
mod relation;
mod value_sets;
mod word_level;

use std::rc::Rc;

use activity::Activity;
pub use bit_level::{BitRelation, Style, bit_level_ic3};
pub use cube::Cube;
use diagrams::Diagrams;
use frames::Frames;
use generalize::CtgLimit;
pub use generalize::Generalisation;
pub use obligations::Obligation;
use obligations::Queue;
pub use relation::Relation;
use relation::Target;
use value_sets::Byte;
pub use word_level::{WordIc3, word_level_ic3};

use runtime::{Counter, Work, tunable};

use crate::context::Context;
use crate::solver::aig::Lit;

tunable! {
    /// An obligation that has been tried this often is dropped; it comes back if it matters.
    MAX_EFFORT: "ic3.max-effort" = 20, 1..=u64::MAX;
}

/// How a run ends.
pub enum Termination<S> {
    /// An obligation that holds an initial state.
    Path(Rc<Obligation<S>>),
    /// The cubes that an inductive invariant excludes.
    Invariant(Vec<Cube>),
    SafeToBound,
}

pub struct Ic3<'a, R: Relation> {
    pub relation: R,
    pub generalisation: Generalisation,
    frames: Frames,
    queue: Queue<R::Step>,
    activity: Activity,
    /// The blocked states of each frame as a diagram, for as long as that saves queries.
    diagrams: Option<Diagrams>,
    bytes: Vec<Byte>,
    /// The tick from which lemmas for the infinite frame are looked for again.
    next_infinite_search: u64,
    context: &'a Context,
}

impl<'a, R: Relation> Ic3<'a, R> {
    /// `relation` must have frame 0 and no other.
    pub fn new(relation: R, context: &'a Context) -> Self {
        let bytes = relation.bytes();
        Self {
            diagrams: Diagrams::new(&bytes, &context.budget),
            bytes: bytes.into_iter().map(Byte::new).collect(),
            next_infinite_search: 0,
            relation,
            generalisation: Generalisation::default(),
            frames: Frames::new(),
            queue: Queue::new(),
            activity: Activity::new(),
            context,
        }
    }

    /// After a path, the relation may gain atoms or other bad states, and the run go on.
    pub fn run(&mut self) -> Work<Termination<R::Step>> {
        self.activity.resize(self.relation.atom_limit());
        self.queue.clear();
        loop {
            let top = self.frames.top();
            self.context.budget.report(top);
            if let Some(path) = self.block_bad_states()? {
                return Ok(Termination::Path(path));
            }
            self.context.raise_safe_depth(top + 1);
            if self.context.is_bound_safe() {
                return Ok(Termination::SafeToBound);
            }
            self.add_frame()?;
            if let Some(frame) = self.propagate()? {
                return Ok(Termination::Invariant(self.frames.from(frame).cloned().collect()));
            }
            self.extend_infinite_frame()?;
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

    /// Blocks bad states until UNSAT(Fₖ ∧ bad) for the last frame k, or finds a path to one.
    fn block_bad_states(&mut self) -> Work<Option<Rc<Obligation<R::Step>>>> {
        let top = self.frames.top();
        loop {
            while let Some((frame, obligation)) = self.queue.pop(top) {
                if frame == 0 || self.relation.is_initial(&obligation.cube)? {
                    return Ok(Some(obligation));
                }
                self.import_lemmas()?;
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
        if obligation.effort.get() > MAX_EFFORT.get() as f64 {
            return Ok(());
        }
        self.relation.refocus(frame - 1);
        match self.inductive_core(frame, &obligation.cube, false)? {
            Some(core) => {
                let until = self.learn(frame, core, self.generalisation.limit(&obligation))?;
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

    /// Relative induction: SAT(Fᵢ₋₁ ∧ T ∧ c′) for `frame` i and `cube` c, with ¬c as well if
    /// `from_outside`. If there is no such step, it gives the unsatisfiable core of c.
    fn inductive_core(
        &mut self,
        frame: usize,
        cube: &[Lit],
        from_outside: bool,
    ) -> Work<Option<Vec<Lit>>> {
        debug_assert!((1..=self.frames.top()).contains(&frame), "frame 0 takes no lemmas");
        let ordered = self.activity.sorted(cube);
        if self.relation.has_predecessor(frame - 1, &ordered, from_outside)? {
            return Ok(None);
        }
        let core = self.relation.core(frame - 1, &ordered)?;
        debug_assert!(core.iter().all(|lit| cube.contains(lit)), "a core is a part of its cube");
        Ok(Some(core))
    }

    /// Makes a lemma of a cube that is blocked in `frame`. Returns the last frame in which it holds.
    fn learn(&mut self, mut frame: usize, cube: Vec<Lit>, limit: CtgLimit) -> Work<usize> {
        let mut cube = self.generalize(frame, cube, limit)?;
        self.activity.bump(&cube);
        while frame < self.frames.top() {
            self.relation.refocus(frame);
            let Some(core) = self.inductive_core(frame + 1, &cube, true)? else { break };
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
        self.context.budget.count(Counter::Lemmas, 1);
        let first = self.frames.add(frame, cube.clone());
        if let Some(diagrams) = &mut self.diagrams {
            diagrams.block(&cube, first..=frame)?;
        }
        self.relation.add_lemma(&cube, first..=frame)
    }
}
