//! Tells whether a mismatch is the compiler's fault, by building again without what C leaves to it.

use std::sync::OnceLock;

use engine::Verdict;

use super::{SIDE_SHARE, Validation};
use crate::question::Separation;
use crate::toolchain::PairedBuild;
use crate::validate::narrow::Narrowing;
use crate::validate::recheck::{Recheck, refinement};
use crate::validate::{Batch, Finding};
use crate::{Build, Outcome, Program};

/// A freedom that C gives the optimiser, and whose misuse no sanitizer sees.
struct Licence {
    name: &'static str,
    /// The flags that take it away.
    revocation: &'static [&'static str],
    /// What it means if the builds differ only with it.
    meaning: &'static str,
    /// An assumption that stands for keeping to its rules.
    separation: Separation,
}

const LICENCES: [Licence; 4] = [
    Licence {
        name: "-fstrict-aliasing",
        revocation: &["-fno-strict-aliasing"],
        meaning: "the builds differ on a call that may break C's rules on aliasing",
        separation: Separation::ByType,
    },
    Licence {
        name: "restrict",
        revocation: &["-Drestrict=", "-D__restrict=", "-D__restrict__="],
        meaning: "the builds differ on a call that may break the promise of `restrict`",
        separation: Separation::ByPointer,
    },
    Licence {
        name: "-ffp-contract",
        revocation: &["-ffp-contract=off"],
        meaning: "the builds differ only as the compiler may fuse floating-point operations",
        separation: Separation::None,
    },
    Licence {
        name: "-fbuiltin",
        revocation: &["-fno-builtin", "-U_FORTIFY_SOURCE"],
        meaning: "the builds differ only as the compiler knows the functions of C's library",
        separation: Separation::None,
    },
];

const UNSPECIFIED: &str = "gcc and clang differ even without optimisation: either C leaves the \
                           order of evaluation open, or one of them is at fault";

/// For each licence, the builds without it and those before it. Few files need them.
pub type StricterBuilds = [OnceLock<Option<PairedBuild>>; LICENCES.len()];

impl Validation<'_> {
    /// Blames a mismatch on an optimisation, or else on a licence, which makes it no alarm. Then it
    /// gives the assumption that stands for keeping to the rules of that.
    pub(super) fn investigate(&self, name: &str, finding: &mut Finding) -> Separation {
        let Verdict::Reachable { trace, .. } = &finding.outcome.verdict else {
            return Separation::None;
        };
        let (mismatch, last) = (&trace.lifted, LICENCES.len() - 1);
        let time_each = self.batch.time_each / SIDE_SHARE;
        let outcome = |index: usize| {
            let paired = self.stricter[index].get_or_init(|| {
                PairedBuild::new(&self.revoking(index), self.source, self.batch.limits()).ok()
            });
            match (Batch { time_each, ..self.batch }).recheck(paired.as_ref()?, name, mismatch)? {
                Recheck::Differs => None,
                Recheck::Gone(outcome) => Some(*outcome),
            }
        };
        let Some(strictest) = outcome(last) else {
            let (batch, build, source) = (self.batch, &self.revoking(last), self.source);
            let narrowing = Narrowing { batch, build, source, function: name, mismatch };
            match narrowing.compilers_differ() {
                true => {
                    finding.outcome.verdict =
                        Verdict::Unknown { reason: UNSPECIFIED.into(), cleared: None }
                }
                false => finding.trigger = narrowing.trigger(),
            }
            return Separation::None;
        };
        if let Err(limit) = self.batch.check_limits() {
            let reason = format!("{limit}; the builds differ, perhaps only as C allows");
            finding.outcome.verdict = Verdict::Unknown { reason, cleared: None };
            return Separation::None;
        }
        // A search that has only run out of time says less than a proof with one more licence gone.
        let is_cure = |outcome: &Outcome| outcome.verdict.is_safe() || !strictest.verdict.is_safe();
        let cured = (0..last).find_map(|index| Some((index, outcome(index).filter(is_cure)?)));
        let (index, outcome) = cured.unwrap_or((last, strictest));
        let Licence { name, meaning, separation, .. } = LICENCES[index];
        let rest = if outcome.verdict.is_safe() {
            "they are proved alike"
        } else {
            "no difference is found"
        };
        let reason = format!("{meaning}; without {name}, {rest}");
        finding.outcome.verdict = Verdict::Unknown { reason, cleared: None };
        finding.trigger = Some(name.into());
        separation
    }

    pub(super) fn prove_apart(
        &self,
        program: &Program,
        name: &str,
        separation: Separation,
    ) -> Option<Outcome> {
        let (entry, goal) =
            refinement(&self.paired, name).filter(|_| separation != Separation::None)?;
        self.batch.pose(program, entry, &goal, |question, options| {
            question.prove_apart(separation, options, self.batch.monitor)
        })
    }

    /// The user's build without the licences up to that at `last`.
    fn revoking(&self, last: usize) -> Build {
        let mut build = self.build.clone();
        build.flags.extend(
            LICENCES[..=last].iter().flat_map(|licence| licence.revocation).map(Into::into),
        );
        build
    }
}
