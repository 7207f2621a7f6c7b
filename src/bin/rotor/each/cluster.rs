//! `--slurm`: each property is a task, which is this same command line with `--slurm-task` added.

use std::env;
use std::ffi::OsString;
use std::path::{self, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Args;
use rotor::{Answer, Design, Options, ReadOptions, Verdict};
use serde::{Deserialize, Serialize};
use slurm::{Cluster, Event, Task};

use super::{Decided, summarize, warn};
use crate::arguments::Search;
use crate::conclusion::{self, Conclusion};
use crate::evidence::Outputs;
use crate::report::{self, Status};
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

/// What a task prints.
#[derive(Serialize, Deserialize)]
struct Output {
    limits: String,
    decided: Decided,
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
        Decided::new(&design, &answer, &outputs, start).shown(json)
    };
    let mut decided = Vec::from_iter(tasks.iter().map(|_| None));
    let listen = |event| {
        match event {
            Event::Finished(position, output) => {
                let output = serde_json::from_slice::<Output>(&output);
                let output = output.context("a task has printed something that is no answer")?;
                decided[position] = Some(output.decided.shown(json));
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

pub fn run_as_task(
    design: &'static Design,
    task: &[String],
    conclusion: Conclusion,
) -> Result<Status> {
    let Conclusion { search, watch, outputs, start } = conclusion;
    let (label, fingerprint) = (&task[0], &task[1]);
    ensure!(*fingerprint == slurm::fingerprint(design), "the design has changed since the start");
    let mut options = search.options(start);
    options.property = Some(label.clone());
    // Not every cluster hides the cores that belong to other jobs.
    options.jobs = options.jobs.or_else(|| env::var("SLURM_CPUS_ON_NODE").ok()?.parse().ok());

    let engine = options.engine;
    let answer =
        watch.run_with_grace("solving", move |monitor| Ok(design.solve(&options, monitor)?));
    ensure!(!watch.is_interrupted(), "interrupted");
    let mut answer = conclusion::or_unknown(answer, engine)?;
    answer.property = Some(label.clone());
    answer.warnings.retain(|warning| !design.warnings().contains(warning));
    let decided = Decided::new(design, &answer, &outputs, start);
    let output = Output { limits: search.common.limits.text(), decided };
    report::to_stdout(|out| Ok(serde_json::to_writer(out, &output)?)).map(|()| Status::Holds)
}

/// A task is named for its question without the limits, so its answer outlives a change of those.
fn tasks(design: &Design, search: &Search, options: &Options) -> Result<Vec<Task>> {
    let mut question = options.clone();
    (question.deadline, question.memory_limit, question.jobs) = (None, None, None);
    let evidence = [&search.witness, &search.vcd, &search.certificate];
    let evidence = evidence.map(|file| path::absolute(file.as_ref()?).ok());
    let fingerprint = slurm::fingerprint(design);
    let version = env!("CARGO_PKG_VERSION");
    let question = slurm::fingerprint(&(version, &fingerprint, format!("{question:?}"), evidence));

    let program = env::current_exe().context("cannot find the path of rotor")?;
    let task = |label: &str| {
        let mut command: Vec<OsString> = env::args_os().collect();
        command[0] = program.clone().into();
        command.splice(2..2, ["--slurm-task", label, &fingerprint].map(OsString::from));
        Task { name: format!("{label}-{question}"), command }
    };
    Ok(design.properties().map(|property| task(&property.label)).collect())
}

fn is_stale(output: &[u8], search: &Search) -> bool {
    let Ok(Output { limits, decided }) = serde_json::from_slice(output) else { return true };
    let may_go_further =
        decided.verdict == Verdict::Unknown && limits != search.common.limits.text();
    may_go_further || decided.error.is_some()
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
