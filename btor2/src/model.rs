//! A transition system with its properties, as a BTOR2 file states it.

use std::fmt;

use crate::{Sort, Term, Terms};

/// A model. No state's `init` depends, even through other states, on the state itself.
#[derive(Clone, Debug, Default)]
pub struct Model {
    /// The arena of every term below.
    pub terms: Terms,
    /// The inputs, in the order that witnesses count them.
    pub inputs: Vec<Signal>,
    /// The states, in the order that witnesses count them.
    pub states: Vec<State>,
    /// Conditions that must never hold: `b0`, `b1` and so on.
    pub bads: Vec<Signal>,
    /// Conditions that hold at every step of an execution.
    pub constraints: Vec<Signal>,
    /// Conditions that hold again and again in a fair execution.
    pub fairness: Vec<Signal>,
    /// Sets of conditions that must not all hold again and again: `j0`, `j1` and so on.
    pub justice: Vec<Justice>,
    /// The `output` lines.
    pub outputs: Vec<Signal>,
    /// Every other line that has a symbol.
    pub wires: Vec<Signal>,
}

impl Model {
    /// The inputs, and then the states.
    pub fn variables(&self) -> impl Iterator<Item = &Signal> + Clone {
        self.inputs.iter().chain(self.states.iter().map(|state| &state.signal))
    }

    /// As [`Model::variables`], to change their names or ids.
    pub fn variables_mut(&mut self) -> impl Iterator<Item = &mut Signal> {
        self.inputs.iter_mut().chain(self.states.iter_mut().map(|state| &mut state.signal))
    }

    /// Every property, the `bad` lines first.
    pub fn properties(&self) -> impl Iterator<Item = Property> + use<> {
        let justice = (0..self.justice.len()).map(Property::Justice);
        (0..self.bads.len()).map(Property::Bad).chain(justice)
    }

    /// Adds a last state that counts down from `step`, and lets no `bad` line hold until it ends.
    pub fn ignore_bads_before(&mut self, step: usize) {
        let Some(width) = step.checked_ilog2().map(|log| log + 1) else { return };
        let terms = &mut self.terms;
        let left = terms.variable(Sort::Bits(width));
        let [start, zero, one] = [step as u64, 0, 1].map(|number| terms.number(width, number));
        let (has_ended, less) = (terms.equal(left, zero), terms.subtract(left, one));
        let next = Some(terms.ite(has_ended, zero, less));
        self.states.push(State { signal: left.into(), init: Some(start), next });
        self.bads.iter_mut().for_each(|bad| bad.term = terms.and(has_ended, bad.term));
    }

    /// The symbol on the line of `property`.
    pub fn name_of(&self, property: Property) -> Option<&str> {
        match property {
            Property::Bad(position) => self.bads[position].name.as_deref(),
            Property::Justice(position) => self.justice[position].name.as_deref(),
        }
    }
}

/// A property, by its position among the lines of its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Property {
    /// A `bad` line.
    Bad(usize),
    /// A `justice` line.
    Justice(usize),
}

impl fmt::Display for Property {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bad(position) => write!(out, "b{position}"),
            Self::Justice(position) => write!(out, "j{position}"),
        }
    }
}

/// A term with what its line says about it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signal {
    /// The variable that the line declares, or the term that it refers to.
    pub term: Term,
    /// The line's symbol. Symbols may repeat.
    pub name: Option<String>,
    /// The line's id, if it came from a file.
    pub id: Option<u64>,
}

impl From<Term> for Signal {
    fn from(term: Term) -> Self {
        Self { term, name: None, id: None }
    }
}

/// A state variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct State {
    /// The variable.
    pub signal: Signal,
    /// Its value at step 0, free if absent. It has the state's sort: a file's bit-vector `init`
    /// of an array is an [`Op::Fill`](crate::Op::Fill) here.
    pub init: Option<Term>,
    /// Its value one step later, free if absent.
    pub next: Option<Term>,
}

/// A liveness property.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Justice {
    /// The conditions.
    pub conditions: Vec<Term>,
    /// The line's symbol.
    pub name: Option<String>,
}
