//! The files that a question is to write.

use std::io;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use rotor::{Answer, TraceFormat};

use crate::arguments::Search;
use crate::destination::Destination;
use crate::watch::Watch;

/// A kind of evidence.
#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Witness,
    Vcd,
    Certificate,
    Obligation,
    Trace(TraceFormat),
}

pub struct Outputs {
    wanted: Vec<(Format, Destination)>,
    inputs: Vec<PathBuf>,
}

impl Outputs {
    /// Checks the destinations that `search` and `more` name. None may be one of the `inputs`.
    pub fn new(
        search: &Search,
        more: &[(Format, &Option<PathBuf>)],
        inputs: &[&PathBuf],
    ) -> Result<Self> {
        let common = [
            (Format::Witness, &search.witness),
            (Format::Vcd, &search.vcd),
            (Format::Certificate, &search.certificate),
        ];
        let mut outputs: Vec<(Format, Destination)> = Vec::new();
        for &(format, path) in common.iter().chain(more) {
            let destination = match (path, format) {
                (Some(path), _) => Destination::new(path, inputs)?,
                (None, Format::Trace(_)) => Destination::StandardError,
                (None, _) => continue,
            };
            let is_stdout = destination == Destination::StandardOutput;
            ensure!(!is_stdout || !search.common.json, "--json needs standard output to itself");
            for (other, taken) in outputs.iter().filter(|(other, _)| other.comes_with(format)) {
                let is_clash = *taken == destination && matches!(taken, Destination::File(_));
                ensure!(!is_clash, "{} and {} name the same file", other.flag(), format.flag());
            }
            outputs.push((format, destination));
        }
        Ok(Self { wanted: outputs, inputs: inputs.iter().copied().cloned().collect() })
    }

    pub fn are_files(&self) -> bool {
        self.wanted.iter().all(|(_, destination)| matches!(destination, Destination::File(_)))
    }

    pub fn write(self, watch: &Watch, answer: Answer) -> Result<()> {
        if self.wanted.is_empty() {
            return Ok(());
        }
        watch.run_with_grace("writing the evidence", move |_| {
            self.write_to(&answer, |destination| Ok(destination.clone()))
        })
    }

    /// Writes the evidence about one of many properties, to files that have its `label`.
    pub fn write_for(&self, label: &str, answer: &Answer) -> Result<()> {
        self.write_to(answer, |it| it.with_label(label, &Vec::from_iter(&self.inputs)))
    }

    fn write_to(
        &self,
        answer: &Answer,
        place: impl Fn(&Destination) -> Result<Destination>,
    ) -> Result<()> {
        for (format, destination) in &self.wanted {
            // Made in memory first, so that a stop on the way leaves no file behind.
            let mut bytes = Vec::new();
            if let Some(result) = format.render(answer, &mut bytes) {
                result.context("cannot print the evidence")?;
                place(destination)?.write(&bytes)?;
            }
        }
        Ok(())
    }
}

impl Format {
    fn flag(self) -> &'static str {
        match self {
            Self::Witness => "--witness",
            Self::Vcd => "--vcd",
            Self::Certificate => "--certificate",
            Self::Obligation => "--emit-btor2",
            Self::Trace(_) => "--trace",
        }
    }

    /// Whether one run can give both. It gives either a proof or a counterexample.
    fn comes_with(self, other: Self) -> bool {
        [self, other].contains(&Self::Obligation) || ![self, other].contains(&Self::Certificate)
    }

    /// Gives `None` if the answer has no evidence of this format.
    fn render(self, answer: &Answer, out: &mut Vec<u8>) -> Option<io::Result<()>> {
        Some(match (self, &answer.execution) {
            (Self::Witness, Some(execution)) => execution.write_witness(out),
            (Self::Witness, None) => answer.counterexample.as_ref()?.write_witness(out),
            (Self::Vcd, Some(execution)) => execution.write_vcd(out),
            (Self::Vcd, None) => answer.counterexample.as_ref()?.write_vcd(out),
            (Self::Certificate, _) => answer.certificate.as_ref()?.write(out),
            (Self::Obligation, _) => answer.obligation.as_ref()?.write(out),
            (Self::Trace(format), _) => answer.source_trace.as_ref()?.write(format, out),
        })
    }
}
