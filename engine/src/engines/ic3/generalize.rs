//! Inductive generalisation of a lemma (MIC): drops literals from a cube while it stays blocked.
//!
//! A state that stops a drop is a counterexample to generalisation (CTG). The cube is joined with it,
//! or it is blocked first (Hassan, Bradley and Somenzi, "Better Generalization in IC3"). The harder
//! the obligations above have proved, the more of that is tried (Su et al., "Extended CTG
//! Generalization").

use runtime::{Work, tunable};

use super::Ic3;
use super::cube::Cube;
use super::obligations::Obligation;
use super::relation::{Relation, Target};
use crate::solver::aig::Lit;

tunable! {
    /// The effort of the obligations above from which CTGs are blocked.
    CTG_EFFORT: "ic3.ctg-effort" = 10, 1..=u64::MAX;
    /// The effort from which the predecessors of CTGs are blocked too.
    EXTENDED_CTG_EFFORT: "ic3.extended-ctg-effort" = 40, 0..=u64::MAX;
}
/// How many of the obligations above are looked at.
const SUCCESSORS: usize = 3;

/// How many CTGs a generalisation may block.
#[derive(Clone, Copy, Default)]
pub struct CtgLimit {
    /// How many CTGs may be blocked in a row for one literal.
    ctgs: usize,
    /// How many states, the CTG and its predecessors, may be looked at for each.
    states: usize,
}

/// How hard lemmas are generalised.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Generalisation {
    /// As hard as the obligations above have proved.
    #[default]
    Adaptive,
    /// No CTG is blocked.
    Plain,
    /// A few are for each literal.
    Ctgs,
    /// Their predecessors too.
    ExtendedCtgs,
}

impl Generalisation {
    pub fn limit<S>(self, obligation: &Obligation<S>) -> CtgLimit {
        match self {
            Self::Adaptive => CtgLimit::for_obligation(obligation),
            Self::Plain => CtgLimit::default(),
            Self::Ctgs => CtgLimit { ctgs: 3, states: 1 },
            Self::ExtendedCtgs => CtgLimit { ctgs: 3, states: 6 },
        }
    }
}

impl CtgLimit {
    fn for_obligation<S>(obligation: &Obligation<S>) -> Self {
        let efforts =
            obligation.path().skip(1).take(SUCCESSORS).map(|successor| successor.effort.get());
        let (plain, extended) = (CTG_EFFORT.get() as f64, EXTENDED_CTG_EFFORT.get() as f64);
        match efforts.fold(0.0, f64::max) {
            effort if effort >= extended => {
                Self { ctgs: 5, states: 5 + (effort - extended).cbrt() as usize }
            }
            effort if effort >= plain => Self { ctgs: 1 + (effort / plain) as usize, states: 1 },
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
        limit: CtgLimit,
    ) -> Work<Vec<Lit>> {
        self.relation.refocus(frame - 1);
        // Literals are dropped from the back. Those of a parent lemma, in the frame below, are tried
        // last, since a lemma that repeats it brings the frames closer.
        self.activity.sort(&mut cube);
        if let Some(parent) = self.frames.parent(frame, &Cube::new(cube.clone())) {
            cube.sort_by_key(|&lit| !parent.has(lit));
        }
        let mut needed = Vec::new();
        while let Some(lit) = cube.pop() {
            let candidate = cube.iter().chain(&needed).copied().collect();
            match self.down(frame, candidate, &needed, limit)? {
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

    /// A part d of `cube` with UNSAT(I ∧ d) and UNSAT(Fᵢ₋₁ ∧ ¬d ∧ T ∧ d′), found by joining with CTGs
    /// without giving up a literal that is `needed`.
    fn down(
        &mut self,
        frame: usize,
        mut cube: Vec<Lit>,
        needed: &[Lit],
        limit: CtgLimit,
    ) -> Work<Option<Vec<Lit>>> {
        let mut ctgs = 0;
        while !self.relation.is_initial(&cube)? {
            if let Some(core) = self.inductive_core(frame, &cube, true)? {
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
            if ctgs < limit.ctgs && frame > 1 {
                let state = self.lifted_predecessor(frame - 1, &cube)?;
                if self.block_ctg(frame - 1, &state, &mut { limit.states })? {
                    ctgs += 1;
                    continue;
                }
            }
            (cube, ctgs) = (shared, 0);
        }
        Ok(None)
    }

    /// Tries to block a CTG in `frame`, its predecessors first. `states` bounds the recursion.
    fn block_ctg(&mut self, frame: usize, cube: &Cube, states: &mut usize) -> Work<bool> {
        if frame == 0 || self.relation.is_initial(cube)? {
            return Ok(false);
        }
        debug_assert!(*states > 0, "the caller stops when none is left");
        *states -= 1;
        loop {
            self.relation.refocus(frame - 1);
            if let Some(core) = self.inductive_core(frame, cube, true)? {
                self.learn(frame, core, CtgLimit::default())?;
                return Ok(true);
            } else if *states == 0 {
                return Ok(false);
            }
            let predecessor = self.lifted_predecessor(frame - 1, cube)?;
            if !self.block_ctg(frame - 1, &predecessor, states)? {
                return Ok(false);
            }
        }
    }

    /// The states from which the last query on `frame` entered `cube`.
    fn lifted_predecessor(&mut self, frame: usize, cube: &[Lit]) -> Work<Cube> {
        Ok(self
            .relation
            .predecessor(frame, Target::Cube(cube), |literals| self.activity.sort(literals))?
            .cube)
    }
}
