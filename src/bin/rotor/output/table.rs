//! The report of `validate`, and of `equivalent` on whole files: a row for each function.

use std::path::Path;

use rotor::presentation::STILL_OPEN;
use rotor::{Compared, Table, Verdict};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value, json};

use super::answer::AnswerReport;
use super::report::{Elapsed, Report, Text, tally};
use super::source_trace::assignments;

/// A longer name pushes the rest of its own row aside, and no other.
const MAX_NAME_WIDTH: usize = 40;

/// It can pass between processes as its JSON.
#[derive(Default, Serialize, Deserialize)]
pub struct Rows {
    pub reason: Option<String>,
    functions: Vec<Function>,
    skipped: Vec<Skipped>,
}

#[derive(Serialize)]
pub struct TableReport<'a> {
    verdict: Verdict,
    elapsed: Elapsed,
    reason: &'a Option<String>,
    #[serde(serialize_with = "objects")]
    functions: &'a [Function],
    skipped: &'a [Skipped],
}

#[derive(Serialize, Deserialize)]
struct Function {
    file: Option<String>,
    name: String,
    verdict: Verdict,
    seconds: f64,
    details: Vec<String>,
    assumptions: Vec<String>,
    warnings: Vec<String>,
    /// The row as the JSON has it.
    object: Value,
}

#[derive(Serialize, Deserialize)]
struct Skipped {
    file: Option<String>,
    function: String,
    reason: String,
}

fn objects<S: Serializer>(functions: &[Function], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(functions.iter().map(|it| &it.object))
}

impl Rows {
    pub fn new(table: &Table) -> Self {
        let skipped = table.skipped.iter().cloned().map(|it| Skipped {
            file: it.file,
            function: it.function,
            reason: it.reason,
        });
        Self {
            reason: table.reason.clone(),
            functions: table.compared.iter().map(Function::new).collect(),
            skipped: skipped.collect(),
        }
    }

    pub fn extend(&mut self, other: Self) {
        self.reason = self.reason.take().or(other.reason);
        self.functions.extend(other.functions);
        self.skipped.extend(other.skipped);
    }

    /// Says where the reproducer of the function at `position` is.
    pub fn note_reproducer(&mut self, position: usize, file: &Path) {
        let function = &mut self.functions[position];
        function.details.push(format!("shown by {}", file.display()));
        function.object["reproducer"] = file.to_string_lossy().into();
    }

    /// The worst of any function, or `unknown` if there is none or if some may be missing.
    pub fn verdict(&self) -> Verdict {
        let verdicts = self.functions.iter().map(|it| it.verdict);
        verdicts
            .chain(self.reason.as_ref().map(|_| Verdict::Unknown))
            .max()
            .unwrap_or(Verdict::Unknown)
    }

    pub fn is_open(&self) -> bool {
        self.reason.is_some() || self.functions.iter().any(|it| it.verdict == Verdict::Unknown)
    }

    pub fn warnings(&self) -> impl Iterator<Item = &String> {
        self.functions.iter().flat_map(|it| &it.warnings)
    }

    pub fn report(&self) -> TableReport<'_> {
        let Self { reason, functions, skipped } = self;
        TableReport { verdict: self.verdict(), elapsed: Elapsed::now(), reason, functions, skipped }
    }
}

impl Function {
    fn new(row: &Compared) -> Self {
        let mut report = AnswerReport::new(meaning(row).into(), &row.answer);
        report.elapsed = row.elapsed.into();
        let mut object = json!(report);
        for (key, value) in [
            ("function", json!(row.function)),
            ("file", json!(row.file)),
            ("trigger", json!(row.trigger)),
            ("reproducer", Value::Null),
        ] {
            object[key] = value;
        }
        let (answer, mut details) = (&row.answer, Vec::from_iter(row.answer.reason.clone()));
        if let Some(trace) = &answer.source_trace {
            let kind = trace.difference_kind().map_or("", |kind| kind.name());
            details.push(format!("{kind}: {}", trace.difference().unwrap_or_default()));
            details.extend(assignments(trace));
            details.extend(row.trigger.iter().map(|trigger| format!("triggered by {trigger}")));
        }
        Self {
            file: row.file.clone(),
            name: row.function.clone(),
            verdict: answer.verdict,
            seconds: row.elapsed.as_secs_f64(),
            details,
            assumptions: answer.assumptions.clone(),
            warnings: answer.warnings.clone(),
            object,
        }
    }
}

impl TableReport<'_> {
    /// What every answer that got as far as stating anything takes for granted.
    fn common_assumptions(&self) -> Vec<&String> {
        let lists = self.functions.iter().map(|it| &it.assumptions).filter(|list| !list.is_empty());
        let first = lists.clone().next().into_iter().flatten();
        first.filter(|assumption| lists.clone().all(|list| list.contains(assumption))).collect()
    }

    fn write_rows(&self, file: &Option<String>, common: &[&String], text: &mut Text) {
        let compared = self.functions.iter().filter(|it| it.file == *file).map(|it| {
            let is_safe = matches!(it.verdict, Verdict::Proved | Verdict::Unreachable);
            let own = it.assumptions.iter().filter(|it| is_safe && !common.contains(it));
            let details = it.details.iter().cloned().chain(own.map(|it| format!("assumes: {it}")));
            (&it.name, format!("{:11} {:5.2}s", it.verdict, it.seconds), Vec::from_iter(details))
        });
        let skipped = self.skipped.iter().filter(|it| it.file == *file);
        let skipped = skipped.map(|it| (&it.function, "skipped".into(), vec![it.reason.clone()]));
        let rows = Vec::from_iter(compared.chain(skipped));
        let widths = rows.iter().map(|(name, ..)| name.chars().count());
        let width = widths.filter(|&width| width <= MAX_NAME_WIDTH).max().unwrap_or(0);
        file.iter().for_each(|it| text.line(&format!("{it}:")));
        for (name, outcome, details) in &rows {
            // The first detail goes on the line of the name, and the others below it.
            let mut heading = format!("{name:width$}  {outcome:18}");
            for detail in details.iter().map(String::as_str).chain(details.is_empty().then_some(""))
            {
                text.line(format!("{heading}  {detail}").trim_end());
                heading = " ".repeat(heading.chars().count());
            }
        }
        text.line("");
    }
}

impl Report for TableReport<'_> {
    fn write_text(&self, text: &mut Text) {
        use Verdict::{Proved, Reachable, Unknown, Unreachable};
        let count = |wanted| self.functions.iter().filter(|it| it.verdict == wanted).count();
        let counts =
            [Proved, Unreachable, Reachable, Unknown].map(|it| (it.to_string(), count(it)));
        let skipped = ("skipped".into(), self.skipped.len());
        let common = self.common_assumptions();
        let files =
            self.functions.iter().map(|it| &it.file).chain(self.skipped.iter().map(|it| &it.file));
        for file in std::collections::BTreeSet::from_iter(files) {
            self.write_rows(file, &common, text);
        }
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
