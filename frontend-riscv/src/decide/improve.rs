//! Trades a counterexample for one that is shorter, or that a debugger can follow.

use super::settle::{Found, Inquiry};
use super::strategy::{Conclusion, Strategy};
use crate::Error;
use crate::question::{Layer, Question};
use crate::setting::Setting;
use crate::solver::{Halt, Solver};

/// How many steps more than twice its own a counterexample may take to get usable pointers.
const USABLE_DETOUR: usize = 100;

impl Question<'_> {
    /// The shortest counterexample if there is a bound, and else `best` as it is.
    pub(super) fn shortest(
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
    pub(super) fn with_usable_pointers(
        &self,
        inquiry: &mut Inquiry,
        solver: Solver,
        found: Found,
    ) -> Result<Found, Error> {
        let bound =
            if inquiry.bound.is_some() { found.step } else { 2 * found.step + USABLE_DETOUR };
        for with_objects in [false, true] {
            let setting = Setting::new(self)?.with_usable_pointers(with_objects);
            let mut narrower = Inquiry::new(&setting, Some(bound), inquiry.backend);
            match Strategy::new(&mut narrower, solver, self.layer).conclude() {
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
