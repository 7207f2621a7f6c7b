//! One property as a task of a cluster. Its command is that of the run, with `--slurm-task` added.

use std::env;
use std::ffi::OsString;
use std::path;

use anyhow::{Context, Result, ensure};
use rotor::{Design, Options, Verdict};
use serde::{Deserialize, Serialize};
use slurm::Task;

use super::Decided;
use crate::arguments::Search;
use crate::conclusion::{self, Conclusion};
use crate::report;
use crate::status::Status;

/// What a task prints.
#[derive(Serialize, Deserialize)]
pub(super) struct Output {
    limits: String,
    pub decided: Decided,
}

/// The node's side.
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
pub fn tasks(design: &Design, search: &Search, options: &Options) -> Result<Vec<Task>> {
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

/// Whether what an earlier run has left is worth a new attempt.
pub fn is_stale(output: &[u8], search: &Search) -> bool {
    let Ok(Output { limits, decided }) = serde_json::from_slice(output) else { return true };
    let may_go_further =
        decided.verdict == Verdict::Unknown && limits != search.common.limits.text();
    may_go_further || decided.error.is_some()
}
