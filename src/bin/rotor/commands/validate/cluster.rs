//! `--slurm`: each file is a task, whose command is that of the run with `--slurm-task` added.

use std::path;

use anyhow::{Context, Result, ensure};
use rotor::{Monitor, Options, Unit};
use serde::{Deserialize, Serialize};
use slurm::{Event, Task};

use super::Validate;
use crate::output::{Rows, Status, console};
use crate::session::{compare, print_rows};
use crate::watch::Watch;

#[derive(clap::Args)]
pub struct Cluster {
    #[command(flatten)]
    flags: slurm::Flags,
    /// The position of this task's file, and the fingerprint of its question
    #[arg(long, hide = true, num_args = 2)]
    slurm_task: Option<Vec<String>>,
}

/// What a task prints.
#[derive(Serialize, Deserialize)]
struct Output {
    limits: String,
    rows: Rows,
}

impl Cluster {
    pub fn is_used(&self) -> bool {
        self.flags.slurm.is_some()
    }
}

pub fn run(command: &Validate) -> Result<Status> {
    let units = Unit::all(&command.file, &command.toolchain.build())?;
    match command.cluster.slurm_task.as_deref() {
        Some([position, name]) => {
            let unit = position.parse().ok().and_then(|it: usize| units.get(it));
            let unit = unit.filter(|it| question(command, it) == *name);
            serve(command, unit.context("the project has changed since the start")?.clone())
        }
        _ => lead(command, &units),
    }
}

/// It stands for all that the answers about a file depend on, but for the limits.
fn question(command: &Validate, unit: &Unit) -> String {
    let text = unit.preprocessed(&Options::default(), &Monitor::default()).ok();
    let reproducers = command.reproducers.as_ref().and_then(|it| path::absolute(it).ok());
    let asked = (&command.function, &command.assume, reproducers, command.common.options().seed);
    slurm::fingerprint(&(env!("CARGO_PKG_VERSION"), format!("{unit:?}"), text, asked))
}

fn limits(command: &Validate) -> String {
    format!("{} {:?}", command.common.scope.limits.fingerprint(), command.survey().time_each)
}

fn lead(command: &Validate, units: &[Unit]) -> Result<Status> {
    let cluster = slurm::Cluster::open(
        &command.cluster.flags,
        command.common.options().jobs.map(usize::from),
    )?;
    let cluster = cluster.context("--slurm needs a folder")?;
    let task = |(position, unit): (usize, &Unit)| {
        let question = question(command, unit);
        Task::of_this_run(format!("file{position}-{question}"), &[&position.to_string(), &question])
    };
    let tasks = units.iter().enumerate().map(task).collect::<Result<Vec<_>>>()?;
    let is_stale = |output: &[u8]| {
        serde_json::from_slice(output)
            .ok()
            .is_none_or(|it: Output| it.rows.is_open() && it.limits != limits(command))
    };
    tasks.iter().try_for_each(|it| cluster.forget_if(it, is_stale))?;

    // The limits are for the tasks.
    let watch = Watch::new(&Options::default())?;
    let mut found = Vec::from_iter(units.iter().map(|_| Err("interrupted".to_owned())));
    let listen = |event| {
        match event {
            Event::Finished(position, output) => {
                let output: Output = serde_json::from_slice(&output)
                    .context("a task has printed something that is no answer")?;
                found[position] = Ok(output.rows);
            }
            Event::Lost(position, reason) => found[position] = Err(reason),
            Event::Note(note) => console::diagnose("slurm", &note),
        }
        Ok(())
    };
    cluster.run(&tasks, || watch.monitor.is_cancelled(), listen)?;
    let mut all = Rows::default();
    for (unit, rows) in units.iter().zip(found) {
        match rows {
            Ok(rows) => all.extend(rows),
            Err(reason) => all.reason = Some(format!("{}: {reason}", unit.source.display())),
        }
    }
    print_rows(&all, &command.common.reporting, &watch.monitor)
}

/// The node's side.
fn serve(command: &Validate, unit: Unit) -> Result<Status> {
    let (survey, mut options) = (command.survey(), command.common.options());
    options.jobs = options.jobs.or_else(slurm::cores_of_node);
    let (table, monitor) =
        compare(options, move |options, monitor| survey.validate_unit(&unit, options, monitor))?;
    ensure!(!monitor.is_cancelled(), "interrupted");
    let output = Output { limits: limits(command), rows: command.rows(&table)? };
    console::to_stdout(|out| Ok(serde_json::to_writer(out, &output)?)).map(|()| Status::Holds)
}
