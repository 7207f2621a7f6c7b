//! `--slurm`: shares out the properties as tasks, and merges their answers.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Args;
use rotor::{Answer, Design, Options, ReadOptions, Verdict};
use slurm::{Cluster, Event};

use super::task::{Output, is_stale, tasks};
use super::{Decided, summarize, warn};
use crate::arguments::Search;
use crate::conclusion;
use crate::evidence::Outputs;
use crate::report;
use crate::status::Status;
use crate::watch::Watch;

const BACKEND: &str = "slurm";

#[derive(Args)]
pub struct Spread {
    #[command(flatten)]
    pub flags: slurm::Flags,
    /// The property of this task, and the fingerprint of the design that it was made for
    #[arg(long, hide = true, num_args = 2)]
    pub slurm_task: Option<Vec<String>>,
}

pub fn run_on_cluster(
    files: &[PathBuf],
    reading: &ReadOptions,
    search: &Search,
    spread: &Spread,
    start: Instant,
) -> Result<Status> {
    let outputs = Outputs::new(search, &[], &Vec::from_iter(files))?;
    ensure!(search.all_properties, "--slurm shares out properties, so it needs --all-properties");
    let is_stream = |file: &PathBuf| file.as_os_str() == "-" || file.exists() && !file.is_file();
    ensure!(
        !files.iter().any(is_stream) && outputs.are_files(),
        "with --slurm, the design and the evidence must be files that the nodes share"
    );
    let options = search.options(start);
    let cluster = Cluster::open(&spread.flags, options.jobs.map(usize::from))?;
    let cluster = cluster.context("--slurm needs a folder")?;
    let design = Design::read(files, reading)?;
    let tasks = tasks(&design, search, &options)?;
    for task in &tasks {
        cluster.forget_if(task, |output| is_stale(output, search))?;
    }

    // The limits are for the tasks.
    let watch = Watch::new(start, &Options::default())?;
    let (properties, json) = (Vec::from_iter(design.properties()), search.common.json);
    let open = |position: usize, reason: String| {
        let mut answer = Answer::unknown(BACKEND, reason);
        answer.property = Some(properties[position].label.clone());
        Decided::new(&design, &answer, &outputs, start).announce(json)
    };
    let mut decided = Vec::from_iter(tasks.iter().map(|_| None));
    let listen = |event| {
        match event {
            Event::Finished(position, output) => {
                let output = serde_json::from_slice::<Output>(&output);
                let output = output.context("a task has printed something that is no answer")?;
                decided[position] = Some(output.decided.announce(json));
            }
            Event::Lost(position, reason) => decided[position] = Some(open(position, reason)),
            Event::Note(note) => report::diagnose(BACKEND, &note),
        }
        Ok(())
    };
    cluster.run(&tasks, || watch.is_interrupted(), listen)?;
    let or_open =
        |(position, it): (_, Option<_>)| it.unwrap_or_else(|| open(position, "interrupted".into()));
    merge(&design, decided.into_iter().enumerate().map(or_open).collect(), search, start)
}

/// The summary is the earliest failure, or else the least that is known.
fn merge(
    design: &Design,
    decided: Vec<Decided>,
    search: &Search,
    start: Instant,
) -> Result<Status> {
    let rank = |it: &&Decided| match it.verdict {
        Verdict::Reachable => (0, it.report["step"].as_u64()),
        Verdict::Unknown => (1, it.report["bound"].as_u64()),
        Verdict::Proved | Verdict::Unreachable => {
            (2, it.report["vacuous"].as_bool().map(u64::from))
        }
    };
    let counted = decided.iter().zip(design.properties()).filter(|(_, it)| it.decides_verdict);
    let worst = counted.map(|(decided, _)| decided).min_by_key(rank);

    let mut summary = Answer::unknown(BACKEND, "");
    summary.bound = search.options(start).bound;
    summary.verdict = summary.bound.map_or(Verdict::Proved, |_| Verdict::Unreachable);
    summary.reason = worst.and_then(|it| it.report["reason"].as_str()).map(String::from);
    if let Some(Decided { verdict, report, .. }) = worst {
        summary.verdict = *verdict;
        summary.bound = report["bound"].as_u64().map(|bound| bound as usize);
        summary.vacuous = report["vacuous"] == true;
    }
    summary.warnings = design.warnings().into();
    warn(&mut summary, search);
    let mut report = match worst {
        Some(failure) if failure.verdict == Verdict::Reachable => failure.report.clone(),
        _ => conclusion::describe(&summary, design.meaning(&summary), start.elapsed()),
    };
    report.elapsed(start.elapsed());
    report.json_only("warnings", &summary.warnings[..]);
    summarize(report, summary.verdict, decided, search.common.json)
}
