use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::check::Check;
use crate::output::{EXIT_STATUS, Status};

/// Keeps `--input` from reading an endless device.
const MAX_INPUT_BYTES: u64 = 1 << 20;

/// Tell which bytes of an input make a program fail, and the least change that mends it
#[derive(clap::Args)]
#[command(after_help = EXIT_STATUS)]
pub struct Explain {
    #[command(flatten)]
    check: Check,
    /// The input, as --save-input writes it [default: the first that is found to fail]
    #[arg(long, value_name = "FILE", display_order = 0)]
    input: Option<PathBuf>,
}

impl Explain {
    pub fn run(self) -> Result<Status> {
        let Self { check, input: path } = self;
        let lists_all = check.asking.search.all_properties;
        ensure!(!lists_all, "explain is about one failure, not --all-properties");
        let (file, read) = (path.clone(), || path.map(read_input).transpose());
        check.inspect(file, read, |harness, input, inspection, options, monitor| {
            let answer = harness.explain(input.as_deref(), inspection, options, monitor)?;
            let scope = if input.is_some() { "with this input, " } else { "" };
            Ok((format!("{scope}{}", harness.meaning(&answer)), answer))
        })
    }
}

fn read_input(path: PathBuf) -> Result<Vec<u8>> {
    let (mut bytes, name) = (Vec::new(), path.display());
    let read = |file: File| file.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes);
    let count = File::open(&path).and_then(read).with_context(|| name.to_string())?;
    ensure!(count as u64 <= MAX_INPUT_BYTES, "{name}: it is larger than {MAX_INPUT_BYTES} bytes");
    Ok(bytes)
}
