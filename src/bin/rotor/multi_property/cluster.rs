//! `--slurm`: each property is a task, whose command is that of the run with `--slurm-task` added.

use std::path::{self, PathBuf};

use anyhow::{Context, Result, ensure};
use rotor::{Answer, Design, Options, Verdict};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use slurm::{Event, Task};

use super::results::Results;
use crate::flags::{Input, Search};
use crate::output::{AnswerReport, Status, console};
use crate::session::{self, Session};
use crate::watch::{Stopped, Watch};

const BACKEND: &str = "slurm";
/// The release that began this naming of tasks. Under another, no stored answer would be found.
const FOLDER_FORMAT: &str = "0.1.0";

#[derive(clap::Args)]
pub struct Cluster {
    #[command(flatten)]
    flags: slurm::Flags,
    /// The property of this task, and the fingerprint of the design that it was made for
    #[arg(long, hide = true, num_args = 2)]
    pub slurm_task: Option<Vec<String>>,
}

/// What a task prints.
#[derive(Serialize, Deserialize)]
struct Output {
    limits: String,
    report: AnswerReport,
}

/// The same in the first version of the folder, where a report had its text beside its JSON.
#[derive(Deserialize)]
struct FirstOutput {
    limits: String,
    decided: FirstAnswer,
}

#[derive(Deserialize)]
struct FirstAnswer {
    report: FirstReport,
    error: Option<String>,
}

#[derive(Deserialize)]
struct FirstReport {
    object: Map<String, Value>,
}

impl Output {
    fn read(bytes: &[u8]) -> serde_json::Result<Self> {
        let Ok(FirstOutput { limits, decided }) = serde_json::from_slice(bytes) else {
            return serde_json::from_slice(bytes);
        };
        let mut report = decided.report.object;
        report.insert("configuration".into(), report.get("backend").cloned().into());
        report.insert("error".into(), decided.error.into());
        Ok(Self { limits, report: serde_json::from_value(report.into())? })
    }
}

impl Cluster {
    /// Whether this process is to share out the work.
    pub fn is_leader(&self) -> bool {
        self.flags.slurm.is_some() && self.slurm_task.is_none()
    }

    pub fn lead(&self, input: &Input, search: &Search) -> Result<Status> {
        let mut outputs = session::outputs(search, &[], &input.protected())?;
        ensure!(
            search.all_properties,
            "--slurm shares out properties, so it needs --all-properties"
        );
        let is_stream =
            |file: &PathBuf| file.as_os_str() == "-" || file.exists() && !file.is_file();
        ensure!(
            !input.files.iter().any(is_stream) && outputs.are_files(),
            "with --slurm, the design and the evidence must be files that the nodes share"
        );
        let cluster = slurm::Cluster::open(&self.flags, search.options().jobs.map(usize::from))?;
        let cluster = cluster.context("--slurm needs a folder")?;
        let design = input.read()?;
        outputs.protect(design.task().map_or(&[], |it| &it.files))?;
        let tasks = tasks(&design, search)?;
        for task in &tasks {
            cluster.forget_if(task, |output| is_stale(output, search))?;
        }

        // The limits are for the tasks.
        let watch = Watch::new(&Options::default())?;
        let properties = Vec::from_iter(design.properties());
        let mut results = Results::new(&design, search);
        let listen = |event| {
            match event {
                Event::Finished(_, output) => {
                    let output = Output::read(&output)
                        .context("a task has printed something that is no answer")?;
                    results.add(output.report);
                }
                Event::Lost(position, reason) => {
                    let answer = Answer::unknown(BACKEND, reason).about(properties[position]);
                    results.add(AnswerReport::new(design.meaning(&answer), &answer));
                }
                Event::Note(note) => console::diagnose(BACKEND, &note),
            }
            Ok(())
        };
        cluster.run(&tasks, || watch.monitor.is_cancelled(), listen)?;
        results.give_up(&Answer::unknown(BACKEND, "interrupted"));
        let summary = results.merged(BACKEND);
        results.conclude(summary, &outputs, &watch.monitor)
    }
}

/// A task is named for its question without the limits, so its answer outlives a change of those.
fn tasks(design: &Design, search: &Search) -> Result<Vec<Task>> {
    let Options {
        property,
        bound,
        seed,
        engine,
        solver,
        certificate,
        show_invariant,
        external,
        no_bvdd,
        ..
    } = design.task().map_or_else(|| search.options(), |it| search.options_for(&it.goal));
    // This text is part of the folder's format.
    let question = format!(
        "Options {{ property: {property:?}, bound: {bound:?}, deadline: None, memory_limit: None, \
        jobs: None, seed: {seed}, engine: {engine:?}, solver: {solver:?}, certificate: {certificate}, \
        show_invariant: {show_invariant}, external: {external:?}, no_bvdd: {no_bvdd:?} }}"
    );
    let evidence = [&search.witness, &search.vcd, &search.certificate];
    let evidence = evidence.map(|file| path::absolute(file.as_ref()?).ok());
    let fingerprint = slurm::fingerprint(design);
    let question = slurm::fingerprint(&(FOLDER_FORMAT, &fingerprint, question, evidence));

    let task =
        |label: &str| Task::of_this_run(format!("{label}-{question}"), &[label, &fingerprint]);
    design.properties().map(|property| task(&property.label)).collect()
}

/// Whether what an earlier run has left is worth a new attempt.
fn is_stale(output: &[u8], search: &Search) -> bool {
    let Ok(Output { limits, report }) = Output::read(output) else { return true };
    let has_new_limits = limits != search.common.scope.limits.fingerprint();
    report.verdict == Verdict::Unknown && has_new_limits || report.error.is_some()
}

/// The node's side.
pub fn serve(design: &'static Design, task: &[String], session: Session) -> Result<Status> {
    let (label, fingerprint) = (&task[0], &task[1]);
    ensure!(*fingerprint == slurm::fingerprint(design), "the design has changed since the start");
    let mut options = Options { property: Some(label.clone()), ..session.options.clone() };
    options.jobs = options.jobs.or_else(slurm::cores_of_node);

    let answer = session.watch.run("solving", move |monitor| design.solve(&options, monitor));
    ensure!(!session.watch.monitor.is_cancelled(), "interrupted");
    let mut answer = Stopped::recover(answer, |reason| session.unknown(reason))?;
    answer.property = Some(label.clone());
    answer.warnings.retain(|warning| !design.warnings().contains(warning));
    let mut report = AnswerReport::new(design.meaning(&answer), &answer);
    report.error = session.outputs.write(&answer, Some(label)).err().map(|it| format!("{it:#}"));
    let output = Output { limits: session.search.common.scope.limits.fingerprint(), report };
    console::to_stdout(|out| Ok(serde_json::to_writer(out, &output)?)).map(|()| Status::Holds)
}
