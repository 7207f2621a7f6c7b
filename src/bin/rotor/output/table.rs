//! The report of `validate`, and of `equivalent` on whole files: a row for each function.

use rotor::presentation::STILL_OPEN;
use rotor::{Compared, Table, Verdict};
use serde::Serialize;

use super::answer::AnswerReport;
use super::report::{Elapsed, Report, Text, tally};
use super::source_trace::assignments;

/// A longer name pushes the rest of its own row aside, and no other.
const MAX_NAME_WIDTH: usize = 40;

#[derive(Serialize)]
pub struct TableReport<'a> {
    verdict: Verdict,
    elapsed: Elapsed,
    reason: &'a Option<String>,
    functions: Vec<Function<'a>>,
    skipped: Vec<Skipped<'a>>,
    #[serde(skip)]
    compared: &'a [Compared],
}

#[derive(Serialize)]
struct Function<'a> {
    function: &'a str,
    trigger: &'a Option<String>,
    #[serde(flatten)]
    answer: AnswerReport,
}

#[derive(Serialize)]
struct Skipped<'a> {
    function: &'a str,
    reason: &'a str,
}

impl<'a> TableReport<'a> {
    pub fn new(table: &'a Table) -> Self {
        let function = |row: &'a Compared| {
            let mut answer = AnswerReport::new(meaning(row).into(), &row.answer);
            answer.elapsed = row.elapsed.into();
            Function { function: &row.function, trigger: &row.trigger, answer }
        };
        let skipped =
            |it: &'a rotor::Skipped| Skipped { function: &it.function, reason: &it.reason };
        Self {
            verdict: table.verdict(),
            elapsed: Elapsed::now(),
            reason: &table.reason,
            functions: table.compared.iter().map(function).collect(),
            skipped: table.skipped.iter().map(skipped).collect(),
            compared: &table.compared,
        }
    }

    /// What every answer that got as far as stating anything takes for granted.
    fn common_assumptions(&self) -> Vec<&String> {
        let lists = self.compared.iter().map(|row| &row.answer.assumptions);
        let lists = lists.filter(|list| !list.is_empty());
        let first = lists.clone().next().into_iter().flatten();
        first.filter(|assumption| lists.clone().all(|list| list.contains(assumption))).collect()
    }

    fn write_rows(&self, common: &[&String], text: &mut Text) {
        let compared = self.compared.iter().map(|row| {
            let outcome = format!("{:11} {:5.2}s", row.answer.verdict, row.elapsed.as_secs_f64());
            (&row.function[..], outcome, details(row, common))
        });
        let skipped = self.skipped.iter();
        let skipped = skipped.map(|it| (it.function, "skipped".into(), vec![it.reason.into()]));
        let rows = Vec::from_iter(compared.chain(skipped));
        let widths = rows.iter().map(|(name, ..)| name.chars().count());
        let width = widths.filter(|&width| width <= MAX_NAME_WIDTH).max().unwrap_or(0);
        for (name, outcome, details) in &rows {
            // The first detail goes on the line of the name, and the others below it.
            let mut heading = format!("{name:width$}  {outcome:18}");
            for detail in details.iter().map(String::as_str).chain(details.is_empty().then_some(""))
            {
                text.line(format!("{heading}  {detail}").trim_end());
                heading = " ".repeat(heading.chars().count());
            }
        }
        if !rows.is_empty() {
            text.line("");
        }
    }
}

impl Report for TableReport<'_> {
    fn write_text(&self, text: &mut Text) {
        use Verdict::{Proved, Reachable, Unknown, Unreachable};
        let count = |wanted| self.compared.iter().filter(|it| it.answer.verdict == wanted).count();
        let counts =
            [Proved, Unreachable, Reachable, Unknown].map(|it| (it.to_string(), count(it)));
        let skipped = ("skipped".into(), self.skipped.len());
        let common = self.common_assumptions();
        self.write_rows(&common, text);
        text.field("verdict", [&self.verdict]);
        text.field("elapsed", [self.elapsed]);
        text.field("reason", self.reason);
        text.field("in all", tally(counts.into_iter().chain([skipped])));
        text.field("assumes", common);
    }
}

fn meaning(row: &Compared) -> &'static str {
    match row.answer.verdict {
        Verdict::Reachable => "a call ends differently",
        Verdict::Unknown => STILL_OPEN,
        Verdict::Unreachable => "no call ends differently within the bound",
        Verdict::Proved => "no call ends differently",
    }
}

fn details(row: &Compared, common: &[&String]) -> Vec<String> {
    let (answer, mut details) = (&row.answer, Vec::new());
    details.extend(answer.reason.clone());
    if let Some(trace) = &answer.source_trace {
        let kind = trace.difference_kind().map_or("", |kind| kind.name());
        details.push(format!("{kind}: {}", trace.difference().unwrap_or_default()));
        details.extend(assignments(trace));
        details.extend(row.trigger.iter().map(|trigger| format!("triggered by {trigger}")));
    } else if answer.verdict != Verdict::Unknown {
        let own = answer.assumptions.iter().filter(|it| !common.contains(it));
        details.extend(own.map(|assumption| format!("assumes: {assumption}")));
    }
    details
}
