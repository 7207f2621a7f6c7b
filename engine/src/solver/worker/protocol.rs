//! What an engine and its worker say to each other. They take turns, and the engine starts.

use std::io::{self, Read, Write};

use btor2::{ArrayValue, BitVec, Value};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::shared::Definition;
pub use super::shared::{Id, SharedTerms};

/// The first argument of a worker. The two programs must agree on it, as on all in this module.
pub const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "/2");

/// The last argument of a worker that is to keep track of cores.
pub const CORES: &str = "cores";

/// What Z3 must not do to Horn clauses: these merge steps, or leave quantifiers in the solution.
pub const UNWANTED_TRANSFORMATIONS: [&str; 5] =
    ["slice", "inline_linear", "inline_eager", "coi", "subsumption_checker"];

/// A request or a reply, after the terms that are new to its reader.
#[derive(Debug, Serialize, Deserialize)]
pub struct Message<T> {
    /// See [`SharedTerms::take_news`].
    pub news: Vec<Definition>,
    /// The request or the reply.
    pub body: T,
}

/// What an engine asks.
#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// Answered by [`Reply::Satisfiable`].
    Check {
        /// Conditions that hold in this check and in every later one.
        facts: Vec<Id>,
        /// Conditions that hold in this check.
        assumptions: Vec<Id>,
    },
    /// After a satisfiable check; answered by [`Reply::Values`].
    Values(Vec<Id>),
    /// After an unsatisfiable check; answered by [`Reply::Core`].
    Core(Vec<Id>),
    /// Answered by [`Reply::Invariant`] or [`Reply::Counterexample`].
    Reach(Reachability),
    /// Commands in SMT-LIB; answered by [`Reply::Printed`].
    Script(String),
}

/// Can a state in which `failure` holds be reached? Any other variable is free at each step.
#[derive(Debug, Serialize, Deserialize)]
pub struct Reachability {
    /// The variables that make up a state.
    pub now: Vec<Id>,
    /// Their copies one step later.
    pub later: Vec<Id>,
    /// What holds of the first state.
    pub initial: Id,
    /// What holds of a state and the next one.
    pub transition: Id,
    /// What must not hold of a state.
    pub failure: Id,
}

/// What a worker answers.
#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    /// Whether the assumptions can hold with the facts.
    Satisfiable(bool),
    /// The value of each term that was asked for.
    Values(Vec<Datum>),
    /// For each assumption that was asked about, whether it was needed.
    Core(Vec<bool>),
    /// An inductive condition on [`Reachability::now`] that rules out failure.
    Invariant(Id),
    /// Failure is reached by an execution of at most this many states.
    Counterexample(usize),
    /// What the commands of a script have printed.
    Printed(String),
    /// The solver cannot be relied on here. The text says why, and follows the solver's name.
    Declined(String),
}

/// A [`Value`] on its way.
#[derive(Debug, Serialize, Deserialize)]
pub enum Datum {
    /// A bit-vector, least significant bit first.
    Bits(Vec<bool>),
    /// The default of an array, and its cells by index.
    Array(Box<Datum>, Vec<(Vec<bool>, Datum)>),
}

impl From<&Value> for Datum {
    fn from(value: &Value) -> Self {
        match value {
            Value::Bits(bits) => Self::Bits(bits.bits().collect()),
            Value::Array(array) => {
                let cells = array.cells.iter().map(|(at, cell)| (at.bits().collect(), cell.into()));
                Self::Array(Box::new((&array.default).into()), cells.collect())
            }
        }
    }
}

impl From<Datum> for Value {
    fn from(datum: Datum) -> Self {
        match datum {
            Datum::Bits(bits) => BitVec::from_bits(bits).into(),
            Datum::Array(default, cells) => {
                let cells =
                    cells.into_iter().map(|(at, cell)| (BitVec::from_bits(at), cell.into()));
                ArrayValue { default: (*default).into(), cells: cells.collect() }.into()
            }
        }
    }
}

/// Writes `message` after its length.
pub fn send<T: Serialize>(message: &Message<T>, mut out: impl Write) -> io::Result<()> {
    let bytes = postcard::to_stdvec(message).map_err(io::Error::other)?;
    out.write_all(&[&bytes.len().to_le_bytes()[..], &bytes].concat())
}

/// Reads what [`send`] wrote.
pub fn receive<T: DeserializeOwned>(mut input: impl Read) -> io::Result<Message<T>> {
    let mut length = [0; size_of::<usize>()];
    input.read_exact(&mut length)?;
    let mut bytes = Vec::new();
    input.take(usize::from_le_bytes(length) as u64).read_to_end(&mut bytes)?;
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}
