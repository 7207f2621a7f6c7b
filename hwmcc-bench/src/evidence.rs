//! Checking witnesses with btorsim, and certificates with a command of the user's.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::process::{Ending, Limits, Supervisor};
use crate::tool::{Bindings, Template, Tool, find_program};
use crate::verdict::Verdict;

#[derive(clap::Args)]
#[command(next_help_heading = "Evidence")]
pub struct Checkers {
    /// The simulator that checks each {witness}
    #[arg(long, value_name = "PATH", default_value = "btorsim")]
    btorsim: PathBuf,
    /// Checks each {certificate}: 'COMMAND {model} {certificate}', which exits 0 if it is valid
    #[arg(long, value_name = "COMMAND")]
    certify: Option<Template>,
    /// Wall limit of one check; a check that reaches it is reported, but fails nothing
    #[arg(long, value_name = "SECONDS", default_value = "300", value_parser = crate::run::seconds)]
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
    /// Fails if the tool will write evidence that nothing can check.
    pub fn ensure_ready_for(&self, tool: &Tool) -> Result<()> {
        let name = &tool.name;
        if tool.command.uses("witness") {
            find_program(&self.btorsim)
                .with_context(|| format!("`{name}` has {{witness}}, which needs --btorsim"))?;
        }
        ensure!(
            !tool.command.uses("certificate")
                || self.certify.as_ref().is_some_and(|certify| certify.uses("certificate")),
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
        files: &Bindings,
    ) -> Result<Option<Evidence>> {
        let command = match (verdict, &self.certify) {
            (Verdict::Reachable, _) if tool.command.uses("witness") => {
                if let Some(flaw) = witness_flaw(&files.witness) {
                    return Ok(Some(Evidence::Refused(flaw.into())));
                }
                if misleads_btorsim(&String::from_utf8_lossy(&fs::read(&files.model)?)) {
                    return Ok(Some(Evidence::Undecided));
                }
                let mut btorsim = Command::new(&self.btorsim);
                btorsim.arg("-c").arg(&files.model).arg(&files.witness);
                btorsim
            }
            (Verdict::Proved, Some(certify)) if files.certificate.exists() => certify.fill(files),
            _ => return Ok(None),
        };
        let limits = Limits { timeout_seconds: self.check_timeout, memory_mb: None };
        let execution = supervisor.execute(command, limits)?;
        Ok(Some(match execution.ending {
            Ending::Exited(status) if status.success() => Evidence::Accepted,
            Ending::Exited(_) => Evidence::Refused(execution.complaint()),
            Ending::Timeout | Ending::OutOfMemory => Evidence::Undecided,
        }))
    }
}

/// btorsim fails unless each claimed property is reached while the constraints hold. But it exits
/// 0 on a file that claims nothing, such as an empty one, so the claim has to be demanded here.
fn witness_flaw(witness: &Path) -> Option<&'static str> {
    let Ok(bytes) = fs::read(witness) else { return Some("no witness was written") };
    // Not `lines`: btorsim skips a header that ends in a carriage return.
    let mut lines = bytes
        .split(|&byte| byte == b'\n')
        .skip_while(|line| line.is_empty() || line.starts_with(b";"));
    match (lines.next(), lines.next().map(<[u8]>::trim_ascii_start)) {
        (Some(b"sat"), Some([b'b', digit, ..])) if digit.is_ascii_digit() => None,
        _ => Some("the witness does not start with `sat` and a bad property"),
    }
}

/// On a line such as `6 bad -2`, btorsim indexes an array with the negative id, and then accepts
/// false witnesses. No model of the built-in manifest has such a line.
fn misleads_btorsim(model: &str) -> bool {
    model.lines().filter(|line| !line.starts_with(';')).any(|line| {
        let mut words = line.split_whitespace().skip(1);
        matches!(words.next(), Some("bad" | "constraint"))
            && words.next().is_some_and(|operand| operand.starts_with('-'))
    })
}

#[cfg(test)]
mod tests {
    use super::misleads_btorsim;

    #[test]
    fn btorsim_is_not_trusted_with_negated_properties() {
        assert!(misleads_btorsim("2 input 1\n3 bad -2\n"));
        assert!(misleads_btorsim("2 input 1\n3 constraint -2\n4 bad 2\n"));
        assert!(!misleads_btorsim("; bad -2\n2 input 1\n3 and 1 2 -2\n4 bad 3\n"));
    }
}
