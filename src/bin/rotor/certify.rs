//! `rotor certify`.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Args;
use rotor::{Certification, Design, Evidence, ReadOptions};

use crate::arguments::Common;
use crate::report::Report;
use crate::status::Status;
use crate::watch::{Stopped, Watch};

#[derive(Args)]
pub struct Certify {
    /// The model, in BTOR2 or AIGER: plain, gzip or xz; `-` is standard input
    model: PathBuf,
    /// A witness or a certificate, recognised by its content
    evidence: PathBuf,
    #[command(flatten)]
    pub common: Common,
}

pub fn run(arguments: &Certify, start: Instant) -> Result<Status> {
    let (model, evidence) = (arguments.model.clone(), arguments.evidence.clone());
    let stdin = Path::new("-");
    ensure!(model != stdin || evidence != stdin, "only one file can come from standard input");
    let options = arguments.common.options(start);
    let watch = Watch::new(start, &options)?;

    let read = watch.run("reading", move || {
        let design = Design::read(&[model], &ReadOptions::default())?;
        Ok((design.model()?.clone(), Evidence::read(evidence)?))
    });
    let is_witness = read.as_ref().ok().map(|(_, evidence)| evidence.is_witness());
    let checked = read.and_then(|inputs| {
        // Leaked, since the process ends with the answer.
        let (model, evidence) = &*Box::leak(Box::new(inputs));
        watch.run_with_grace("checking", move |monitor| {
            Ok(model.certify(evidence, &options, monitor)?)
        })
    });
    let (status, verdict, meaning, reason) = match checked {
        Ok(Certification::Valid(shown)) => (Status::Holds, "valid", Some(shown), None),
        Ok(Certification::Invalid(reason)) => (Status::Fails, "invalid", None, Some(reason)),
        Ok(Certification::Unknown(reason)) => (Status::Undecided, "unknown", None, Some(reason)),
        Err(error) => (Status::Undecided, "unknown", None, Some(Stopped::reason(error)?)),
    };

    let mut report = Report::default();
    report.field("verdict", Some(verdict));
    report.field("evidence", is_witness.map(|yes| if yes { "witness" } else { "certificate" }));
    report.elapsed(start.elapsed());
    report.field("reason", reason);
    report.field("meaning", meaning);
    report.print(arguments.common.json).map(|()| status)
}
