//! Scores as Markdown tables, padded so that they also read well in a terminal.

use std::collections::BTreeMap;

use super::{Contender, Scoreboard, time_ratio};
use crate::evidence::Evidence;
use crate::manifest::Instance;
use crate::results::{Record, Status};
use crate::verdict::Verdict;

/// How each tool's runs ended.
pub fn summary(scores: &Scoreboard) -> String {
    let mut table = Table::new(
        "Tool|Solved|Proved|Reachable|PAR-2|Peak MB|Timeout|Memory out|Crash|Wrong|Checked",
    );
    let mut remarks = String::new();
    for tool in &scores.contenders {
        let records: Vec<_> =
            scores.instances.iter().filter_map(|each| tool.record(each)).collect();
        let count = |test: &dyn Fn(&Record) -> bool| records.iter().filter(|it| test(it)).count();
        let solved_as = |verdict| count(&|record| record.is_solved() && record.verdict == verdict);
        let ended_in = |status| count(&|record| record.status == status);
        table.push([
            escape(&tool.name),
            count(&Record::is_solved).to_string(),
            solved_as(Verdict::Proved).to_string(),
            solved_as(Verdict::Reachable).to_string(),
            format!("{:.2}", scores.par2(tool, &scores.instances)),
            format!("{:.0}", records.iter().map(|record| record.peak_mb).fold(0.0, f64::max)),
            ended_in(Status::Timeout).to_string(),
            ended_in(Status::OutOfMemory).to_string(),
            ended_in(Status::Crash).to_string(),
            count(&|record| record.fault().is_some()).to_string(),
            count(&|record| matches!(record.evidence, Some(Evidence::Accepted))).to_string(),
        ]);
        let undecided = count(&|record| matches!(record.evidence, Some(Evidence::Undecided)));
        if undecided > 0 {
            remarks += &format!(
                "\nEvidence that could not be checked for {}: {undecided}.\n",
                escape(&tool.name)
            );
        }
    }
    let count = scores.instances.len();
    format!("Instances: {count}. Limits: {}.\n\n{}{remarks}", scores.limits, table.render())
}

/// The summary, then the standing against the baseline, overall and in each family.
pub fn comparison(scores: &Scoreboard, baseline: &Contender) -> String {
    let mut families: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for &instance in &scores.instances {
        families.entry(instance.group()).or_default().push(instance);
    }
    let mut table = Table::new("Family|Tool|Instances|Solved|PAR-2|Time ratio|Both solved|Unique");
    table.text_columns = 2;
    for (family, instances) in
        [("all".into(), scores.instances.clone())].into_iter().chain(families)
    {
        for tool in &scores.contenders {
            table.push(standing(scores, &family, &instances, tool, baseline));
        }
    }
    format!(
        "{}\n## Against {}\n\n{}{}",
        summary(scores),
        escape(&baseline.name),
        table.render(),
        unique_solves(scores)
    )
}

fn standing(
    scores: &Scoreboard,
    family: &str,
    instances: &[&Instance],
    tool: &Contender,
    baseline: &Contender,
) -> [String; 8] {
    let ratio = time_ratio(tool, baseline, instances);
    [
        escape(family),
        escape(&tool.name),
        instances.len().to_string(),
        instances.iter().filter_map(|each| tool.time(each)).count().to_string(),
        format!("{:.2}", scores.par2(tool, instances)),
        ratio.map_or("-".into(), |(ratio, _)| format!("{ratio:.2}")),
        ratio.map_or(0, |(_, common)| common).to_string(),
        scores.unique_solves(tool, instances).len().to_string(),
    ]
}

fn unique_solves(scores: &Scoreboard) -> String {
    let mut table = Table::new("Tool|Instance|Verdict|Seconds");
    table.text_columns = 3;
    for tool in &scores.contenders {
        for instance in scores.unique_solves(tool, &scores.instances) {
            let seconds = format!("{:.2}", tool.time(instance).unwrap_or_default());
            table.push([
                escape(&tool.name),
                escape(&instance.name),
                tool.outcome(instance),
                seconds,
            ]);
        }
    }
    if table.rows.len() == 1 {
        return String::new();
    }
    format!("\n## Unique solves\n\n{}", table.render())
}

/// Makes a name show as it is written.
pub fn escape(text: &str) -> String {
    let characters: Vec<_> = text.chars().collect();
    let is_word = |index: usize| characters.get(index).is_some_and(|c| c.is_alphanumeric());
    let mut escaped = String::new();
    for (index, &character) in characters.iter().enumerate() {
        // Inside a word an underscore is no markup, and most instances have several.
        let is_markup = match character {
            '_' => !(index > 0 && is_word(index - 1) && is_word(index + 1)),
            _ => "\\`*[]<>|&~#$".contains(character),
        };
        if is_markup {
            escaped.push('\\');
        }
        escaped.push(if character.is_control() { ' ' } else { character });
    }
    escaped
}

struct Table {
    /// The first row is the header.
    rows: Vec<Vec<String>>,
    /// This many columns are aligned left; the rest hold numbers.
    text_columns: usize,
}

impl Table {
    fn new(header: &str) -> Self {
        Self { rows: vec![header.split('|').map(String::from).collect()], text_columns: 1 }
    }

    fn push(&mut self, row: impl Into<Vec<String>>) {
        self.rows.push(row.into());
    }

    fn render(&self) -> String {
        let mut lines = vec![String::from("|"); self.rows.len()];
        let mut rule = String::from("|");
        for column in 0..self.rows[0].len() {
            let width = self.rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
            let is_text = column < self.text_columns;
            for (line, row) in lines.iter_mut().zip(&self.rows) {
                let cell = &row[column];
                let padding = " ".repeat(width - cell.chars().count());
                *line += &if is_text {
                    format!(" {cell}{padding} |")
                } else {
                    format!(" {padding}{cell} |")
                };
            }
            rule += &format!(" {}{} |", "-".repeat(width - 1), if is_text { '-' } else { ':' });
        }
        lines.insert(1, rule);
        lines.join("\n") + "\n"
    }
}
