//! What [`check`](crate::check) answers.

use btor2::{Model, Trace};

/// An answer, with where it came from.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The answer.
    pub verdict: Verdict,
    /// The engine that gave it, or the one that was asked for if none did.
    pub backend: &'static str,
    /// What the user should know, such as an engine that had to be stopped.
    pub warnings: Vec<String>,
}

/// An answer whose evidence has been checked.
#[derive(Clone, Debug)]
pub enum Verdict {
    /// A bad state is reached at the last step of the trace.
    Reachable {
        /// The position of the `bad` line that holds there.
        property: usize,
        /// The execution, replayed on the model.
        trace: Trace,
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

/// An engine gave evidence that failed its check. That is a bug in rotor, never a verdict.
#[derive(Clone, Debug, thiserror::Error)]
#[error("internal error: {0}")]
pub struct InternalError(pub String);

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
