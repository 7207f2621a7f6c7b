//! Checks anyone's evidence against a model.

use std::path::Path;

use btor2::{ReplayError, Witness};

use crate::property::Property;
use crate::source::Source;
use crate::{Error, Model, Monitor, Options, support};

/// A witness or a certificate that is yet to be checked.
#[derive(Debug)]
pub struct Evidence(Kind);

#[derive(Debug)]
enum Kind {
    /// A witness can be parsed only with its model at hand.
    Witness(Source<'static>),
    Certificate(Box<btor2::Model>),
}

impl Evidence {
    /// Reads a file as [`Model::read`] does, and recognises which kind of evidence it holds.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::from_source(Source::read(path.as_ref())?)
    }

    /// Reads text, which errors call `name`.
    pub fn parse(name: &str, text: &[u8]) -> Result<Self, Error> {
        Self::from_source(Source { file: name.into(), text: text.to_vec().into() })
    }

    /// Whether it is a witness of a failure, and not the certificate of a proof.
    pub fn is_witness(&self) -> bool {
        matches!(self.0, Kind::Witness(_))
    }

    fn from_source(source: Source<'static>) -> Result<Self, Error> {
        Ok(Self(if btor2::is_witness(&source.text) {
            Kind::Witness(source)
        } else {
            Kind::Certificate(Box::new(source.parse()?))
        }))
    }
}

/// Whether evidence holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Certification {
    /// It does, and shows this.
    Valid(String),
    /// It does not, for this reason.
    Invalid(String),
    /// The check was not finished, for this reason.
    Unknown(String),
}

impl Model {
    /// Checks `evidence`. With [`Options::property`], it must be about that property.
    ///
    /// The limits in `options`, and `monitor`, apply to certificates. A witness is only simulated.
    pub fn certify(
        &self,
        evidence: &Evidence,
        options: &Options,
        monitor: &Monitor,
    ) -> Result<Certification, Error> {
        let property = self.chosen_property(options)?;
        let options = match support::engine_options(options, property) {
            Ok(options) => options,
            Err(reason) => return Ok(Certification::Unknown(reason)),
        };
        Ok(match &evidence.0 {
            Kind::Witness(source) => check_witnesses(&self.btor2, source, options.property),
            Kind::Certificate(circuit) => {
                let answer = check_certificate(&self.btor2, circuit, &options, monitor);
                match (answer, support::left_open(&self.btor2, property)) {
                    (Certification::Valid(_), Some(reason)) => Certification::Unknown(reason),
                    (answer, _) => answer,
                }
            }
        })
    }
}

fn check_certificate(
    model: &btor2::Model,
    circuit: &btor2::Model,
    options: &engine::Options,
    monitor: &Monitor,
) -> Certification {
    match engine::check_certificate(model, circuit, options.property, options, &monitor.0) {
        engine::Certification::Valid => Certification::Valid(match options.property {
            Some(bad) => format!("{} is never reached", Property::Bad(bad)),
            None => "no bad state is ever reached".into(),
        }),
        engine::Certification::Invalid(reason) => Certification::Invalid(reason),
        engine::Certification::Unknown(reason) => Certification::Unknown(reason),
    }
}

fn check_witnesses(model: &btor2::Model, source: &Source, wanted: Option<usize>) -> Certification {
    if model.terms.has_array_indices() {
        return Certification::Unknown(ReplayError::ArrayIndices.to_string());
    }
    let witnesses = match btor2::read_witnesses(model, &source.text) {
        Ok(witnesses) => witnesses,
        Err(error) => return Certification::Invalid(format!("{}: {error}", source.file)),
    };
    if let Some(bad) = wanted.filter(|bad| !witnesses.iter().any(|w| w.bads.contains(bad))) {
        return Certification::Invalid(format!("the witness is not about {}", Property::Bad(bad)));
    }
    match witnesses.iter().map(|witness| shown_by(witness, model)).collect::<Result<Vec<_>, _>>() {
        Err(error) => Certification::Invalid(error.to_string()),
        Ok(_) if witnesses.iter().any(|witness| !witness.justice.is_empty()) => {
            Certification::Unknown(support::NO_JUSTICE.into())
        }
        Ok(shown) => Certification::Valid(shown.concat().join(", ")),
    }
}

/// What `witness` shows, one phrase for each claim.
fn shown_by(witness: &Witness, model: &btor2::Model) -> Result<Vec<String>, btor2::WitnessError> {
    let phrase = |(&bad, step)| format!("{} is reached at step {step}", Property::Bad(bad));
    Ok(witness.bads.iter().zip(witness.check(model)?).map(phrase).collect())
}
