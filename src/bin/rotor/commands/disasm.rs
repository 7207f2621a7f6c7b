use std::path::PathBuf;

use anyhow::Result;
use rotor::presentation::Location;
use rotor::{ListedInstruction, Program};
use serde::Serialize;

use crate::output::{Report, Status, Text, console};

/// Show the instructions of a function, with their source lines
#[derive(clap::Args)]
pub struct Disasm {
    elf: PathBuf,
    /// The function, by name or by address
    #[arg(long, value_name = "F")]
    function: String,
    /// Print one JSON object on standard output, errors included
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Listing {
    instructions: Vec<Instruction>,
}

#[derive(Serialize)]
struct Instruction {
    text: String,
    #[serde(flatten)]
    location: Location,
    #[serde(skip)]
    comment: String,
}

impl Disasm {
    pub fn run(self) -> Result<Status> {
        let program = Program::read(&self.elf)?;
        console::warn(program.warnings());
        let instruction = |ListedInstruction { address, text, source, .. }| Instruction {
            text,
            location: Location::new(address, source.as_ref()),
            comment: source.map(|source| format!(" ; {source}")).unwrap_or_default(),
        };
        let instructions = program.disassemble(&self.function)?.into_iter().map(instruction);
        Listing { instructions: instructions.collect() }.print(self.json).map(|()| Status::Holds)
    }
}

impl Report for Listing {
    fn write_text(&self, out: &mut Text) {
        for Instruction { text, location, comment } in &self.instructions {
            out.line(format!("{:#010x}: {text:<27}{comment}", location.address.0).trim_end());
        }
    }
}
