//! From a question to its answer.

mod compare;
mod confirm;
mod explain;
mod improve;
mod inspect;
mod replay;
mod settle;
mod strategy;
mod trial;

use std::sync::Arc;

use btor2::{Model, Trace};
use engine::{Monitor, Options};

use crate::Error;
use crate::lift::{Story, lift};
use crate::question::Question;
use crate::setting::Setting;
use crate::solver::{Halt, Solver};
use crate::words::Words;
pub use explain::{Explanation, InputByte};
pub use inspect::Inspection;
use replay::Replay;
use settle::Inquiry;
use strategy::{Conclusion, Strategy};
pub use trial::random_call;

/// The answer to a [`Question`].
pub struct Outcome {
    /// The answer itself.
    pub verdict: Verdict,
    /// The model that the answer is about, with the properties `goal` and `unmodelled`.
    pub model: Option<Arc<Model>>,
    /// The engine that answered last.
    pub backend: &'static str,
    /// What the question takes for granted, in words.
    pub assumptions: Vec<String>,
    /// What else the user should know.
    pub warnings: Vec<String>,
}

/// An answer whose evidence has been checked.
pub enum Verdict {
    /// A call reaches the goal, in the model and on the interpreter.
    Reachable {
        /// The run in source terms.
        story: Box<Story>,
        /// The run in the model, which ends where `goal` holds.
        trace: Trace,
    },
    /// No call does, within the bound if there is one.
    Safe {
        /// Set when that is so because no call meets the assumptions.
        vacuous: bool,
        /// What holds at each loop head, if the proof needed that.
        invariant: Vec<String>,
        /// The witness circuit, if one was asked for and the proof has one.
        certificate: Option<Box<Model>>,
    },
    /// No answer.
    Unknown {
        /// Why not.
        reason: String,
        /// The last step up to which no call reaches the goal.
        cleared: Option<usize>,
    },
}

impl Question<'_> {
    /// Decides the question. In `options`, a step is one instruction.
    pub fn ask(&self, options: &Options, monitor: &Monitor) -> Result<Outcome, Error> {
        let (setting, solver) = (Setting::new(self)?, Solver::new(options, monitor));
        let mut inquiry = Inquiry::new(&setting, options.bound, options.engine.name());
        let (conclusion, cleared) =
            match compare::head_start(&mut inquiry, solver, self.layer).transpose() {
                Some(conclusion) => (conclusion, None),
                None => {
                    let mut strategy = Strategy::new(&mut inquiry, solver, self.layer);
                    (strategy.conclude(), strategy.cleared)
                }
            };
        let objection = match &conclusion {
            Ok(Conclusion::Found(found)) => confirm::objection(&setting, found),
            _ => None,
        };
        let is_objected = objection.is_some();
        let verdict = match (conclusion, objection.or(inquiry.obstacle.take())) {
            (Err(Halt::Error(error)), _) => return Err(error),
            (Ok(Conclusion::Found(found)), _) if !is_objected => {
                let mut found = self.shortest(&mut inquiry, solver, *found)?;
                if self.prefers_usable_pointers {
                    found = self.with_usable_pointers(&mut inquiry, solver, found)?;
                }
                let words = Words::default();
                let runs = Replay::new(&words, &setting, &found.witness, found.step).runs;
                let mut story = lift(&runs, &found.witness);
                confirm::name_difference(&mut story, &runs);
                inquiry.model = Some(found.model);
                Verdict::Reachable { story: Box::new(story), trace: found.trace }
            }
            (_, Some(reason)) => Verdict::Unknown { reason, cleared: None },
            (Ok(Conclusion::Clear(proof, invariant)), None) => {
                Verdict::Safe { vacuous: proof.vacuous, invariant, certificate: proof.certificate }
            }
            (Err(Halt::Unknown(reason, _)), None) => {
                let doubt = inquiry.doubt.take().map(|doubt| format!("; {doubt}"));
                Verdict::Unknown { reason: reason + &doubt.unwrap_or_default(), cleared }
            }
            (Ok(Conclusion::Found(_)) | Err(Halt::Slice), None) => {
                return Err(Error::Internal("a slice of time ended the search".into()));
            }
        };
        let mut warnings = [&setting.warnings[..], &inquiry.warnings].concat();
        warnings.dedup();
        let assumptions = [setting.stated_assumptions(self), inquiry.premises].concat();
        Ok(Outcome {
            verdict,
            model: inquiry.model,
            backend: inquiry.backend,
            assumptions,
            warnings,
        })
    }
}
