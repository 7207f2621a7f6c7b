//! Lifting: widens a predecessor to a cube of states that all take the same step.
//!
//! For the state s, the inputs x and the target g, s ∧ x ∧ T ∧ ¬g′ is unsatisfiable. Its core in s,
//! found in a solver without lemmas, is the cube (Chockler, Ivrii, Matsliah, Moran and Nevo,
//! "Incremental Formal Verification of Hardware"). Another order of literals may shrink it.

use fastrand::Rng;
use runtime::{Budget, Stop, Work, tunable};

use crate::engines::ic3::cube::Cube;
use crate::engines::ic3::relation::Predecessor;
use crate::solver::aig::Lit;
use crate::solver::cone::ConeSolver;

tunable! {
    /// In how many orders of its literals a predecessor is lifted.
    MAX_ORDERS: "ic3.lifting-orders" = 3, 1..=100;
}

#[derive(Clone)]
pub struct Lifter {
    solver: ConeSolver,
    random: Rng,
}

impl Lifter {
    /// `solver` must have no constraints: the cube has to meet them, not assume them.
    pub fn new(solver: ConeSolver, seed: u64) -> Self {
        Self { solver, random: Rng::with_seed(seed) }
    }

    /// The part of `state`, best literals first, and of `inputs` that makes all of `goal` hold.
    pub fn lift(
        &mut self,
        mut state: Vec<Lit>,
        mut inputs: Vec<Lit>,
        goal: &[Lit],
        budget: &Budget,
    ) -> Work<Predecessor<Vec<Lit>>> {
        let mut miss: Vec<Lit> = goal.iter().map(|&lit| !lit).collect();
        miss.sort_unstable();
        miss.dedup();
        self.solver.focus(&miss);
        inputs.retain(|&lit| self.solver.is_in_focus(lit));
        state.retain(|&lit| self.solver.is_in_focus(lit));
        for order in 0..MAX_ORDERS.count() {
            match order {
                0 => {}
                1 => state.reverse(),
                _ => self.random.shuffle(&mut state),
            }
            if self.solver.solve(&[&inputs[..], &state].concat(), Some(&miss), budget)? {
                return Err(Stop::Internal("a predecessor misses its target".into()));
            }
            let before = state.len();
            state.retain(|&lit| self.solver.is_in_core(lit));
            if state.len() == before && order > 0 || state.is_empty() {
                break;
            }
        }
        inputs.retain(|&lit| self.solver.is_in_core(lit));
        Ok(Predecessor { cube: Cube::new(state), step: inputs })
    }
}
