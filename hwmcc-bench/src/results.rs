//! The results file: JSON lines, appended as they arrive, so that a run can be resumed.
//!
//! Stored results must open in every later release. Add optional fields freely; for any other
//! change raise `VERSION` and keep reading the old one.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

use crate::evidence::Evidence;
use crate::manifest::Instance;
use crate::process::Limits;
use crate::tool::Tool;
use crate::verdict::Verdict;
use crate::{corpus, note};

const FORMAT: &str = "hwmcc-bench";
const VERSION: u64 = 1;

/// The first line.
#[derive(Serialize, Deserialize)]
pub struct Header {
    format: String,
    version: u64,
    pub limits: Limits,
    pub machine: String,
}

/// Every other line.
#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Entry {
    Tool(StoredTool),
    Result(Record),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct StoredTool {
    pub name: String,
    command: Vec<String>,
    program_sha256: Option<String>,
}

/// What one tool did on one instance.
#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub tool: String,
    pub instance: Instance,
    pub status: Status,
    pub verdict: Verdict,
    pub wall_seconds: f64,
    pub cpu_seconds: f64,
    pub peak_mb: f64,
    pub evidence: Option<Evidence>,
    /// The exit status and last words of a tool that crashed.
    pub detail: Option<String>,
    /// The node of a cluster, where the header describes only the machine that led the run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub machine: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Finished,
    Timeout,
    OutOfMemory,
    Crash,
}

impl Record {
    /// What is wrong with the answer, if anything.
    pub fn fault(&self) -> Option<String> {
        let (verdict, expected) = (self.verdict, self.instance.expected);
        if verdict.contradicts(expected) {
            Some(format!("wrong verdict: {verdict}, but the published one is {expected}"))
        } else if let Some(Evidence::Refused(reason)) = &self.evidence {
            Some(format!("evidence refused: {reason}"))
        } else {
            None
        }
    }

    pub fn is_solved(&self) -> bool {
        self.status == Status::Finished && self.verdict.is_final() && self.fault().is_none()
    }

    /// The verdict, or why there is none.
    pub fn outcome(&self) -> String {
        match self.status {
            Status::Finished => self.verdict.to_string(),
            Status::Timeout => "timeout".into(),
            Status::OutOfMemory => "out of memory".into(),
            Status::Crash => "crash".into(),
        }
    }
}

pub struct Results {
    pub header: Header,
    pub tools: Vec<StoredTool>,
    pub records: Vec<Record>,
}

impl Results {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        Self::parse(without_cut_line(&bytes), path)
    }

    fn parse(bytes: &[u8], path: &Path) -> Result<Self> {
        let place = |line: usize| format!("{}:{line}", path.display());
        let mut lines = bytes.split(|&byte| byte == b'\n');
        let header = parse_header(lines.next().unwrap_or_default()).with_context(|| place(1))?;
        let mut results = Self { header, tools: Vec::new(), records: Vec::new() };
        let mut pairs = HashSet::new();
        for (line, number) in lines.zip(2..).filter(|(line, _)| !line.trim_ascii().is_empty()) {
            let place = place(number);
            match serde_json::from_slice(line).with_context(|| format!("{place}: bad entry"))? {
                Entry::Tool(tool) => {
                    let name = &tool.name;
                    ensure!(results.tool(name).is_none(), "{place}: `{name}` is declared twice");
                    results.tools.push(tool);
                }
                Entry::Result(record) => {
                    let (tool, instance) = (&record.tool, &record.instance.name);
                    ensure!(results.tool(tool).is_some(), "{place}: `{tool}` is not declared");
                    let is_first = pairs.insert((tool.clone(), instance.clone()));
                    ensure!(is_first, "{place}: a second result of `{tool}` on {instance}");
                    results.records.push(record);
                }
            }
        }
        Ok(results)
    }

    fn tool(&self, name: &str) -> Option<&StoredTool> {
        self.tools.iter().find(|tool| tool.name == name)
    }

    /// The machine of each result.
    pub fn machines(&self) -> impl Iterator<Item = &String> {
        self.records.iter().map(|record| record.machine.as_ref().unwrap_or(&self.header.machine))
    }

    pub fn has(&self, tool: &Tool, instance: &Instance) -> bool {
        let mut records = self.records.iter();
        records.any(|record| record.tool == tool.name && record.instance.name == instance.name)
    }
}

fn parse_header(line: &[u8]) -> Result<Header> {
    let value: serde_json::Value = serde_json::from_slice(line).unwrap_or_default();
    ensure!(value["format"] == FORMAT, "not a results file of {FORMAT}");
    let version = &value["version"];
    ensure!(version == VERSION, "format version {version} needs a newer {FORMAT}");
    let header: Header = serde_json::from_value(value)?;
    crate::run::seconds(&header.limits.timeout_seconds.to_string()).context("bad time limit")?;
    Ok(header)
}

/// Drops a last line whose writer was killed halfway.
fn without_cut_line(bytes: &[u8]) -> &[u8] {
    match bytes.iter().rposition(|&byte| byte == b'\n') {
        Some(end) if serde_json::from_slice::<serde_json::Value>(&bytes[end..]).is_err() => {
            &bytes[..=end]
        }
        _ => bytes,
    }
}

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
            let header =
                Header { format: FORMAT.into(), version: VERSION, limits, machine: machine() };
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
        if *old_machine != machine() {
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

pub fn machine() -> String {
    let wanted = RefreshKind::nothing()
        .with_cpu(CpuRefreshKind::nothing())
        .with_memory(MemoryRefreshKind::nothing().with_ram());
    let system = System::new_with_specifics(wanted);
    format!(
        "{}, {} cores, {:.0} GB, {} {}",
        system.cpus().first().map_or("unknown processor", |cpu| cpu.brand().trim()),
        std::thread::available_parallelism().map_or(1, usize::from),
        system.total_memory() as f64 / f64::from(1 << 30),
        std::env::consts::OS,
        std::env::consts::ARCH
    )
}
