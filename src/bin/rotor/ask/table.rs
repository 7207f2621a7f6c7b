//! `rotor validate`, and `rotor equivalent` on whole files: a row for each function.

use std::collections::BTreeSet;
use std::time::Instant;

use anyhow::{Result, ensure};
use rotor::{Compared, Monitor, Options, Program, Table, Verdict};
use serde_json::{Value, json};

use super::describe::{abridged, assignments};
use crate::conclusion::{self, STILL_OPEN};
use crate::report::{self, Report, printable, show_diagnostics};
use crate::status::Status;
use crate::verbs::{Equivalent, Validate};
use crate::watch::{Stopped, Watch};

/// A longer name pushes the rest of its own row aside, and no other.
const MAX_NAME_WIDTH: usize = 40;

/// A function as the text shows it.
struct Row<'a> {
    name: &'a str,
    verdict: String,
    time: String,
    /// The first goes on the line of the name, and the others below it.
    details: Vec<String>,
}

pub fn validate(validate: &Validate, start: Instant) -> Result<Status> {
    let (survey, build, file) =
        (validate.survey(), validate.toolchain.build(), validate.file.clone());
    let is_json = validate.common.json;
    run(validate.common.options(start), is_json, start, move |options, monitor| {
        survey
            .validate(file, &build, options, monitor)
            .map_err(|error| show_diagnostics(error, is_json))
    })
}

pub fn compare(equivalent: &Equivalent, start: Instant) -> Result<Status> {
    let (asking, search) = (&equivalent.asking, &equivalent.asking.search);
    ensure!(
        asking.counterexample_files().next().is_none() && search.certificate.is_none(),
        "evidence is about one function; give --function"
    );
    let (survey, first, second) =
        (equivalent.survey(), equivalent.elf.clone(), equivalent.other_elf.clone());
    run(search.options(start), search.common.json, start, move |options, monitor| {
        Ok(survey.compare(&Program::read(first)?, &Program::read(second)?, options, monitor)?)
    })
}

fn run(
    options: Options,
    is_json: bool,
    start: Instant,
    survey: impl FnOnce(&Options, &Monitor) -> Result<Table> + Send + 'static,
) -> Result<Status> {
    let watch = Watch::new(start, &options)?;
    let (table, reason) =
        match watch.run_with_grace("comparing", move |monitor| survey(&options, monitor)) {
            Ok(table) => (table, None),
            Err(error) => (Table::default(), Some(Stopped::reason(error)?)),
        };
    let warnings: BTreeSet<_> =
        table.compared.iter().flat_map(|row| &row.answer.warnings).collect();
    report::warn(&warnings);
    if !is_json {
        report::to_stdout(|out| lines(&table).iter().try_for_each(|line| writeln!(out, "{line}")))?;
    }
    let mut report = Report::default();
    report.field("verdict", Some(table.verdict().to_string()));
    report.elapsed(start.elapsed());
    report.field("reason", reason);
    report.lines("in all", tally(&table));
    report.lines("assumes", common_assumptions(&table));
    report.json_only("functions", table.compared.iter().map(object).collect::<Value>());
    let skipped =
        table.skipped.iter().map(|it| json!({ "function": it.function, "reason": it.reason }));
    report.json_only("skipped", skipped.collect::<Value>());
    report.print(is_json)?;
    Ok(table.verdict().into())
}

fn meaning(row: &Compared) -> &'static str {
    match row.answer.verdict {
        Verdict::Reachable => "a call ends differently",
        Verdict::Unknown => STILL_OPEN,
        _ if row.answer.vacuous => "no call ends differently, but only because none counts",
        Verdict::Unreachable => "no call ends differently within the bound",
        Verdict::Proved => "no call ends differently",
    }
}

fn object(row: &Compared) -> Value {
    let mut report = conclusion::describe(&row.answer, meaning(row).into(), row.elapsed);
    report.json_only("function", &row.function[..]);
    report.json_only("trigger", row.trigger.as_deref());
    report.into_object()
}

/// What every answer that got as far as stating anything takes for granted.
fn common_assumptions(table: &Table) -> Vec<&String> {
    let lists =
        table.compared.iter().map(|row| &row.answer.assumptions).filter(|list| !list.is_empty());
    let first = lists.clone().next().into_iter().flatten();
    first.filter(|assumption| lists.clone().all(|list| list.contains(assumption))).collect()
}

fn rows(table: &Table) -> Vec<Row<'_>> {
    let common = common_assumptions(table);
    let compared = table.compared.iter().map(|row| Row {
        name: &row.function,
        verdict: row.answer.verdict.to_string(),
        time: format!("{:.2}s", row.elapsed.as_secs_f64()),
        details: details(row, &common),
    });
    let skipped = table.skipped.iter().map(|row| Row {
        name: &row.function,
        verdict: "skipped".into(),
        time: String::new(),
        details: vec![row.reason.clone()],
    });
    compared.chain(skipped).collect()
}

fn lines(table: &Table) -> Vec<String> {
    let rows = rows(table);
    let widths = rows.iter().map(|row| row.name.chars().count());
    let width = widths.filter(|&width| width <= MAX_NAME_WIDTH).max().unwrap_or(0);
    let mut lines = Vec::new();
    for Row { name, verdict, time, details } in &rows {
        let mut heading = format!("{name:width$}  {verdict:11} {time:>6}");
        for detail in details.iter().map(String::as_str).chain(details.is_empty().then_some("")) {
            lines.push(printable(format!("{heading}  {detail}").trim_end()));
            heading = " ".repeat(heading.chars().count());
        }
    }
    lines.extend((!rows.is_empty()).then(String::new));
    lines
}

fn details(row: &Compared, common: &[&String]) -> Vec<String> {
    let (answer, mut details) = (&row.answer, Vec::new());
    details.extend(answer.reason.clone());
    details.extend(answer.vacuous.then(|| meaning(row).into()));
    if let Some(trace) = &answer.source_trace {
        let kind = trace.difference_kind().map_or("", |kind| kind.name());
        details.push(format!("{kind}: {}", trace.difference().unwrap_or_default()));
        details.extend(abridged(assignments(trace)));
        details.extend(row.trigger.iter().map(|trigger| format!("triggered by {trigger}")));
    } else if answer.verdict != Verdict::Unknown {
        let own = answer.assumptions.iter().filter(|it| !common.contains(it));
        details.extend(own.map(|assumption| format!("assumes: {assumption}")));
    }
    details
}

fn tally(table: &Table) -> Option<String> {
    let verdicts = [Verdict::Proved, Verdict::Unreachable, Verdict::Reachable, Verdict::Unknown];
    let count = |verdict| table.compared.iter().filter(|row| row.answer.verdict == verdict).count();
    let counts = verdicts.map(|verdict| (verdict.to_string(), count(verdict)));
    report::tally(counts.into_iter().chain([("skipped".into(), table.skipped.len())]))
}
