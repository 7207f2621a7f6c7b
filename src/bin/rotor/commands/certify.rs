use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rotor::{Certification, Design, Evidence, ReadOptions};
use serde::Serialize;

use crate::flags::Common;
use crate::output::{Elapsed, Report, Status, Text};
use crate::watch::{Stopped, Watch};

/// Check anyone's witness or certificate against a model
#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 valid, 1 invalid, 2 unknown or error")]
pub struct Certify {
    /// The model, in BTOR2 or AIGER: plain, gzip or xz; `-` is standard input
    model: PathBuf,
    /// A witness or a certificate, recognised by its content
    evidence: PathBuf,
    #[command(flatten)]
    common: Common,
}

#[derive(Serialize)]
struct CertifyReport {
    verdict: &'static str,
    evidence: Option<&'static str>,
    elapsed: Elapsed,
    reason: Option<String>,
    meaning: Option<String>,
}

impl Certify {
    pub fn run(self) -> Result<Status> {
        let (Self { model, evidence, common }, stdin) = (self, Path::new("-"));
        ensure!(model != stdin || evidence != stdin, "only one file can come from standard input");
        let options = common.options();
        let watch = Watch::new(&options)?;

        let read = watch.read("reading", move || {
            let design = Design::read(&[model], &ReadOptions::default())?;
            Ok((design.model()?.clone(), Evidence::read(evidence)?))
        });
        let is_witness = read.as_ref().ok().map(|(_, evidence)| evidence.is_witness());
        let checked = read.and_then(|(model, evidence)| {
            watch.run("checking", move |monitor| model.certify(evidence, &options, monitor))
        });
        let (status, verdict, meaning, reason) =
            match Stopped::recover(checked, Certification::Unknown)? {
                Certification::Valid(shown) => (Status::Holds, "valid", Some(shown), None),
                Certification::Invalid(reason) => (Status::Fails, "invalid", None, Some(reason)),
                Certification::Unknown(why) => (Status::Undecided, "unknown", None, Some(why)),
            };
        let evidence = is_witness.map(|yes| if yes { "witness" } else { "certificate" });
        let report = CertifyReport { verdict, evidence, elapsed: Elapsed::now(), reason, meaning };
        common.reporting.print(&report, &watch.monitor).map(|()| status)
    }
}

impl Report for CertifyReport {
    fn write_text(&self, text: &mut Text) {
        text.field("verdict", [self.verdict]);
        text.field("evidence", self.evidence);
        text.field("elapsed", [self.elapsed]);
        text.field("reason", &self.reason);
        text.field("meaning", &self.meaning);
    }
}
