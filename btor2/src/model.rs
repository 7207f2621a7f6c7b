//! A transition system with its properties, as a BTOR2 file states it.

use crate::{Term, Terms};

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
