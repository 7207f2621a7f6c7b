//! The tools on one instance, one process at a time, with the check of their evidence.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::evidence::Checkers;
use crate::manifest::{Format, Instance};
use crate::process::{Ending, Limits, Supervisor};
use crate::results::{Record, Status};
use crate::tool::{Bindings, Tool};
use crate::verdict::{Verdict, recognise};

/// Tools take turns on each instance, so that a busy spell or a slow node hits them alike.
#[derive(Serialize, Deserialize)]
pub struct Assignment {
    pub tools: Vec<Tool>,
    pub instance: Instance,
    pub model: PathBuf,
    pub limits: Limits,
    pub checkers: Checkers,
}

impl Assignment {
    pub fn measure_all(
        &self,
        supervisor: &Supervisor,
        mut store: impl FnMut(Record) -> Result<()>,
    ) -> Result<()> {
        self.tools.iter().try_for_each(|tool| store(self.measure(supervisor, tool)?))
    }

    fn measure(&self, supervisor: &Supervisor, tool: &Tool) -> Result<Record> {
        let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
        let format = self.instance.format();
        let certificate = match format {
            Format::Btor2 => "certificate.btor2",
            Format::Aiger => "certificate.aag",
        };
        let bindings = Bindings {
            model: self.model.clone(),
            witness: scratch.path().join("witness.txt"),
            certificate: scratch.path().join(certificate),
            timeout: self.limits.timeout_seconds,
        };
        let execution = supervisor.execute(tool.command.fill(&bindings), self.limits)?;
        let answer = recognise(&execution.stdout);
        let status = match execution.ending {
            Ending::Timeout => Status::Timeout,
            Ending::OutOfMemory => Status::OutOfMemory,
            // Tools encode verdicts in exit codes, each in its own way, so any code may go with one.
            Ending::Exited(exit)
                if exit.success() || (exit.code().is_some() && answer.is_some()) =>
            {
                Status::Finished
            }
            Ending::Exited(_) => Status::Crash,
        };
        let verdict = answer.unwrap_or(Verdict::Unknown);
        let evidence = match status {
            Status::Finished => {
                self.checkers.check(supervisor, tool, verdict, format, &bindings)?
            }
            _ => None,
        };
        let rounded = |value: f64| (value * 1e4).round() / 1e4;
        Ok(Record {
            tool: tool.name.clone(),
            instance: self.instance.clone(),
            status,
            verdict,
            wall_seconds: rounded(execution.wall_seconds),
            cpu_seconds: rounded(execution.cpu_seconds),
            peak_mb: rounded(execution.peak_mb),
            evidence,
            detail: (status == Status::Crash).then(|| execution.diagnostic()),
            machine: None,
        })
    }
}
