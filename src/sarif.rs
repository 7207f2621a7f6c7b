//! An answer as a log in SARIF.

use std::io::{self, Write};

use serde_json::{Value, json};

use crate::evidence::source_trace::sarif;
use crate::{Answer, Verdict};

/// A log in SARIF 2.1.0. Every answer has one, since a tool that reads logs closes an alert only
/// when a later log no longer has it.
#[derive(Clone, Debug)]
pub struct SarifLog {
    run: Value,
}

impl SarifLog {
    /// The log of an answer about a program, with a result for each failure that was found.
    pub fn new(answer: &Answer) -> Self {
        let reason = answer.reason.as_deref().unwrap_or_default();
        let invocation = match (&answer.source_trace, answer.verdict, answer.bound) {
            (Some(trace), ..) => return Self { run: sarif::of_trace(trace) },
            (_, Verdict::Unknown, _) => {
                invocation(false, &format!("The question is still open: {reason}."))
            }
            (_, Verdict::Unreachable, Some(bound)) => {
                invocation(true, &format!("Only steps 0 to {bound} are checked."))
            }
            _ => json!({ "executionSuccessful": true }),
        };
        Self { run: sarif::of_results(&[], invocation) }
    }

    /// The log of a run that came to no answer. It has no list of results, not even an empty one.
    pub fn without_answer() -> Self {
        let invocation = invocation(false, "rotor has not come to an answer.");
        Self { run: json!({ "tool": sarif::tool(&[]), "invocations": [invocation] }) }
    }

    /// Writes it as JSON.
    pub fn write(&self, out: impl Write) -> io::Result<()> {
        sarif::write(&self.run, out)
    }
}

fn invocation(is_successful: bool, notification: &str) -> Value {
    let level = if is_successful { "note" } else { "error" };
    let notifications = [json!({ "level": level, "message": sarif::message(notification) })];
    json!({ "executionSuccessful": is_successful, "toolExecutionNotifications": notifications })
}
