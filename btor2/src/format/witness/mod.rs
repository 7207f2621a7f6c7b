//! Witnesses in the text format of btor2tools.
//!
//! A witness is `sat`, the properties that it claims, and for each step an optional `#k` block of
//! states and an `@k` block of inputs, ended by `.`. A line gives the position of a variable, an
//! index if it is an array, and a value in binary. `[*]` stands for every index that is not listed.
//!
//! The format has no nested arrays, so here a line has one index for each level: `0 [01] [*] 11`.
//! A listed cell takes nothing from the `[*]` beside it, so the order of lines never matters.

mod read;
mod write;

use std::collections::BTreeSet;

pub use self::read::{is_witness, read_witnesses};
pub use self::write::write_witness;
use crate::sim::{check_constraints, check_shape};
use crate::{
    ArrayValue, BitVec, Model, ReplayError, Simulator, Sort, State, Term, Terms, Trace, Value,
};

/// A witness as it was read, which may or may not show what it claims.
#[derive(Clone, Debug, Default)]
pub struct Witness {
    /// The positions of the `bad` lines that it claims to reach.
    pub bads: Vec<usize>,
    /// The positions of the `justice` lines that it claims to violate.
    pub justice: Vec<usize>,
    /// What it says of free variables.
    pub trace: Trace,
    /// What it says of states that the model determines, in the order of steps.
    restated: Vec<Assignment>,
}

/// One line of a witness.
#[derive(Clone, Debug)]
struct Assignment {
    line: usize,
    step: usize,
    variable: Term,
    /// One index for each level of arrays; `None` is `[*]`.
    indices: Vec<Option<BitVec>>,
    bits: BitVec,
}

/// Why a witness does not show what it claims.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WitnessError {
    /// It names no property, so there is nothing that it could show.
    #[error("the witness names no property after `sat`")]
    NoClaim,
    /// It is no execution of the model.
    #[error(transparent)]
    Replay(#[from] ReplayError),
    /// It gives a state another value than `init` or `next` does.
    #[error(
        "line {line} of the witness contradicts the model, which gives {actual} at step {step}"
    )]
    Contradiction {
        /// The line of the witness.
        line: usize,
        /// The step that the line is about.
        step: usize,
        /// The value that the model gives.
        actual: BitVec,
    },
    /// The `bad` line at this position holds at none of its steps.
    #[error("b{0} holds at no step of the witness")]
    NotReached(usize),
}

impl Witness {
    /// Notes what a `line` says of a state that its `init` determines, for the check to compare.
    pub fn restate_initial(&mut self, line: usize, variable: Term, bits: BitVec) {
        self.restated.push(Assignment { line, step: 0, variable, indices: Vec::new(), bits });
    }

    /// The first step at which each of [`Witness::bads`] holds.
    ///
    /// As in btorsim, that may be before the last step, and constraints count only up to it.
    /// Claims in [`Witness::justice`] are left to [`replay_lasso`](crate::replay_lasso).
    pub fn check(&self, model: &Model) -> Result<Vec<usize>, WitnessError> {
        if self.bads.is_empty() && self.justice.is_empty() {
            return Err(WitnessError::NoClaim);
        }
        check_shape(model, &self.trace)?;
        let mut simulator = Simulator::new(model, &self.trace);
        let mut restated = self.restated.iter().peekable();
        let mut reached = vec![None; self.bads.len()];
        for step in 0..self.trace.steps.len() {
            if step > 0 {
                simulator.advance();
            }
            let lines: Vec<&Assignment> =
                std::iter::from_fn(|| restated.next_if(|line| line.step == step)).collect();
            let listed: Listed = lines.iter().flat_map(|line| line.places()).collect();
            for line in lines {
                line.check(&model.terms, simulator.value(line.variable), &listed)?;
            }
            if reached.contains(&None) {
                check_constraints(model, &mut simulator, step)?;
            }
            for (first_step, &bad) in reached.iter_mut().zip(&self.bads) {
                if first_step.is_none() && simulator.value(model.bads[bad].term).is_true() {
                    *first_step = Some(step);
                }
            }
        }
        let claims = reached.into_iter().zip(&self.bads);
        claims.map(|(step, &bad)| step.ok_or(WitnessError::NotReached(bad))).collect()
    }
}

/// The indices that the lines of one step list, each after its variable and the indices before it.
type Listed<'a> = BTreeSet<(Term, &'a [Option<BitVec>], &'a BitVec)>;

impl Assignment {
    fn places(&self) -> impl Iterator<Item = (Term, &[Option<BitVec>], &BitVec)> {
        let indices = self.indices.iter().enumerate();
        indices.filter_map(|(level, index)| {
            Some((self.variable, &self.indices[..level], index.as_ref()?))
        })
    }

    fn check(&self, terms: &Terms, state: &Value, listed: &Listed) -> Result<(), WitnessError> {
        let (mut cells, mut sort) = (vec![state], terms.sort(self.variable));
        for (level, index) in self.indices.iter().enumerate() {
            let Sort::Array(array) = sort else { break };
            sort = terms[array].element;
            let arrays = cells.into_iter().map(Value::array);
            cells = match (index, terms[array].index) {
                (Some(index), _) => arrays.map(|array| array.read(index)).collect(),
                (None, Sort::Bits(width)) => {
                    let is_listed = |index: &BitVec| {
                        listed.contains(&(self.variable, &self.indices[..level], index))
                    };
                    arrays.flat_map(|array| unlisted_cells(array, width, is_listed)).collect()
                }
                (None, Sort::Array(_)) => Vec::new(),
            };
        }
        let Self { line, step, .. } = *self;
        match cells.into_iter().find(|cell| *cell.bits() != self.bits) {
            Some(cell) => {
                Err(WitnessError::Contradiction { line, step, actual: cell.bits().clone() })
            }
            None => Ok(()),
        }
    }
}

/// The values of the cells that a `[*]` stands for.
fn unlisted_cells(
    array: &ArrayValue,
    width: u32,
    is_listed: impl Fn(&BitVec) -> bool,
) -> Vec<&Value> {
    let mut indices =
        (0..=u64::MAX >> u64::BITS.saturating_sub(width)).map(|n| BitVec::new(width, n));
    let has_default = indices.any(|index| !is_listed(&index) && !array.cells.contains_key(&index));
    let written = array.cells.iter().filter(|(index, _)| !is_listed(index)).map(|(_, cell)| cell);
    written.chain(has_default.then_some(&array.default)).collect()
}

/// Whether the witness, and not the model, chooses `state` at `step`.
fn is_free(state: &State, step: usize) -> bool {
    if step == 0 { state.init.is_none() } else { state.next.is_none() }
}
