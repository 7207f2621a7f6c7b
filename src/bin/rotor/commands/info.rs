use std::path::PathBuf;

use anyhow::Result;
use rotor::Program;
use rotor::presentation::Address;
use serde::Serialize;

use crate::output::{Report, Status, Text, console};

/// Show the main facts about a RISC-V ELF file
#[derive(clap::Args)]
pub struct Info {
    elf: PathBuf,
    /// List the functions too
    #[arg(long)]
    functions: bool,
    /// Print one JSON object on standard output, errors included
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct InfoReport {
    path: String,
    is_64bit: bool,
    kind: &'static str,
    entry: Address,
    code: Vec<Extent>,
    dwarf: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    functions: Option<Vec<Function>>,
}

#[derive(Serialize)]
struct Extent {
    address: Address,
    size: u64,
}

#[derive(Serialize)]
struct Function {
    name: String,
    address: Address,
    size: u64,
}

impl Info {
    pub fn run(self) -> Result<Status> {
        let program = Program::read(&self.elf)?;
        console::warn(program.warnings());
        let summary = program.summary();
        let code = summary.code.iter();
        let function = |rotor::Function { name, address, size, .. }| Function {
            name,
            address: Address(address),
            size,
        };
        let functions = || program.functions().into_iter().map(function).collect();
        let report = InfoReport {
            path: self.elf.display().to_string(),
            is_64bit: summary.xlen == 64,
            kind: summary.kind,
            entry: Address(summary.entry),
            code: code
                .map(|it| Extent { address: Address(it.start), size: it.end - it.start })
                .collect(),
            dwarf: summary.has_dwarf,
            functions: self.functions.then(functions),
        };
        report.print(self.json).map(|()| Status::Holds)
    }
}

impl Report for InfoReport {
    fn write_text(&self, text: &mut Text) {
        let extent = |&Extent { address, size }: &Extent| {
            format!("{address}..{:#x} ({size} bytes)", address.0 + size)
        };
        let function =
            |it: &Function| format!("{:#010x} +{:<5} {}", it.address.0, it.size, it.name);
        text.field("path", [&self.path]);
        text.field("is_64bit", [self.is_64bit]);
        text.field("kind", [self.kind]);
        text.field("entry", [self.entry]);
        text.field("code", self.code.iter().map(extent));
        text.field("dwarf", [self.dwarf]);
        text.field("functions", self.functions.iter().flatten().map(function));
    }
}
