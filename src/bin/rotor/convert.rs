//! `rotor convert`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use rotor::{Design, Target};

use crate::arguments::one_of;
use crate::destination::Destination;
use crate::reading::Reading;
use crate::report;
use crate::status::Status;

#[derive(Args)]
pub struct Convert {
    /// Where to write
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// What to write [default: by the extension of --output, or btor2 on standard output]
    #[arg(long, value_parser = one_of(Target::ALL, Target::name))]
    to: Option<Target>,
    /// Keep only what the properties depend on, and make it smaller
    #[arg(long)]
    simplify: bool,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(Convert { output, to, simplify, reading }: &Convert) -> Result<Status> {
    let destination = Destination::new(output, &Vec::from_iter(&reading.files))?;
    let target = match (to, &destination) {
        (Some(target), _) => *target,
        (None, Destination::File(_)) => by_extension(output).with_context(|| {
            format!("the name {} tells no format; choose one with --to", output.display())
        })?,
        (None, _) => Target::Btor2,
    };
    let design = Design::read(&reading.files, &reading.options())?;
    report::warn(design.warnings());
    let mut bytes = Vec::new();
    (design.model()?.convert(target, *simplify, &mut bytes))
        .with_context(|| format!("cannot convert {}", reading.files[0].display()))?;
    destination.write(&bytes).map(|()| Status::Holds)
}

fn by_extension(path: &Path) -> Option<Target> {
    match &path.extension()?.to_str()?.to_lowercase()[..] {
        "btor" => Some(Target::Btor2),
        "gv" => Some(Target::Dot),
        extension => Target::ALL.iter().copied().find(|target| target.name() == extension),
    }
}
