//! Answers, as the fields of `rotor.Result`.

use std::io;

use pyo3::prelude::*;
use rotor::{Answer, SourceTrace, TraceFormat};

/// It becomes a `dict`.
#[derive(IntoPyObject)]
pub struct Fields {
    verdict: String,
    bound: Option<usize>,
    step: Option<usize>,
    backend: &'static str,
    configuration: &'static str,
    meaning: String,
    reason: Option<String>,
    property: Option<String>,
    vacuous: bool,
    invariant: Option<String>,
    initial_regs: Vec<(String, u64)>,
    inputs: Vec<(String, String)>,
    trace: Option<Trace>,
    witness: Option<String>,
    certificate: Option<String>,
    assumptions: Vec<String>,
    warnings: Vec<String>,
}

impl Fields {
    pub fn new(meaning: String, answer: Answer) -> Self {
        let trace = answer.source_trace.as_ref();
        let inputs = trace.into_iter().flat_map(SourceTrace::inputs);
        let mut warnings = answer.warnings.clone();
        let mut or_warn = |text: io::Result<String>| {
            text.map_err(|error| warnings.push(format!("cannot print the evidence: {error}"))).ok()
        };
        // That of a program is about a model that the caller never sees.
        let witness = answer.counterexample.as_ref().filter(|_| trace.is_none());
        let witness = witness.and_then(|it| or_warn(text(|out| it.write_witness(out))));
        let certificate = answer.certificate.as_ref();
        let certificate = certificate.and_then(|it| or_warn(text(|out| it.write(out))));
        Self {
            verdict: answer.verdict.to_string(),
            bound: answer.bound,
            step: answer.step(),
            backend: answer.backend,
            configuration: answer.configuration,
            meaning,
            reason: answer.reason,
            property: answer.property,
            vacuous: answer.vacuous,
            invariant: answer.invariant,
            initial_regs: trace.map_or(Vec::new(), |trace| trace.initial_registers().into()),
            inputs: inputs.map(|input| (input.name.clone(), input.value.clone())).collect(),
            trace: trace.cloned().map(Trace),
            witness,
            certificate,
            assumptions: answer.assumptions,
            warnings,
        }
    }
}

/// A call that answers a question, and its run in source terms.
#[pyclass(frozen, module = "rotor")]
pub struct Trace(SourceTrace);

#[pymethods]
impl Trace {
    /// The inputs, the call stack and the lines of the run, for people.
    fn to_markdown(&self) -> io::Result<String> {
        text(|out| self.0.write(TraceFormat::Markdown, out))
    }

    /// The same as one JSON object.
    fn to_json(&self) -> io::Result<String> {
        text(|out| self.0.write(TraceFormat::Json, out))
    }

    /// The same as SARIF 2.1.0.
    fn to_sarif(&self) -> io::Result<String> {
        text(|out| self.0.write(TraceFormat::Sarif, out))
    }
}

fn text(write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> io::Result<String> {
    let mut bytes = Vec::new();
    write(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
