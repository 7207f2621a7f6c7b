//! Trades a counterexample for one that is shorter, or that a debugger can follow.

use std::sync::Arc;

use btor2::Model;
use engine::{Context, Verdict};
use runtime::{Stop, lock};

use super::cegar::{Cegar, Found};
use super::strategy::search;
use crate::Error;
use crate::query::Query;
use crate::question::{Layer, Question};

/// How many steps more than twice its own a counterexample may take to get usable pointers.
const USABLE_DETOUR: usize = 100;

impl Question<'_> {
    /// The best counterexample that the question asks for. `model` becomes the one that it is of.
    pub(super) fn improve(
        &self,
        cegar: &Cegar,
        mut best: Found,
        model: &mut Option<Arc<Model>>,
        task: &Context,
    ) -> Result<Found, Error> {
        let warn = |warning: &str| lock(&cegar.notes).warnings.push(warning.into());
        // `None` if the search does not end.
        let mut seek = |cegar| match search(cegar, self.layer, task) {
            Ok(outcome) => {
                if let Verdict::Reachable { .. } = outcome.verdict {
                    *model = outcome.model;
                }
                Ok(Some(outcome.verdict))
            }
            Err(Stop::Internal(cause)) => Err(Error::Internal(cause)),
            Err(_) => Ok(None),
        };
        // At layer 0 the engine's steps are instructions, and it has found the shortest already.
        let mut least =
            if cegar.bound.is_some() && self.layer != Layer::Machine { 0 } else { best.step };
        // Most often the first is the shortest, which one question shows.
        let mut probe = best.step.saturating_sub(1);
        while least < best.step {
            let mut shorter = cegar.clone();
            (shorter.bound, shorter.refinements) = (Some(probe), best.refinements.clone());
            match seek(shorter)? {
                Some(Verdict::Reachable { trace: found, .. }) => best = *found,
                Some(verdict) if verdict.is_safe() => least = probe + 1,
                _ => {
                    warn("the search ended early, so a shorter counterexample may exist");
                    break;
                }
            }
            probe = least.midpoint(best.step);
        }
        if self.prefers_usable_pointers {
            let bound =
                if cegar.bound.is_some() { best.step } else { 2 * best.step + USABLE_DETOUR };
            for with_objects in [false, true] {
                let query = Query::new(self)?.with_usable_pointers(with_objects);
                if let Some(Verdict::Reachable { trace: found, .. }) =
                    seek(Cegar::new(query.into(), Some(bound)))?
                {
                    return Ok(*found);
                }
            }
            warn("the counterexample has pointers that a debugger may not be able to use");
        }
        Ok(best)
    }
}
