//! `--slurm`: each instance is a task, which prints its records.

use std::collections::BTreeMap;
use std::path::{self, Path};

use anyhow::{Context, Result, bail, ensure};
use slurm::{Cluster, Event, Task};

use crate::console::{note, print};
use crate::measure::Assignment;
use crate::process::{Interrupted, Supervisor};
use crate::report::Failures;
use crate::results::Record;
use crate::{corpus, machine};

/// Has the nodes carry out the assignments of the run that writes to `out`.
pub fn spread(
    cluster: &Cluster,
    out: &Path,
    assignments: &[Assignment],
    supervisor: &Supervisor,
    mut store: impl FnMut(Record) -> Result<()>,
) -> Result<()> {
    let tasks = tasks(assignments, out)?;
    let mut lost = Vec::new();
    let listen = |event| {
        match event {
            Event::Finished(position, output) => {
                let records = serde_json::from_slice::<Vec<Record>>(&output);
                let records = records.context("a task has printed something that is no result")?;
                records.into_iter().try_for_each(&mut store)?;
                // The results file has them now, and whoever deletes that wants a new measurement.
                cluster.forget_if(&tasks[position], |_| true)?;
            }
            Event::Lost(position, reason) => lost.push((&assignments[position].instance, reason)),
            Event::Note(text) => note(format_args!("slurm: {text}")),
        }
        Ok(())
    };
    cluster.run(&tasks, || supervisor.is_interrupted(), listen)?;
    ensure!(!supervisor.is_interrupted(), Interrupted);
    let Some((first, reason)) = lost.first() else { return Ok(()) };
    bail!("{} instances have no result. Of {}, {reason}", lost.len(), first.name)
}

/// A task is named for the builds of its tools too, so that a rebuilt one is measured again.
fn tasks(assignments: &[Assignment], out: &Path) -> Result<Vec<Task>> {
    let (program, out) = (std::env::current_exe()?, path::absolute(out)?);
    let mut checksums = BTreeMap::new();
    let mut tasks = Vec::new();
    for assignment in assignments {
        let text = serde_json::to_string(assignment).context("a path is not UTF-8")?;
        let builds = Vec::from_iter(assignment.tools.iter().map(|tool| {
            let path = &tool.command.program;
            checksums.entry(path).or_insert_with(|| corpus::checksum(path).ok()).clone()
        }));
        let name = slurm::fingerprint(&(&text, builds, &out));
        let command = vec![program.clone().into(), "task".into(), text.into()];
        tasks.push(Task { name, command });
    }
    Ok(tasks)
}

/// The node's side.
pub fn serve(assignment: &str) -> Result<Failures> {
    let assignment: Assignment = serde_json::from_str(assignment).context("bad assignment")?;
    let mut records = Vec::new();
    assignment.measure_all(&Supervisor::new()?, |record| {
        records.push(Record { machine: Some(machine::describe()), ..record });
        Ok(())
    })?;
    print(&serde_json::to_string(&records)?).map(|()| Failures::new())
}
