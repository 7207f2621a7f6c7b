//! Tells when a proof may only mean that the compiler has left no code for the target.

use binary::cfg::may_lead_to;

use super::{Property, Query};
use crate::question::{Goal, Question};

impl Query {
    /// The target, if it is a line or a function that is inlined somewhere.
    pub(super) fn source_target<'q>(&self, question: &Question<'q>) -> Option<&'q str> {
        let Goal::Reach(target) = question.goal else { return None };
        question.program.may_be_optimised_out(target).then_some(target)
    }

    pub(super) fn target_warning(&self, question: &Question) -> Option<String> {
        let (target, side) = (self.source_target(question)?, &self.sides[0]);
        let Property::At(addresses) = &self.property else { return None };
        (!may_lead_to(&side.program.image, side.entry, addresses)).then(|| {
            format!(
                "neither {} nor what it calls has code for {target}; the compiler may have optimised it out",
                side.name()
            )
        })
    }
}
