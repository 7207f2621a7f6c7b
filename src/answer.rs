//! Answers and their evidence.

use std::fmt;
use std::io::{self, Write};
use std::sync::Arc;

use btor2::Property;

use crate::{Execution, Model, Options, SourceTrace};

const UNPRINTABLE: &str =
    "the proof has no certificate: it needs a large constant array, which BTOR2 cannot express";

/// The answer in one word. These four serve every question, so a `match` needs no other arm.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// A bad state is reached. The trace was replayed on the model.
    Reachable,
    /// No bad state is reached at any depth.
    Proved,
    /// No bad state is reached within the bound.
    Unreachable,
    /// Out of time or memory, or something is not supported.
    Unknown,
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Reachable => "reachable",
            Self::Proved => "proved",
            Self::Unreachable => "unreachable",
            Self::Unknown => "unknown",
        })
    }
}

/// What [`Model::solve`] or [`Program::ask`](crate::Program::ask) found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Answer {
    /// The answer in one word.
    pub verdict: Verdict,
    /// The bound that was asked for; with [`Verdict::Unknown`], the last step that is cleared.
    pub bound: Option<usize>,
    /// The engine that answered, or the one that was asked for if none did.
    pub backend: &'static str,
    /// The property that fails, or else the one that was asked about, such as `b3`.
    pub property: Option<String>,
    /// The name that the file gives that property.
    pub property_name: Option<String>,
    /// Where that property is in Verilog, as `file:line`.
    pub place: Option<String>,
    /// Set when nothing is reached because no execution satisfies the constraints.
    pub vacuous: bool,
    /// Why the verdict is [`Verdict::Unknown`].
    pub reason: Option<String>,
    /// The evidence for [`Verdict::Reachable`].
    pub counterexample: Option<Counterexample>,
    /// For a design that is not BTOR2, the counterexample in its own terms. STS has no other.
    pub execution: Option<Execution>,
    /// The evidence for [`Verdict::Proved`], if it was asked for and the proof has one.
    pub certificate: Option<Certificate>,
    /// Why [`Verdict::Proved`] holds, if that was asked for and the proof is an invariant.
    ///
    /// It is text for people, with one condition a line, and its form may change.
    pub invariant: Option<String>,
    /// For a question on a program, the counterexample in source terms.
    pub source_trace: Option<SourceTrace>,
    /// For a question on a program, what it takes for granted, in words.
    pub assumptions: Vec<String>,
    /// For a question on a program, the model that the answer and its evidence are about. Its
    /// properties are `goal` and `unmodelled`.
    pub obligation: Option<Model>,
    /// What else the user should know.
    pub warnings: Vec<String>,
}

impl Answer {
    /// The answer of a `backend` that cleared no step, for this `reason`.
    pub fn unknown(backend: &'static str, reason: impl Into<String>) -> Self {
        Self { reason: Some(reason.into()), ..Self::bare(Verdict::Unknown, backend) }
    }

    /// The last step of the counterexample, counted from zero.
    pub fn step(&self) -> Option<usize> {
        let lifted = self.source_trace.as_ref().map(SourceTrace::step);
        let lifted = lifted.or(self.execution.as_ref().map(Execution::step));
        lifted.or(self.counterexample.as_ref().map(Counterexample::step))
    }

    /// For a counterexample to a justice property, the step that follows its last one.
    pub fn loop_start(&self) -> Option<usize> {
        let found = self.counterexample.as_ref()?;
        let Property::Justice(justice) = found.property() else { return None };
        btor2::replay_lasso(&found.model, justice, &found.trace).ok()
    }

    pub(crate) fn bare(verdict: Verdict, backend: &'static str) -> Self {
        Self {
            verdict,
            bound: None,
            backend,
            property: None,
            property_name: None,
            place: None,
            vacuous: false,
            reason: None,
            counterexample: None,
            execution: None,
            certificate: None,
            invariant: None,
            source_trace: None,
            assumptions: Vec::new(),
            obligation: None,
            warnings: Vec::new(),
        }
    }

    pub(crate) fn with_certificate(mut self, circuit: Option<Box<btor2::Model>>) -> Self {
        match circuit {
            Some(circuit) if !btor2::prints_exactly(&circuit) => {
                self.warnings.push(UNPRINTABLE.into())
            }
            _ => {
                let plain = |circuit: Box<btor2::Model>| Certificate {
                    circuit: Arc::from(circuit),
                    is_aiger: false,
                };
                self.certificate = circuit.map(plain)
            }
        }
        self
    }

    pub(crate) fn note_unchecked_proof(&mut self, options: &Options) {
        if let (Verdict::Proved | Verdict::Unreachable, "external") = (self.verdict, self.backend) {
            self.warnings
                .push(format!("the proof is by {}, and is not checked", options.external[0]));
        }
    }
}

/// An execution that ends in a bad state, or in a loop that violates a justice property. Clones
/// share it.
#[derive(Clone, Debug)]
pub struct Counterexample {
    pub(crate) model: Arc<btor2::Model>,
    /// The position of the property among all, the `bad` lines first.
    bad: usize,
    pub(crate) trace: Arc<btor2::Trace>,
}

impl Counterexample {
    pub(crate) fn new(model: &Arc<btor2::Model>, property: Property, trace: btor2::Trace) -> Self {
        let bad = match property {
            Property::Bad(position) => position,
            Property::Justice(position) => model.bads.len() + position,
        };
        Self { model: Arc::clone(model), bad, trace: Arc::new(trace) }
    }

    pub(crate) fn property(&self) -> Property {
        let justice = self.bad.checked_sub(self.model.bads.len());
        justice.map_or(Property::Bad(self.bad), Property::Justice)
    }

    /// The last step, counted from zero.
    pub fn step(&self) -> usize {
        self.trace.steps.len() - 1
    }

    /// The same failure, with no array listed up to a higher index than the failure needs.
    pub fn without_high_cells(mut self) -> Self {
        if let Property::Bad(bad) = self.property() {
            btor2::drop_high_cells(&self.model, bad, Arc::make_mut(&mut self.trace));
        }
        self
    }

    /// Writes it in the witness format of btor2tools.
    pub fn write_witness(&self, out: impl Write) -> io::Result<()> {
        btor2::write_witness(&self.model, self.property(), &self.trace, out)
    }

    /// Writes it as a value change dump with the model's signal names, one time unit a step.
    pub fn write_vcd(&self, out: impl Write) -> io::Result<()> {
        crate::waveform::write(&self.model, &self.trace, None, out)
    }
}

/// A proof, as a witness circuit that simulates the model and is inductive. Clones share it.
#[derive(Clone, Debug)]
pub struct Certificate {
    circuit: Arc<btor2::Model>,
    pub(crate) is_aiger: bool,
}

impl Certificate {
    /// Writes it in Cerbtora's BTOR2 format, or for a design in AIGER as Certifaiger takes it.
    pub fn write(&self, out: impl Write) -> io::Result<()> {
        if !self.is_aiger {
            return btor2::print(&self.circuit, btor2::PrintStyle::WithSymbols, out);
        }
        let gates = engine::to_gates(&self.circuit).map_err(io::Error::other)?;
        aiger::write(&gates, aiger::Encoding::Ascii, out)
    }
}
