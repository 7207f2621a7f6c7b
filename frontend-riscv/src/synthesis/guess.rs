//! The synthesiser of CEGIS: finds values that meet all conditions so far, on one incremental solver.

use btor2::word::{Export, Word, Words};
use engine::{Context, Solver, Stop, Workload};

use crate::Error;

pub struct Synthesiser<'a> {
    pub words: &'a Words,
    export: Export<'a>,
    solver: Box<dyn Solver>,
    /// What the solver has yet to be told.
    required: Vec<Word>,
}

/// Why a search ends early.
pub enum Halt {
    Unknown(String),
    Error(Error),
}

impl<'a> Synthesiser<'a> {
    pub fn new(words: &'a Words, task: &Context) -> Self {
        let solver = engine::new_solver(task, Workload::FewHard);
        Self { words, export: Export::new(words), solver, required: Vec::new() }
    }

    /// Makes every later guess meet `condition`.
    pub fn require(&mut self, condition: Word) {
        self.required.push(condition);
    }

    /// Numbers for the `wanted` words with which `condition` holds too, if there are any.
    pub fn guess(&mut self, condition: Word, wanted: &[Word]) -> Result<Option<Vec<Word>>, Halt> {
        let Self { export, solver, required, .. } = self;
        for fact in required.drain(..) {
            let fact = export.term(fact);
            solver.assert(&mut export.terms, fact)?;
        }
        let terms: Vec<_> = wanted.iter().map(|&word| export.term(word)).collect();
        let assumption = export.term(condition);
        if !solver.check(&mut export.terms, &[assumption])? {
            return Ok(None);
        }
        let values = wanted.iter().zip(solver.values(&export.terms, &terms)?);
        Ok(Some(
            values.map(|(word, value)| word.like(value.bits().to_u64().unwrap_or(0))).collect(),
        ))
    }
}

impl Halt {
    /// The reason for answering `unknown`, unless it is an error.
    pub fn reason(self) -> Result<String, Error> {
        match self {
            Self::Unknown(reason) => Ok(reason),
            Self::Error(error) => Err(error),
        }
    }
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Internal(cause) => Error::Internal(cause).into(),
            _ => Self::Unknown(stop.to_string()),
        }
    }
}
