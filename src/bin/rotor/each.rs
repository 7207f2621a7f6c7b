//! `--all-properties`: a line and evidence for each property as it is decided, then a summary.

mod cluster;
mod task;

use std::collections::BTreeMap;
use std::sync::mpsc;
use std::time::Instant;

use anyhow::Result;
pub use cluster::{Spread, run_on_cluster};
use rotor::{Answer, Design, Options, Verdict};
use serde::{Deserialize, Serialize};
use serde_json::Value;
pub use task::run_as_task;

use crate::arguments::Search;
use crate::conclusion::{self, Conclusion};
use crate::evidence::Outputs;
use crate::progress;
use crate::report::{self, Report};
use crate::status::Status;

/// What there is to say of a property, in a form that can pass between processes.
#[derive(Serialize, Deserialize)]
struct Decided {
    label: String,
    #[serde(with = "SerializedVerdict")]
    verdict: Verdict,
    line: Report,
    report: Report,
    warnings: Vec<String>,
    /// Why its evidence is lost.
    error: Option<String>,
}

/// Keeps serde out of the library's interface.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Verdict")]
enum SerializedVerdict {
    Reachable,
    Proved,
    Unreachable,
    Unknown,
}

pub fn run(design: &'static Design, options: Options, conclusion: Conclusion) -> Result<Status> {
    let Conclusion { search, watch, outputs, start } = conclusion;
    let (json, engine) = (search.common.json, options.engine);
    let (sender, receiver) = mpsc::channel();
    let summary = watch.run_with_grace("solving", move |monitor| {
        Ok(design.solve_each(&options, monitor, |answer| {
            let _ = sender.send(Decided::new(design, answer, &outputs, start).announce(json));
            if !json {
                conclusion::show_table(answer);
            }
        })?)
    });
    let mut summary = conclusion::or_unknown(summary, engine)?;
    warn(&mut summary, search);
    let report = conclusion::describe(&summary, design.meaning(&summary), start.elapsed());
    summarize(report, summary.verdict, receiver.try_iter().collect(), json)
}

fn warn(summary: &mut Answer, search: &Search) {
    summary.warnings.extend(conclusion::ignored_flags(search));
    report::warn(&summary.warnings);
}

fn summarize(
    mut report: Report,
    verdict: Verdict,
    mut decided: Vec<Decided>,
    json: bool,
) -> Result<Status> {
    // By kind and then by number, so that `b10` follows `b9`.
    decided.sort_by_key(|it| (it.label.chars().next(), it.label.len(), it.label.clone()));
    report.lines("in all", tally(&decided));
    let error = decided.iter().find_map(|it| it.error.clone());
    if let Some(error) = &error {
        report.json_only("error", &error[..]);
    }
    let objects = decided.into_iter().map(|it| it.report.into_object());
    report.json_only("properties", Value::from_iter(objects));
    report.print(json)?;
    Ok(if error.is_some() { Status::Undecided } else { verdict.into() })
}

impl Decided {
    /// Writes the evidence too.
    fn new(design: &Design, answer: &Answer, outputs: &Outputs, start: Instant) -> Self {
        let (label, meaning) =
            (answer.property.clone().unwrap_or_default(), design.meaning(answer));
        let detail = match (answer.step(), &answer.reason) {
            (Some(step), _) => format!(" at step {step}"),
            (_, Some(reason)) => format!(" ({reason})"),
            _ => String::new(),
        };
        let mut line = Report::default();
        line.lines(&label, [format!("{}{detail}: {meaning}", answer.verdict)]);
        line.paragraph("invariant", answer.invariant.as_deref());
        Self {
            error: outputs.write_for(&label, answer).err().map(|error| format!("{error:#}")),
            label,
            verdict: answer.verdict,
            line,
            report: conclusion::describe(answer, meaning, start.elapsed()),
            warnings: answer.warnings.clone(),
        }
    }

    /// Prints its warnings, and without `json` its line. A failure to do so becomes its error.
    fn announce(mut self, json: bool) -> Self {
        progress::erase();
        for warning in &self.warnings {
            report::diagnose("warning", &format!("{}: {warning}", self.label));
        }
        if !json && let Err(error) = self.line.print(false) {
            self.error.get_or_insert(format!("{error:#}"));
        }
        self.error.iter().for_each(|error| report::diagnose("error", error));
        self
    }
}

/// How many properties have each verdict, if there are any.
fn tally(decided: &[Decided]) -> Option<String> {
    let mut counts = BTreeMap::<String, usize>::new();
    decided.iter().for_each(|it| *counts.entry(it.verdict.to_string()).or_default() += 1);
    report::tally(counts)
}
