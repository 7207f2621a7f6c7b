//! What stops a question from being asked or answered.

/// A fault in the input or in rotor. Lack of time or of support is an answer, not an error.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The file is no RISC-V program, or the question does not fit it.
    #[error("{file}: {cause}")]
    Input {
        /// The name of the file.
        file: String,
        /// What is wrong.
        cause: String,
    },
    /// A compiler was killed at a limit, before there was a program to answer about.
    #[error("{file}: {reason}")]
    Stopped {
        /// The name of the file.
        file: String,
        /// The reason for answering `unknown`.
        reason: String,
    },
    /// Evidence failed its check. That is a bug in rotor.
    #[error("internal error: {0}")]
    Internal(String),
}

impl From<binary::InputError> for Error {
    fn from(binary::InputError { file, cause }: binary::InputError) -> Self {
        Self::Input { file, cause }
    }
}
