//! Has the engine find values that meet some conditions.

use std::sync::Arc;

use btor2::{Model, Simulator, State};

use crate::Error;
use crate::solver::{Answer, Halt, Solver};
use crate::words::{Export, Word, Words};

pub struct Guesser<'a> {
    pub words: &'a Words,
    solver: Solver<'a>,
    required: Word,
}

impl<'a> Guesser<'a> {
    pub fn new(words: &'a Words, solver: Solver<'a>) -> Self {
        Self { words, solver, required: Word::TRUE }
    }

    /// Makes every later guess meet `condition`.
    pub fn require(&mut self, condition: Word) {
        self.required = self.words.and(self.required, condition);
    }

    /// Numbers for the `wanted` words with which `condition` holds too, if there are any.
    pub fn guess(&self, condition: Word, wanted: &[Word]) -> Result<Option<Vec<Word>>, Halt> {
        let (words, mut export) = (self.words, Export::new(self.words));
        let goal = words.and(self.required, condition);
        let variables = words.variables(&[wanted, &[goal]].concat());
        let free = |word| State { signal: export.term(word).into(), init: None, next: None };
        let states = variables.into_iter().map(free).collect();
        let terms: Vec<_> = wanted.iter().map(|&word| export.term(word)).collect();
        let bads = vec![export.term(goal).into()];
        let model = Arc::new(Model { terms: export.terms, states, bads, ..Model::default() });
        let Answer::Trace(trace) = self.solver.find_state(&model)? else { return Ok(None) };
        let mut simulator = Simulator::new(&model, &trace);
        let number = |(word, term): (&Word, _)| {
            word.like(simulator.value(term).bits().to_u64().unwrap_or(0))
        };
        Ok(Some(wanted.iter().zip(terms).map(number).collect()))
    }
}

/// Why a search has stopped, unless that is an error.
pub fn reason(halt: Halt) -> Result<String, Error> {
    match halt {
        Halt::Unknown(reason, _) => Ok(reason),
        Halt::Slice => Err(Error::Internal("a slice of time ended the search".into())),
        Halt::Error(error) => Err(error),
    }
}
