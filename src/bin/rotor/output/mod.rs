//! All that a command puts out: reports, evidence, diagnostics and the exit status.

mod answer;
pub mod console;
mod destination;
pub mod error;
mod evidence;
mod junit;
pub mod log;
pub mod progress;
mod report;
mod source_trace;
mod statistics;
mod status;
mod table;

pub use answer::{AnswerReport, print_states};
pub use destination::Destination;
pub use evidence::{Format, Outputs, promised_format};
pub use junit::Case;
pub use report::{Elapsed, Report, START, Text, tally};
pub use statistics::WithStatistics;
pub use status::{EXIT_STATUS, Status};
pub use table::Rows;
