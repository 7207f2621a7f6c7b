//! Certificates: witness circuits in the format of Cerbtora (Froleyks, Yu, Biere and Heljanko).
//!
//! A witness circuit simulates the model, and its own property is inductive and stronger.

use btor2::{Model, Property, Signal, State, Term, TermMap};
use runtime::{Monitor, Work};

use super::inductive::{Hints, failed_with};
use super::mapping::{Mapping, default_interventions, default_mapping};
use super::obligations::failed_simulation;
use super::ranked::failed_ranking;
use super::universals::{read_universals, write_universals};
use crate::ARRAY_INDICES;
use crate::context::{Context, Portfolio};
use crate::options::Options;
use crate::system::{Invariant, System, conjuncts};
use crate::verdict::Certification;

/// Checks that a witness circuit proves one property of the model, or else all of them. One without
/// `justice` lines is then asked only about the bad states.
pub fn check_certificate(
    model: &Model,
    circuit: &Model,
    mapping: Mapping,
    property: Option<Property>,
    options: &Options,
    monitor: &Monitor,
) -> Certification {
    if model.terms.has_array_indices() || circuit.terms.has_array_indices() {
        return Certification::Unknown(ARRAY_INDICES.into());
    }
    let (model, circuit, root) = (model.clone(), circuit.clone(), Context::new(options, monitor));
    let check = move |context: &_| failed_obligation(&model, &circuit, mapping, property, context);
    match Portfolio::single("certify", &root, options.clone(), check).finish() {
        Ok(None) => Certification::Valid,
        Ok(Some(cause)) => Certification::Invalid(cause),
        Err(stop) => Certification::Unknown(stop.to_string()),
    }
}

/// The model with the invariant for its property. A variable named `=7` stands for line 7.
pub fn witness_circuit(model: &Model, invariant: Invariant) -> Model {
    let Invariant { mut terms, conjuncts, helpers, universals, .. } = invariant;
    let shared = |signal: &Signal| Signal {
        name: signal.id.map(|id| format!("={id}")),
        ..signal.term.into()
    };
    let states = model.states.iter().map(|state| State { signal: shared(&state.signal), ..*state });
    let helpers = helpers.iter().map(|helper| State {
        signal: helper.var.into(),
        init: helper.init,
        next: helper.next,
    });
    let holds = terms.all(conjuncts);
    let mut circuit = Model {
        inputs: model.inputs.iter().map(shared).collect(),
        states: states.chain(helpers).collect(),
        bads: vec![terms.not(holds).into()],
        constraints: model.constraints.iter().map(|line| line.term.into()).collect(),
        // Certifaiger wants a counterpart that each fairness condition implies, and that keeps its
        // value from step to step. A copy of the condition would not.
        fairness: vec![Term::TRUE.into(); model.fairness.len()],
        terms,
        ..Model::default()
    };
    write_universals(&mut circuit, &universals);
    circuit
}

/// Why `circuit` does not prove what [`check_certificate`] asks, if it does not.
pub fn failed_obligation(
    model: &Model,
    circuit: &Model,
    mapping: Mapping,
    property: Option<Property>,
    context: &Context,
) -> Work<Option<String>> {
    let links = mapping.links.map_or_else(|| default_mapping(model, circuit), Ok);
    let (links, universals) = match (links, read_universals(circuit)) {
        (Ok(links), Ok(universals)) => (links, universals),
        (Err(cause), _) | (_, Err(cause)) => return Ok(Some(cause)),
    };
    let mut instantiated = circuit.clone();
    let bads = Vec::from_iter(circuit.bads.iter().map(|line| line.term));
    let bads = universals.instantiate(&mut instantiated.terms, &bads);
    instantiated.bads = bads.into_iter().map(Signal::from).collect();
    if let Some(cause) = failed_simulation(model, &instantiated, &links, property, context)? {
        return Ok(Some(cause));
    }
    let mut system = System::whole(circuit, None);
    system.substitute(TermMap::default());
    let holds = system.terms.not(system.bad);
    let conjuncts = conjuncts(&system.terms, holds);
    let hints = Hints { universals, ..Hints::default() };
    if let Some(check) = failed_with(&system, &conjuncts, &hints, context)? {
        return Ok(Some(format!("the {check} check fails")));
    }
    let lines = match property {
        Some(Property::Justice(line)) => vec![line],
        None if !circuit.justice.is_empty() => (0..model.justice.len()).collect(),
        _ => return Ok(None),
    };
    match mapping.interventions.map_or_else(|| default_interventions(circuit), Ok) {
        Ok(pairs) => failed_ranking(model, circuit, &links, &pairs, &lines, context),
        Err(cause) => Ok(Some(cause)),
    }
}
