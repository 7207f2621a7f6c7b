//! Puts models to the engine, each for at most a slice of the time.

use std::sync::Arc;
use std::time::{Duration, Instant};

use btor2::{Model, Trace};
use engine::{Engine, Monitor, Options, Verdict};

use crate::Error;

#[derive(Clone, Copy)]
pub struct Solver<'a> {
    options: &'a Options,
    monitor: &'a Monitor,
    /// The end of the present slice.
    until: Option<Instant>,
}

pub enum Answer {
    Trace(Trace),
    Safe(Proof),
}

#[derive(Default)]
pub struct Proof {
    pub vacuous: bool,
    pub certificate: Option<Box<Model>>,
}

/// An [`Answer`] with what the engine says beside it.
pub struct Solved {
    pub answer: Answer,
    pub backend: &'static str,
    pub warnings: Vec<String>,
}

/// Why there is no answer.
pub enum Halt {
    /// Only the slice is over.
    Slice,
    /// The engine gives up, having cleared the steps of its model up to this one.
    Unknown(String, Option<usize>),
    Error(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl<'a> Solver<'a> {
    pub fn new(options: &'a Options, monitor: &'a Monitor) -> Self {
        Self { options, monitor, until: None }
    }

    /// A solver that stops after `slice`, counted from now.
    pub fn for_slice(self, slice: Duration) -> Self {
        let until = Instant::now().checked_add(slice);
        let until = until.filter(|&until| self.options.deadline.is_none_or(|end| until < end));
        Self { until: until.into_iter().chain(self.until).min(), ..self }
    }

    /// The end of the slice, or else of all time.
    pub fn end(self) -> Option<Instant> {
        self.until.or(self.options.deadline)
    }

    pub fn is_late(self) -> bool {
        self.end().is_some_and(|end| Instant::now() >= end)
    }

    pub fn wants_certificate(self) -> bool {
        self.options.certificate
    }

    pub fn seed(self) -> u64 {
        self.options.seed
    }

    pub fn deadline(self) -> Option<Instant> {
        self.options.deadline
    }

    /// Decides a model with the engine that the user has chosen.
    pub fn decide(self, model: &Arc<Model>, bound: Option<usize>) -> Result<Solved, Halt> {
        self.check(model, Options { bound, ..self.options.clone() })
    }

    /// The same for a model that has only step 0. A certificate has to cover the later ones too.
    pub fn decide_stateless(self, model: &Arc<Model>) -> Result<Solved, Halt> {
        match self.options.engine {
            _ if self.options.certificate => self.decide(model, None),
            Engine::Auto => self.check(
                model,
                Options { bound: Some(0), engine: Engine::Bmc, ..self.options.clone() },
            ),
            _ => self.decide(model, Some(0)),
        }
    }

    /// Answers a question of rotor's own about step 0.
    pub fn find_state(self, model: &Arc<Model>) -> Result<Answer, Halt> {
        let options = Options {
            bound: Some(0),
            engine: Engine::Bmc,
            certificate: false,
            external: None,
            ..self.options.clone()
        };
        Ok(self.check(model, options)?.answer)
    }

    fn check(self, model: &Arc<Model>, options: Options) -> Result<Solved, Halt> {
        let options =
            Options { property: None, deadline: self.until.or(options.deadline), ..options };
        let outcome = engine::check(model, &options, self.monitor).map_err(Error::from)?;
        let answer = match outcome.verdict {
            Verdict::Reachable { trace, .. } => Answer::Trace(trace),
            Verdict::Proved { vacuous, certificate, .. } => {
                Answer::Safe(Proof { vacuous, certificate })
            }
            Verdict::Unreachable { vacuous } => Answer::Safe(Proof { vacuous, certificate: None }),
            Verdict::Unknown { .. } if self.until.is_some_and(|until| Instant::now() >= until) => {
                return Err(Halt::Slice);
            }
            Verdict::Unknown { reason, cleared } => return Err(Halt::Unknown(reason, cleared)),
        };
        Ok(Solved { answer, backend: outcome.backend, warnings: outcome.warnings })
    }
}
