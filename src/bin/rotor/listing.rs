//! `rotor info` and `rotor disasm`.

use std::path::Path;

use anyhow::Result;
use rotor::Program;
use serde_json::{Value, json};

use crate::report::{self, Report, printable};
use crate::status::Status;

pub fn info(path: &Path, lists_functions: bool, json: bool) -> Result<Status> {
    let program = read(path)?;
    let (summary, mut report) = (program.summary(), Report::default());
    report.field("path", Some(path.display().to_string()));
    report.field("is_64bit", Some(summary.xlen == 64));
    report.field("kind", Some(summary.kind));
    report.field("entry", Some(format!("{:#x}", summary.entry)));
    let code = || summary.code.iter();
    report.lines(
        "code",
        code().map(|range| {
            format!("{:#x}..{:#x} ({} bytes)", range.start, range.end, range.end - range.start)
        }),
    );
    report.json_only(
        "code",
        code().map(|range| extent(range.start, range.end - range.start)).collect::<Value>(),
    );
    report.field("dwarf", Some(summary.has_dwarf));
    if lists_functions {
        let functions = program.functions();
        report.lines(
            "functions",
            functions.iter().map(|f| format!("{:#010x} +{:<5} {}", f.address, f.size, f.name)),
        );
        let objects = functions.iter().map(|function| {
            let mut object = extent(function.address, function.size);
            object["name"] = json!(function.name);
            object
        });
        report.json_only("functions", objects.collect::<Value>());
    }
    report.print(json).map(|()| Status::Holds)
}

fn extent(address: u64, size: u64) -> Value {
    json!({ "address": format!("{address:#x}"), "size": size })
}

pub fn disasm(path: &Path, function: &str, json: bool) -> Result<Status> {
    let instructions = read(path)?.disassemble(function)?;
    report::to_stdout(|out| {
        if json {
            let objects = instructions.iter().map(|instruction| {
                let source = instruction.source.as_ref();
                json!({
                    "address": format!("{:#x}", instruction.address),
                    "text": instruction.text,
                    "file": source.map(|source| source.path.to_string_lossy()),
                    "line": source.map(|source| source.line),
                })
            });
            return writeln!(out, "{}", json!({ "instructions": objects.collect::<Value>() }));
        }
        instructions.iter().try_for_each(|instruction| {
            let comment = instruction.source.as_ref().map(|source| format!(" ; {source}"));
            let line = format!(
                "{:#010x}: {:<27}{}",
                instruction.address,
                instruction.text,
                comment.unwrap_or_default()
            );
            writeln!(out, "{}", printable(line.trim_end()))
        })
    })?;
    Ok(Status::Holds)
}

fn read(path: &Path) -> Result<Program> {
    let program = Program::read(path)?;
    report::warn(program.warnings());
    Ok(program)
}
