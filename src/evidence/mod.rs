//! What backs an answer: a counterexample, also in the terms of its source, or a certificate.

mod certificate;
mod counterexample;
mod execution;
pub(crate) mod source_trace;

pub use certificate::Certificate;
pub use counterexample::Counterexample;
pub use execution::Execution;
pub(crate) use execution::Lifted;
pub use source_trace::{SourceTrace, TraceFormat};
