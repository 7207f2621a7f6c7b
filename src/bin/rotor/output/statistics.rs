//! `--statistics`: where the time of a run went.

use std::time::Duration;

use rotor::presentation::aligned;
use runtime::{PassStatistics, Statistics, TaskStatistics};
use serde::Serialize;

use super::report::{Report, Text};

const BYTES_PER_MB: f64 = (1 << 20) as f64;

#[derive(Serialize)]
pub struct WithStatistics<'a, R> {
    #[serde(flatten)]
    pub report: &'a R,
    pub statistics: Statistics,
}

impl<R: Report> Report for WithStatistics<'_, R> {
    fn write_text(&self, text: &mut Text) {
        let Statistics { passes, engines } = &self.statistics;
        self.report.write_text(text);
        table("pass in runs time states nodes", passes.iter().map(pass), text);
        table("engine runs time memory queries lemmas depth", engines.iter().map(engine), text);
    }
}

fn pass(
    PassStatistics { name, engine, runs, seconds, before, after }: &PassStatistics,
) -> Vec<String> {
    vec![
        name.to_string(),
        engine.to_string(),
        runs.to_string(),
        time(*seconds),
        format!("{} -> {}", before.states, after.states),
        format!("{} -> {}", before.nodes, after.nodes),
    ]
}

fn engine(task: &TaskStatistics) -> Vec<String> {
    vec![
        task.name.into(),
        task.runs.to_string(),
        time(task.seconds),
        format!("{:.1} MB", task.memory_bytes as f64 / BYTES_PER_MB),
        task.queries.to_string(),
        task.lemmas.to_string(),
        task.depth.map_or("-".into(), |depth| depth.to_string()),
    ]
}

fn time(seconds: f64) -> String {
    format!("{:.1?}", Duration::from_secs_f64(seconds))
}

fn table(headings: &str, rows: impl ExactSizeIterator<Item = Vec<String>>, text: &mut Text) {
    if rows.len() > 0 {
        let headings = headings.split(' ').map(String::from).collect();
        text.line("");
        aligned([headings].into_iter().chain(rows).collect()).iter().for_each(|it| text.line(it));
    }
}
