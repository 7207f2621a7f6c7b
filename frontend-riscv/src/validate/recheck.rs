//! The question about one function of a pair of builds, and what it gives with other flags.

use super::{Batch, is_mismatch};
use crate::question::Goal;
use crate::toolchain::PairedBuild;
use crate::trace::LiftedTrace;
use crate::{Outcome, Program};

/// What becomes of a mismatch with other flags.
pub enum Recheck {
    Differs,
    /// With a proof, or with why there is none.
    Gone(Box<Outcome>),
}

impl Batch<'_> {
    /// Asks about `function` again, if `paired` has it. A known `mismatch` most often shows there too.
    pub(super) fn recheck(
        self,
        paired: &PairedBuild,
        function: &str,
        mismatch: &LiftedTrace,
    ) -> Option<Recheck> {
        if self.shows(paired, function, mismatch) {
            return Some(Recheck::Differs);
        }
        let (entry, goal) = refinement(paired, function)?;
        let outcome = self.ask(&entering_all(paired), entry, &goal);
        Some(if is_mismatch(&outcome) { Recheck::Differs } else { Recheck::Gone(outcome.into()) })
    }

    /// Whether `function` differs in `paired` on the call of a `mismatch` between two other builds.
    pub(super) fn shows(
        self,
        paired: &PairedBuild,
        function: &str,
        mismatch: &LiftedTrace,
    ) -> bool {
        refinement(paired, function).is_some_and(|(entry, goal)| {
            self.pose(&entering_all(paired), entry, &goal, |question, _| {
                question.differs_on(mismatch)
            })
        })
    }
}

/// The program for a question on a mismatch, which may lie in any callee.
pub fn entering_all(paired: &PairedBuild) -> Program {
    let mut program = paired.program.clone();
    program.entered.extend(paired.functions.iter().map(|it| it.name.clone()));
    program
}

/// The entry of the reference, and what is asked of it.
pub fn refinement(paired: &PairedBuild, function: &str) -> Option<(u64, Goal)> {
    let function = paired.functions.iter().find(|other| other.name == function)?;
    Some((function.reference, Goal::Refine(format!("{:#x}", function.optimised?))))
}
