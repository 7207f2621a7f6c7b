//! The results file: JSON lines, appended as they arrive, so that a run can be resumed.
//!
//! Stored results must open in every later release. Add optional fields freely; for any other
//! change raise `VERSION` and keep reading the old one.

mod journal;
mod record;

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
pub use journal::Journal;
pub use record::{Record, Status};
use serde::{Deserialize, Serialize};

use crate::manifest::Instance;
use crate::process::Limits;
use crate::time_limit;
use crate::tool::Tool;

const FORMAT: &str = "hwmcc-bench";
const VERSION: u64 = 1;

/// The first line.
#[derive(Serialize, Deserialize)]
pub struct Header {
    format: String,
    version: u64,
    pub limits: Limits,
    machine: String,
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
    time_limit::check(header.limits.timeout_seconds).context("bad time limit")?;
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
