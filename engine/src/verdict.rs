//! The one type for what a check finds, and the one ranking of verdicts.

use btor2::{Model, Trace};
use runtime::Stop;
use serde::{Deserialize, Serialize};
use strum::Display;

/// An answer, with where it came from. `W` is the witness of a failure.
#[derive(Clone, Debug)]
pub struct Outcome<W = Trace> {
    /// The answer.
    pub verdict: Verdict<W>,
    /// The engine that gave it, or the one that was asked for if none did.
    pub backend: &'static str,
    /// The same, with the variant of the engine as the portfolio's table names it.
    pub configuration: &'static str,
    /// What the user should know, such as an engine that had to be stopped.
    pub warnings: Vec<String>,
}

/// An answer whose evidence has been checked.
#[derive(Clone, Debug)]
pub enum Verdict<W = Trace> {
    /// A bad state is reached at the last step of the trace.
    Reachable {
        /// The position of the property that fails there.
        property: usize,
        /// The execution, which has been replayed.
        trace: W,
    },
    /// No bad state is reached at any depth.
    Proved {
        /// Set when that is so because no execution satisfies the constraints.
        vacuous: bool,
        /// The witness circuit, if one was asked for and the proof has one.
        certificate: Option<Box<Model>>,
        /// The invariant as lines of text, if that was asked for and the proof has one.
        invariant: Option<String>,
    },
    /// No bad state is reached within the bound.
    Unreachable {
        /// Set when that is so because no execution satisfies the constraints.
        vacuous: bool,
    },
    /// No answer.
    Unknown {
        /// Why not, in plain words.
        reason: String,
        /// The last step up to which no bad state is reached.
        cleared: Option<usize>,
    },
}

/// The answer in one word. These four serve every question, so a `match` needs no other arm.
///
/// Of the verdicts on several properties, the greatest is that of the whole.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum VerdictKind {
    /// No bad state is reached at any depth.
    Proved,
    /// No bad state is reached within the bound.
    Unreachable,
    /// Out of time or memory, or something is not supported.
    Unknown,
    /// A bad state is reached. The trace was replayed on the model.
    Reachable,
}

impl<W> Verdict<W> {
    /// Which of the four it is.
    pub fn kind(&self) -> VerdictKind {
        match self {
            Self::Reachable { .. } => VerdictKind::Reachable,
            Self::Proved { .. } => VerdictKind::Proved,
            Self::Unreachable { .. } => VerdictKind::Unreachable,
            Self::Unknown { .. } => VerdictKind::Unknown,
        }
    }

    /// Whether no bad state is reached, within the bound if there is one.
    pub fn is_safe(&self) -> bool {
        self.kind() < VerdictKind::Unknown
    }

    /// The same verdict in a frontend's terms. `lift` makes one of a property and its trace.
    pub fn lift<V, E>(
        self,
        lift: impl FnOnce(usize, W) -> Result<Verdict<V>, E>,
    ) -> Result<Verdict<V>, E> {
        Ok(match self {
            Self::Reachable { property, trace } => lift(property, trace)?,
            Self::Proved { vacuous, certificate, invariant } => {
                Verdict::Proved { vacuous, certificate, invariant }
            }
            Self::Unreachable { vacuous } => Verdict::Unreachable { vacuous },
            Self::Unknown { reason, cleared } => Verdict::Unknown { reason, cleared },
        })
    }
}

impl<W> Outcome<W> {
    /// Another verdict from the same engine.
    pub fn with<V>(self, verdict: Verdict<V>) -> Outcome<V> {
        let Self { backend, configuration, warnings, .. } = self;
        Outcome { verdict, backend, configuration, warnings }
    }
}

/// An engine gave evidence that failed its check. That is a bug in rotor, never a verdict.
#[derive(Clone, Debug, thiserror::Error)]
#[error("internal error: {0}")]
pub struct InternalError(pub String);

/// Any other stop has become the verdict `unknown` by the time it reaches a caller.
impl From<Stop> for InternalError {
    fn from(stop: Stop) -> Self {
        Self(stop.to_string())
    }
}

/// What [`check_certificate`](crate::check_certificate) answers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Certification {
    /// The certificate proves the model safe.
    Valid,
    /// It does not, for this reason.
    Invalid(String),
    /// The check did not finish, for this reason.
    Unknown(String),
}
