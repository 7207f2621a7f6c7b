//! Appending to a results file, and resuming the run that it belongs to.

use std::fs::{File, TryLockError};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use super::{Entry, FORMAT, Header, Record, Results, StoredTool, VERSION, without_cut_line};
use crate::console::note;
use crate::manifest::Instance;
use crate::process::Limits;
use crate::tool::Tool;
use crate::{corpus, machine};

/// A results file that is open, and locked, for a run.
pub struct Journal {
    file: File,
    path: PathBuf,
    pub results: Results,
}

impl Journal {
    /// Creates the file or resumes it. A file that cannot be resumed is left as it is.
    pub fn open(path: &Path, limits: Limits, tools: &[Tool], wanted: &[&Instance]) -> Result<Self> {
        let name = path.display();
        let file = File::options().read(true).append(true).create(true).open(path);
        let mut file = file.with_context(|| format!("cannot open {name}"))?;
        ensure!(file.metadata()?.is_file(), "{name}: not a regular file");
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            bail!("{name}: another run is writing to it");
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).with_context(|| format!("cannot read {name}"))?;
        if bytes.is_empty() {
            let header = Header {
                format: FORMAT.into(),
                version: VERSION,
                limits,
                machine: machine::describe(),
            };
            bytes = json_line(&header)?;
            file.write_all(&bytes).with_context(|| format!("cannot write {name}"))?;
        }

        let intact = without_cut_line(&bytes);
        let mut journal = Self { file, path: path.into(), results: Results::parse(intact, path)? };
        journal.ensure_same_run(limits, tools, wanted).with_context(|| format!("{name}"))?;
        journal.file.set_len(intact.len() as u64)?;
        if !intact.ends_with(b"\n") {
            journal.write(b"\n")?;
        }
        tools.iter().try_for_each(|tool| journal.declare(tool))?;
        Ok(journal)
    }

    fn ensure_same_run(&self, limits: Limits, tools: &[Tool], wanted: &[&Instance]) -> Result<()> {
        let Header { limits: old_limits, machine: old_machine, .. } = &self.results.header;
        ensure!(
            *old_limits == limits,
            "its limits are {old_limits}, not {limits}; keep them or choose another --out"
        );
        for tool in tools {
            let Some(old) = self.results.tool(&tool.name) else { continue };
            ensure!(
                old.command == tool.command.words(),
                "its tool `{}` is `{}`; give a changed command a new name",
                old.name,
                old.command.join(" ")
            );
        }
        for Record { instance: old, .. } in &self.results.records {
            ensure!(
                wanted.iter().all(|new| new.name != old.name
                    || (new.sha256 == old.sha256 && new.expected == old.expected)),
                "its instance {} has another checksum or verdict than the manifest's",
                old.name
            );
        }
        if *old_machine != machine::describe() {
            note(format_args!("warning: the earlier results are from {old_machine}"));
        }
        Ok(())
    }

    fn declare(&mut self, tool: &Tool) -> Result<()> {
        let name = tool.name.clone();
        let program_sha256 = corpus::checksum(&tool.command.program).ok();
        if let Some(old) = self.results.tool(&name) {
            if old.program_sha256 != program_sha256 {
                note(format_args!("warning: `{name}` was rebuilt; its earlier results are kept"));
            }
            return Ok(());
        }
        let stored = StoredTool { name, command: tool.command.words().to_vec(), program_sha256 };
        self.write(&json_line(&Entry::Tool(stored.clone()))?)?;
        self.results.tools.push(stored);
        Ok(())
    }

    pub fn append(&mut self, record: Record) -> Result<()> {
        self.write(&json_line(&Entry::Result(record.clone()))?)?;
        self.results.records.push(record);
        Ok(())
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.write_all(bytes).with_context(|| format!("cannot write {}", self.path.display()))
    }
}

fn json_line(value: &impl Serialize) -> Result<Vec<u8>> {
    Ok((serde_json::to_string(value)? + "\n").into_bytes())
}
