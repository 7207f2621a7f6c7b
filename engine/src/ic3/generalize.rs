//! Widens a blocked cube by dropping literals while it stays blocked.
//!
//! When a state stops a drop, the cube is joined with that state, or the state is blocked first as a
//! counterexample to generalisation (Hassan, Bradley and Somenzi). The harder the obligations above
//! have proved, the more of that is tried (Su et al., "Extended CTG Generalization").

use super::Ic3;
use super::cube::Cube;
use super::obligations::Obligation;
use super::relation::{Relation, Target};
use crate::budget::Work;
use crate::circuit::Lit;

/// The efforts of the obligations above from which counterexamples are blocked, and from which
/// their own predecessors are too.
const BLOCKING_EFFORT: f64 = 10.0;
const CHASING_EFFORT: f64 = 40.0;
/// How many of the obligations above are looked at.
const SUCCESSORS: usize = 3;

/// How hard to try.
#[derive(Clone, Copy, Default)]
pub struct Effort {
    /// How many counterexamples may be blocked in a row for one literal.
    counterexamples: usize,
    /// How many states, the counterexample and its predecessors, may be looked at for each.
    states: usize,
}

impl Effort {
    pub fn for_obligation<S>(obligation: &Obligation<S>) -> Self {
        let efforts =
            obligation.path().skip(1).take(SUCCESSORS).map(|successor| successor.effort.get());
        match efforts.fold(0.0, f64::max) {
            effort if effort >= CHASING_EFFORT => {
                Self { counterexamples: 5, states: 5 + (effort - CHASING_EFFORT).cbrt() as usize }
            }
            effort if effort >= BLOCKING_EFFORT => {
                Self { counterexamples: 1 + (effort / BLOCKING_EFFORT) as usize, states: 1 }
            }
            _ => Self::default(),
        }
    }
}

impl<R: Relation> Ic3<'_, R> {
    /// A part of `cube`, which is blocked in `frame`, that is blocked too.
    pub(super) fn generalize(
        &mut self,
        frame: usize,
        mut cube: Vec<Lit>,
        effort: Effort,
    ) -> Work<Vec<Lit>> {
        self.relation.refocus(frame - 1);
        // Literals are dropped from the back. Those of a lemma that waits one frame lower go last,
        // since a lemma that repeats it brings the frames closer.
        self.activity.sort(&mut cube);
        if let Some(parent) = self.frames.parent(frame, &Cube::new(cube.clone())) {
            cube.sort_by_key(|&lit| !parent.has(lit));
        }
        let mut needed = Vec::new();
        while let Some(lit) = cube.pop() {
            let candidate = cube.iter().chain(&needed).copied().collect();
            match self.blocked_join(frame, candidate, &needed, effort)? {
                Some(blocked) => {
                    let blocked = Cube::new(blocked);
                    cube.retain(|&lit| blocked.has(lit));
                    needed.retain(|&lit| blocked.has(lit));
                }
                None => needed.push(lit),
            }
        }
        Ok(needed)
    }

    /// A blocked part of `cube`, found without giving up a literal that is `needed`.
    fn blocked_join(
        &mut self,
        frame: usize,
        mut cube: Vec<Lit>,
        needed: &[Lit],
        effort: Effort,
    ) -> Work<Option<Vec<Lit>>> {
        let mut counterexamples = 0;
        while !self.relation.is_initial(&cube)? {
            if let Some(core) = self.blocked_part(frame, &cube, true)? {
                return Ok(Some(core));
            }
            let mut shared = Vec::with_capacity(cube.len());
            for &lit in &cube {
                if self.relation.holds_in_source(frame - 1, lit)? {
                    shared.push(lit);
                } else if needed.contains(&lit) {
                    return Ok(None);
                }
            }
            if counterexamples < effort.counterexamples && frame > 1 {
                let state = self.source(frame - 1, &cube)?;
                if self.chase(frame - 1, &state, &mut { effort.states })? {
                    counterexamples += 1;
                    continue;
                }
            }
            (cube, counterexamples) = (shared, 0);
        }
        Ok(None)
    }

    /// Tries to block `cube` in `frame`, its predecessors first. `states` bounds the recursion.
    fn chase(&mut self, frame: usize, cube: &Cube, states: &mut usize) -> Work<bool> {
        if frame == 0 || self.relation.is_initial(cube)? {
            return Ok(false);
        }
        *states -= 1;
        loop {
            self.relation.refocus(frame - 1);
            if let Some(core) = self.blocked_part(frame, cube, true)? {
                self.learn(frame, core, Effort::default())?;
                return Ok(true);
            } else if *states == 0 {
                return Ok(false);
            }
            let predecessor = self.source(frame - 1, cube)?;
            if !self.chase(frame - 1, &predecessor, states)? {
                return Ok(false);
            }
        }
    }

    /// The states from which the last query on `frame` entered `cube`.
    fn source(&mut self, frame: usize, cube: &[Lit]) -> Work<Cube> {
        Ok(self
            .relation
            .predecessor(frame, Target::Cube(cube), |literals| self.activity.sort(literals))?
            .cube)
    }
}
