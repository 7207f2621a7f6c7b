//! How every question ends: its evidence is written, and its answer printed.

use std::time::{Duration, Instant};

use anyhow::Result;
use rotor::{Answer, Counterexample, SourceTrace, Verdict};

use crate::arguments::Search;
use crate::ask::describe_trace;
use crate::evidence::Outputs;
use crate::report::{self, Report, Status};
use crate::watch::{Stopped, Watch};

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
        let mut answer = match answer {
            Ok(answer) => answer,
            Err(error) => {
                let backend = search.options(start).engine.name();
                Answer::unknown(backend, error.downcast::<Stopped>()?.to_string())
            }
        };
        answer.warnings.extend(unmet_wishes(search, &answer));
        for warning in &answer.warnings {
            report::diagnose("warning", warning);
        }
        let written = outputs.write(&watch, answer.clone());

        let mut report = describe(&answer, meaning(&answer), start.elapsed());
        // The verdict is worth printing even if its evidence is lost.
        if let Err(error) = &written {
            report::diagnose("error", &format!("{error:#}"));
            report.json_only("error", format!("{error:#}"));
        }
        report.print(search.common.json)?;
        let status = match (answer.verdict, written) {
            (Verdict::Unknown, _) | (_, Err(_)) => Status::Undecided,
            (Verdict::Reachable, _) => Status::Fails,
            (Verdict::Proved | Verdict::Unreachable, _) => Status::Holds,
        };
        // The process is about to end, which frees large evidence faster.
        std::mem::forget(answer);
        Ok(status)
    }
}

fn unmet_wishes(arguments: &Search, answer: &Answer) -> Vec<String> {
    let mut warnings = Vec::new();
    if arguments.unbounded && !arguments.bound.is_empty() {
        warnings.push("--bound is ignored with --unbounded or --portfolio".into());
    }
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

fn describe(answer: &Answer, meaning: String, elapsed: Duration) -> Report {
    let mut report = Report::default();
    let trace = answer.source_trace.as_ref();
    let step =
        trace.map(SourceTrace::step).or(answer.counterexample.as_ref().map(Counterexample::step));
    report.field("verdict", Some(answer.verdict.to_string()));
    report.field("bound", answer.bound);
    report.field("step", step);
    report.elapsed(elapsed);
    report.field("backend", Some(answer.backend));
    report.field("property", answer.property.as_deref());
    report.field("reason", answer.reason.as_deref());
    report.field("meaning", Some(meaning));
    describe_trace(&mut report, trace);
    report.paragraph("invariant", answer.invariant.as_deref());
    report.lines("assumes", &answer.assumptions);
    report.json_only("assumptions", Some(&answer.assumptions[..]).filter(|all| !all.is_empty()));
    report.json_only("property_name", answer.property_name.as_deref());
    report.json_only("vacuous", answer.vacuous);
    report.json_only("warnings", &answer.warnings[..]);
    report
}
