//! `--all-properties`: a line and evidence for each property as it is decided, then a summary.

use std::collections::BTreeMap;
use std::sync::mpsc;
use std::time::Instant;

use anyhow::Result;
use rotor::{Answer, Design, Options, Verdict};
use serde_json::Value;

use crate::conclusion::{self, Conclusion};
use crate::evidence::Outputs;
use crate::progress;
use crate::report::{self, Report, Status};

/// What the summary needs to know of a property.
struct Decided {
    label: String,
    verdict: Verdict,
    object: Value,
    /// Why its evidence is lost.
    error: Option<anyhow::Error>,
}

pub fn run(design: &'static Design, options: Options, conclusion: Conclusion) -> Result<Status> {
    let Conclusion { search, watch, outputs, start } = conclusion;
    let (json, engine) = (search.common.json, options.engine);
    let (sender, receiver) = mpsc::channel();
    let summary = watch.run_with_grace("solving", move |monitor| {
        let present =
            |answer: &_| drop(sender.send(present(design, answer, &outputs, json, start)));
        Ok(design.solve_each(&options, monitor, present)?)
    });
    let mut summary = conclusion::or_unknown(summary, engine)?;
    summary.warnings.extend(conclusion::ignored_flags(search));
    summary.warnings.iter().for_each(|warning| report::diagnose("warning", warning));

    let mut decided: Vec<Decided> = receiver.try_iter().collect();
    decided.sort_by_key(|it| (it.label.chars().next(), it.label.len(), it.label.clone()));
    let mut report = conclusion::describe(&summary, design.meaning(&summary), start.elapsed());
    report.lines("in all", tally(&decided));
    let error = decided.iter().find_map(|it| it.error.as_ref()).map(|error| format!("{error:#}"));
    if let Some(error) = &error {
        report.json_only("error", &error[..]);
    }
    report.json_only("properties", Value::from_iter(decided.into_iter().map(|it| it.object)));
    report.print(json)?;
    Ok(if error.is_some() { Status::Undecided } else { summary.verdict.into() })
}

fn present(
    design: &Design,
    answer: &Answer,
    outputs: &Outputs,
    json: bool,
    start: Instant,
) -> Decided {
    let (label, meaning) = (answer.property.clone().unwrap_or_default(), design.meaning(answer));
    progress::erase();
    for warning in &answer.warnings {
        report::diagnose("warning", &format!("{label}: {warning}"));
    }
    let mut written = outputs.write_for(&label, answer);
    if !json {
        let detail = match (answer.step(), &answer.reason) {
            (Some(step), _) => format!(" at step {step}"),
            (_, Some(reason)) => format!(" ({reason})"),
            _ => String::new(),
        };
        let mut line = Report::default();
        line.lines(&label, [format!("{}{detail}: {meaning}", answer.verdict)]);
        line.paragraph("invariant", answer.invariant.as_deref());
        written = written.and(line.print(false));
        conclusion::show_table(answer);
    }
    let error = written.err().inspect(|error| report::diagnose("error", &format!("{error:#}")));
    let object = conclusion::describe(answer, meaning, start.elapsed()).into_object();
    Decided { label, verdict: answer.verdict, object, error }
}

/// How many properties have each verdict, if there are any.
fn tally(decided: &[Decided]) -> Option<String> {
    let mut counts = BTreeMap::<String, usize>::new();
    decided.iter().for_each(|it| *counts.entry(it.verdict.to_string()).or_default() += 1);
    let counts = counts.into_iter().map(|(verdict, count)| format!("{count} {verdict}"));
    counts.reduce(|list, count| list + ", " + &count)
}
