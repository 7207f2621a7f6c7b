//! Checks anyone's evidence against a model.

use std::collections::HashMap;
use std::path::Path;

use btor2::{Meter, Property, ReplayError, Sort, Term, Witness};
use engine::{Link, Mapping};

use crate::source::Source;
use crate::{Error, Model, Monitor, Options};

const NOT_JUSTICE: &str = "the certificate says nothing of justice properties";

/// A witness or a certificate that is yet to be checked.
#[derive(Debug)]
pub struct Evidence(Kind);

#[derive(Debug)]
enum Kind {
    /// A witness can be parsed only with its model at hand.
    Witness(Source<'static>),
    /// One in BTOR2 has no mapping apart from its symbols.
    Certificate(Box<aiger::Certificate>),
}

impl Evidence {
    /// Reads a file as [`Model::read`] does, and recognises which kind of evidence it holds.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::from_source(Source::read(path.as_ref(), None)?)
    }

    /// Reads text, which errors call `name`.
    pub fn parse(name: &str, text: &[u8]) -> Result<Self, Error> {
        Self::from_source(Source::new(name, text.to_vec().into(), None)?)
    }

    /// Whether it is a witness of a failure, and not the certificate of a proof.
    pub fn is_witness(&self) -> bool {
        matches!(self.0, Kind::Witness(_))
    }

    fn from_source(source: Source<'static>) -> Result<Self, Error> {
        Ok(Self(if aiger::is_aiger(&source.text) {
            Kind::Certificate(Box::new(source.parse_by(aiger::parse_certificate, None)?))
        } else if btor2::is_witness(&source.text) || aiger::is_witness(&source.text) {
            Kind::Witness(source)
        } else {
            let circuit = source.parse(None)?;
            Kind::Certificate(Box::new(aiger::Certificate {
                circuit,
                mapping: None,
                interventions: None,
            }))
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
    /// The limits in `options`, and `monitor`, apply to certificates. A witness is only simulated,
    /// and is read within the memory limit.
    pub fn certify(
        &self,
        evidence: &Evidence,
        options: &Options,
        monitor: &Monitor,
    ) -> Result<Certification, Error> {
        let property = self.chosen_property(options)?;
        let aiger::Certificate { circuit, mapping, interventions } = match &evidence.0 {
            Kind::Witness(source) => {
                let meter = engine::memory_meter(options.memory_limit);
                return Ok(check_witnesses(&self.btor2, source, property, &meter));
            }
            Kind::Certificate(certificate) => &**certificate,
        };
        let leaves_justice_open = !self.btor2.justice.is_empty() && circuit.justice.is_empty();
        if leaves_justice_open && matches!(property, Some(Property::Justice(_))) {
            return Ok(Certification::Unknown(NOT_JUSTICE.into()));
        }
        let options = match options.validated() {
            Ok(options) => options,
            Err(reason) => return Ok(Certification::Unknown(reason)),
        };
        let mapping = match mapping.as_deref().map(|it| links(&self.btor2, it)).transpose() {
            Ok(links) => Mapping { links, interventions: interventions.clone() },
            Err(reason) => return Ok(Certification::Invalid(reason)),
        };
        let answer =
            engine::check_certificate(&self.btor2, circuit, mapping, property, &options, monitor);
        use engine::Certification::{Invalid, Unknown, Valid};
        Ok(match (answer, property) {
            (Valid, None) if leaves_justice_open => Certification::Unknown(NOT_JUSTICE.into()),
            (Valid, None) if self.btor2.justice.is_empty() => {
                Certification::Valid("no bad state is ever reached".into())
            }
            (Valid, None) => Certification::Valid("no property ever fails".into()),
            (Valid, Some(bad @ Property::Bad(_))) => {
                Certification::Valid(format!("{bad} is never reached"))
            }
            (Valid, Some(justice)) => Certification::Valid(format!("{justice} is never violated")),
            (Invalid(reason), _) => Certification::Invalid(reason),
            (Unknown(reason), _) => Certification::Unknown(reason),
        })
    }
}

/// Finds the variable behind each literal. In a model in BTOR2, an odd number may be an id itself.
fn links(model: &btor2::Model, literals: &[(Term, u32)]) -> Result<Vec<Link>, String> {
    let by_id: HashMap<u64, Term> =
        model.variables().filter_map(|signal| Some((signal.id?, signal.term))).collect();
    let link = |&(circuit, literal): &(Term, u32)| {
        let find = |id: u32, is_negated| {
            Some(Link { circuit, model: *by_id.get(&id.into())?, is_negated })
        };
        let found = find(literal, false).or_else(|| find(literal & !1, true));
        found.ok_or_else(|| format!("literal {literal} is no input or latch of the model"))
    };
    literals.iter().map(link).collect()
}

fn check_witnesses(
    model: &btor2::Model,
    source: &Source,
    wanted: Option<Property>,
    meter: &Meter,
) -> Certification {
    if model.terms.has_array_indices() {
        return Certification::Unknown(ReplayError::ArrayIndices.to_string());
    }
    let witnesses = match read_witnesses(model, &source.text, meter) {
        Ok(witnesses) if witnesses.is_empty() => Err("it holds no witness".into()),
        read => read,
    };
    let witnesses = match witnesses {
        Ok(witnesses) => witnesses,
        Err(_) if meter.is_exhausted() => return Certification::Unknown("memory limit".into()),
        Err(cause) => return Certification::Invalid(format!("{}: {cause}", source.file)),
    };
    let is_claimed = |property: &Property| {
        witnesses.iter().any(|witness| match property {
            Property::Bad(bad) => witness.bads.contains(bad),
            Property::Justice(justice) => witness.justice.contains(justice),
        })
    };
    if let Some(property) = wanted.filter(|property| !is_claimed(property)) {
        return Certification::Invalid(format!("the witness is not about {property}"));
    }
    match witnesses.iter().map(|witness| shown_by(witness, model)).collect::<Result<Vec<_>, _>>() {
        Err(error) => Certification::Invalid(error.to_string()),
        Ok(shown) => Certification::Valid(shown.concat().join(", ")),
    }
}

fn read_witnesses(
    model: &btor2::Model,
    text: &[u8],
    meter: &Meter,
) -> Result<Vec<Witness>, String> {
    let mut variables = model.inputs.iter().chain(model.states.iter().map(|state| &state.signal));
    if btor2::is_witness(text) {
        btor2::read_witnesses(model, text, meter).map_err(|error| error.to_string())
    } else if variables.all(|signal| model.terms.sort(signal.term) == Sort::BOOL) {
        aiger::read_witnesses(model, text, meter).map_err(|error| error.to_string())
    } else {
        Err("a witness of AIGER does not fit a model with words".into())
    }
}

/// What `witness` shows, one phrase for each claim.
fn shown_by(witness: &Witness, model: &btor2::Model) -> Result<Vec<String>, btor2::WitnessError> {
    let phrase = |(&bad, step)| format!("{} is reached at step {step}", Property::Bad(bad));
    let mut shown: Vec<String> =
        witness.bads.iter().zip(witness.check(model)?).map(phrase).collect();
    for &justice in &witness.justice {
        let start = btor2::replay_lasso(model, justice, &witness.trace)?;
        shown.push(format!(
            "{} is violated by a loop from step {start}",
            Property::Justice(justice)
        ));
    }
    Ok(shown)
}
