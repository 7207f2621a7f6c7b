//! How every question ends: its evidence is written, and its answer printed.

use std::time::{Duration, Instant};

use anyhow::Result;
use rotor::{Answer, Engine, Execution, Verdict};
use serde_json::{Map, Value};

use crate::arguments::Search;
use crate::ask::describe_trace;
use crate::evidence::Outputs;
use crate::report::{self, Report};
use crate::status::Status;
use crate::watch::{Stopped, Watch};

/// What `unknown` means when no step is cleared.
pub const STILL_OPEN: &str = "the question is still open";

pub struct Conclusion<'a> {
    pub search: &'a Search,
    pub watch: Watch,
    pub outputs: Outputs,
    pub start: Instant,
}

impl Conclusion<'_> {
    pub fn present(
        self,
        answer: Result<Answer>,
        meaning: impl Fn(&Answer) -> String,
    ) -> Result<Status> {
        let Self { search, watch, outputs, start } = self;
        let mut answer = or_unknown(answer, search.options(start).engine)?;
        answer.warnings.extend(ignored_flags(search));
        answer.warnings.extend(unmet_wishes(search, &answer));
        for warning in &answer.warnings {
            report::diagnose("warning", warning);
        }
        let written = outputs.write(&watch, answer.clone());
        if !search.common.json && search.witness.is_none() {
            show_table(&answer);
        }

        let mut report = describe(&answer, meaning(&answer), start.elapsed());
        // The verdict is worth printing even if its evidence is lost.
        if let Err(error) = &written {
            report::diagnose("error", &format!("{error:#}"));
            report.json_only("error", format!("{error:#}"));
        }
        report.print(search.common.json)?;
        let status = if written.is_ok() { answer.verdict.into() } else { Status::Undecided };
        // The process is about to end, which frees large evidence faster.
        std::mem::forget(answer);
        Ok(status)
    }
}

/// The answer, which is `unknown` if its phase was stopped.
pub fn or_unknown(answer: Result<Answer>, engine: Engine) -> Result<Answer> {
    answer.or_else(|error| Ok(Answer::unknown(engine.name(), Stopped::reason(error)?)))
}

pub fn ignored_flags(arguments: &Search) -> Option<String> {
    (arguments.unbounded && !arguments.bound.is_empty())
        .then(|| "--bound is ignored with --unbounded or --portfolio".into())
}

/// Prints the trace of a specification in STS, which is a source trace.
pub fn show_table(answer: &Answer) {
    if let Some(execution) = answer.execution.as_ref().filter(|_| answer.counterexample.is_none()) {
        let _ = execution.write_witness(std::io::BufWriter::new(std::io::stderr()));
    }
}

fn unmet_wishes(arguments: &Search, answer: &Answer) -> Vec<String> {
    let mut warnings = Vec::new();
    if arguments.certificate.is_some() && answer.verdict == Verdict::Unreachable {
        warnings.push("no certificate is written for a bounded answer".into());
    }
    if arguments.show_invariant && answer.invariant.is_none() {
        warnings.extend(match answer.verdict {
            Verdict::Proved => Some("no invariant is shown, since this proof has none".into()),
            Verdict::Unreachable => Some("no invariant is shown for a bounded answer".into()),
            Verdict::Reachable | Verdict::Unknown => None,
        });
    }
    warnings
}

pub fn describe(answer: &Answer, meaning: String, elapsed: Duration) -> Report {
    let mut report = Report::default();
    let trace = answer.source_trace.as_ref();
    report.field("verdict", Some(answer.verdict.to_string()));
    report.field("bound", answer.bound);
    report.field("step", answer.step());
    report.field("loop", answer.loop_start());
    report.elapsed(elapsed);
    report.field("backend", Some(answer.backend));
    report.field("property", answer.property.as_deref());
    report.field("place", answer.place.as_deref());
    report.field("reason", answer.reason.as_deref());
    report.field("meaning", Some(meaning));
    describe_trace(&mut report, trace);
    report.paragraph("invariant", answer.invariant.as_deref());
    report.lines("assumes", &answer.assumptions);
    report.json_only("assumptions", Some(&answer.assumptions[..]).filter(|all| !all.is_empty()));
    report.json_only("property_name", answer.property_name.as_deref());
    report.json_only("trace", answer.execution.as_ref().and_then(states));
    report.json_only("vacuous", answer.vacuous);
    report.json_only("warnings", &answer.warnings[..]);
    report
}

fn states(execution: &Execution) -> Option<Vec<Map<String, Value>>> {
    let object = |state: Vec<(&str, String)>| {
        state.into_iter().map(|(name, value)| (name.into(), value.into())).collect()
    };
    Some(execution.states()?.into_iter().map(object).collect())
}
