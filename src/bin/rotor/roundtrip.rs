//! `rotor btor2-roundtrip`.

use std::path::Path;

use anyhow::Result;
use rotor::Model;

use crate::report;
use crate::status::Status;

pub fn run(file: &Path) -> Result<Status> {
    let model = Model::read(file)?;
    report::to_stdout(|out| model.write_canonical(out))?;
    // The process is about to end, which frees a large model faster.
    std::mem::forget(model);
    Ok(Status::Holds)
}
