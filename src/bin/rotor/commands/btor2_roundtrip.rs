use std::path::PathBuf;

use anyhow::Result;
use rotor::Model;

use crate::output::{Status, console};

/// Print a model in canonical form: dense ids, decimal constants, no symbols
#[derive(clap::Args)]
pub struct Btor2Roundtrip {
    /// The model: plain, gzip or xz; `-` is standard input
    file: PathBuf,
}

impl Btor2Roundtrip {
    pub fn run(self) -> Result<Status> {
        // Leaked, since the end of the process frees a large model faster.
        let model = Box::leak(Box::new(Model::read(self.file)?));
        console::to_stdout(|out| model.write_canonical(out)).map(|()| Status::Holds)
    }
}
