//! From a question to its answer.

mod compare;
mod confirm;
mod explain;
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
use crate::question::{Layer, Question};
use crate::setting::Setting;
use crate::solver::{Halt, Solver};
use crate::words::Words;
pub use explain::{Explanation, InputByte};
pub use inspect::Inspection;
use replay::Replay;
use settle::{Found, Inquiry};
use strategy::{Conclusion, Strategy};
pub use trial::random_call;

/// How many steps more than twice its own a counterexample may take to get usable pointers.
const USABLE_DETOUR: usize = 100;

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

    /// The shortest counterexample if there is a bound, and else `best` as it is.
    fn shortest(
        &self,
        inquiry: &mut Inquiry,
        solver: Solver,
        mut best: Found,
    ) -> Result<Found, Error> {
        // At layer 0 the engine's steps are instructions, and it has done that already.
        let mut least =
            if inquiry.bound.is_some() && self.layer != Layer::Machine { 0 } else { best.step };
        // Most often the first is the shortest, which one question shows.
        let mut probe = best.step.saturating_sub(1);
        while least < best.step {
            inquiry.bound = Some(probe);
            match Strategy::new(inquiry, solver, self.layer).conclude() {
                Ok(Conclusion::Found(found)) => best = *found,
                Ok(Conclusion::Clear(..)) => least = probe + 1,
                Err(Halt::Error(error)) => return Err(error),
                Err(_) => {
                    inquiry.warnings.push(
                        "the search ended early, so a shorter counterexample may exist".into(),
                    );
                    break;
                }
            }
            probe = least.midpoint(best.step);
        }
        Ok(best)
    }

    /// Another counterexample, not much longer, whose pointers a debugger can use.
    fn with_usable_pointers(
        &self,
        inquiry: &mut Inquiry,
        solver: Solver,
        found: Found,
    ) -> Result<Found, Error> {
        let bound =
            if inquiry.bound.is_some() { found.step } else { 2 * found.step + USABLE_DETOUR };
        for with_objects in [false, true] {
            let setting = Setting::new(self)?.with_usable_pointers(with_objects);
            match Strategy::new(
                &mut Inquiry::new(&setting, Some(bound), inquiry.backend),
                solver,
                self.layer,
            )
            .conclude()
            {
                Ok(Conclusion::Found(usable)) => return Ok(*usable),
                Err(Halt::Error(error)) => return Err(error),
                _ => {}
            }
        }
        inquiry
            .warnings
            .push("the counterexample has pointers that a debugger may not be able to use".into());
        Ok(found)
    }
}
