//! Checking witnesses with btorsim or aigsim, and certificates with a command of the user's.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::manifest::{Format, Instance};
use crate::process::{Ending, Limits, Supervisor};
use crate::tool::{Bindings, Placeholder, Template, Tool, find_program};
use crate::verdict::Verdict;
use crate::{aigsim, btorsim, time_limit};

#[derive(Clone, clap::Args, Serialize, Deserialize)]
#[command(next_help_heading = "Evidence")]
pub struct Checkers {
    /// The simulator that checks each {witness} of a BTOR2 model
    #[arg(long, value_name = "PATH", default_value = "btorsim")]
    btorsim: PathBuf,
    /// The simulator that checks each {witness} of an AIGER model
    #[arg(long, value_name = "PATH", default_value = "aigsim")]
    aigsim: PathBuf,
    /// Checks each {certificate}: 'COMMAND {model} {certificate}', which exits 0 if it is valid
    #[arg(long, value_name = "COMMAND")]
    certify: Option<Template>,
    /// Wall limit of one check; a check that reaches it is reported, but fails nothing
    #[arg(long, value_name = "SECONDS", default_value = "300", value_parser = time_limit::parse)]
    check_timeout: f64,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Evidence {
    Accepted,
    Refused(String),
    /// The checker ran out of time or cannot handle the model, which says nothing about the evidence.
    Undecided,
}

impl Checkers {
    /// Fails if the tool will write evidence on these instances that nothing can check.
    pub fn ensure_ready_for(&self, tool: &Tool, instances: &[&Instance]) -> Result<()> {
        let name = &tool.name;
        for (format, simulator, flag) in
            [(Format::Btor2, &self.btorsim, "--btorsim"), (Format::Aiger, &self.aigsim, "--aigsim")]
        {
            let is_chosen = instances.iter().any(|instance| instance.format() == format);
            if is_chosen && tool.command.uses(Placeholder::Witness) {
                find_program(simulator)
                    .with_context(|| format!("`{name}` has {{witness}}, which needs {flag}"))?;
            }
        }
        let uses_certificate = |command: &Template| command.uses(Placeholder::Certificate);
        ensure!(
            !uses_certificate(&tool.command) || self.certify.as_ref().is_some_and(uses_certificate),
            "`{name}` has {{certificate}}, which needs --certify 'COMMAND {{model}} {{certificate}}'"
        );
        Ok(())
    }

    /// Checks the evidence for a verdict. Gives `None` if there was none to check.
    pub fn check(
        &self,
        supervisor: &Supervisor,
        tool: &Tool,
        verdict: Verdict,
        format: Format,
        files: &Bindings,
    ) -> Result<Option<Evidence>> {
        match (verdict, &self.certify) {
            (Verdict::Reachable, _) if tool.command.uses(Placeholder::Witness) => {
                self.check_witness(supervisor, format, files).map(Some)
            }
            (Verdict::Proved, Some(certify)) if files.certificate.exists() => {
                self.consult(supervisor, certify.fill(files)).map(Some)
            }
            _ => Ok(None),
        }
    }

    fn check_witness(
        &self,
        supervisor: &Supervisor,
        format: Format,
        files: &Bindings,
    ) -> Result<Evidence> {
        let Ok(witness) = fs::read(&files.witness) else {
            return Ok(Evidence::Refused("no witness was written".into()));
        };
        match format {
            Format::Btor2 => self.check_btor2_witness(supervisor, &witness, files),
            Format::Aiger => self.check_aiger_witness(supervisor, &witness, files),
        }
    }

    fn check_aiger_witness(
        &self,
        supervisor: &Supervisor,
        witness: &[u8],
        files: &Bindings,
    ) -> Result<Evidence> {
        if !aigsim::claims_a_property(witness) {
            let flaw = "the witness does not start with `1` and a bad or justice property";
            return Ok(Evidence::Refused(flaw.into()));
        }
        let mut aigsim = Command::new(&self.aigsim);
        aigsim.arg("-c").arg(&files.model).arg(&files.witness);
        self.consult(supervisor, aigsim)
    }

    fn check_btor2_witness(
        &self,
        supervisor: &Supervisor,
        witness: &[u8],
        files: &Bindings,
    ) -> Result<Evidence> {
        if !btorsim::claims_a_property(witness) {
            let flaw = "the witness does not start with `sat` and a bad property";
            return Ok(Evidence::Refused(flaw.into()));
        }
        let text = String::from_utf8_lossy(&fs::read(&files.model)?).into_owned();
        if btorsim::is_misled_by(&text) {
            return Ok(Evidence::Undecided);
        }
        let mut model = files.model.clone();
        if let Some(respelled) = btorsim::without_sra(&text) {
            model = files.witness.with_file_name("without-sra.btor2");
            fs::write(&model, respelled).context("cannot write a temporary file")?;
        }
        let mut btorsim = Command::new(&self.btorsim);
        btorsim.arg("-c").arg(model).arg(&files.witness);
        self.consult(supervisor, btorsim)
    }

    fn consult(&self, supervisor: &Supervisor, checker: Command) -> Result<Evidence> {
        let limits = Limits { timeout_seconds: self.check_timeout, memory_mb: None };
        let execution = supervisor.execute(checker, limits)?;
        Ok(match execution.ending {
            Ending::Exited(status) if status.success() => Evidence::Accepted,
            Ending::Exited(_) => Evidence::Refused(execution.diagnostic()),
            Ending::Timeout | Ending::OutOfMemory => Evidence::Undecided,
        })
    }
}
