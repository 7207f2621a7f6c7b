//! Why work ends without a result.

/// The result of something that spends a budget.
pub type Work<T> = Result<T, Stop>;

/// Why work ended without a result.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Stop {
    /// The result is no longer wanted.
    #[error("interrupted")]
    Cancelled,
    /// The whole run is at a limit. Only the root task is told; the others are cancelled.
    #[error(transparent)]
    Limit(#[from] Limit),
    /// This task cannot go on, though others may.
    #[error("{0}")]
    Failed(String),
    /// The input does not suit this task. That is worth saying only if no other answers.
    #[error("{0}")]
    Declined(String),
    /// Evidence failed its check.
    #[error("{0}")]
    Internal(String),
}

/// What ends a whole run. Its text is the reason for answering `unknown`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Limit {
    /// The monitor was cancelled.
    #[error("interrupted")]
    Interrupted,
    /// The deadline has passed.
    #[error("timeout")]
    Time,
    /// Too much memory is in use.
    #[error("memory limit")]
    Memory,
}

impl From<bvdd::Error> for Stop {
    fn from(error: bvdd::Error) -> Self {
        match error {
            bvdd::Error::Interrupted => Self::Cancelled,
            _ => Self::Declined(error.to_string()),
        }
    }
}
