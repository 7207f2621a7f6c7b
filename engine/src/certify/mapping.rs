//! Says which terms of a witness circuit simulate which variables of the model.

use btor2::{Model, Signal, Term};
use rustc_hash::FxHashMap;

/// One entry of the mapping between a witness circuit and its model.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    /// A term of the circuit: a variable, or a gate of one bit.
    pub circuit: Term,
    /// The input or state of the model that it simulates.
    pub model: Term,
    /// Whether the one is the complement of the other.
    pub is_negated: bool,
}

/// The mapping of Cerbtora: by symbols such as `=7`, or by position where there are none.
pub fn default_mapping(model: &Model, circuit: &Model) -> Result<Vec<Link>, String> {
    fn states(model: &Model) -> impl Iterator<Item = &Signal> {
        model.states.iter().map(|state| &state.signal)
    }
    let link = |(own, other): (&Signal, &Signal)| Link {
        circuit: own.term,
        model: other.term,
        is_negated: false,
    };
    let by_id: FxHashMap<u64, &Signal> =
        model.variables().filter_map(|signal| Some((signal.id?, signal))).collect();
    let mut links = Vec::new();
    for own in circuit.variables() {
        let Some(id) = own.name.as_deref().and_then(|name| name.strip_prefix('=')) else {
            continue;
        };
        let Some(other) = id.parse().ok().and_then(|id: u64| by_id.get(&id)) else {
            return Err(format!("`={}` names no input or state of the model", id.escape_debug()));
        };
        links.push(link((own, other)));
    }
    if links.is_empty() {
        let inputs = circuit.inputs.iter().zip(&model.inputs);
        links.extend(inputs.chain(states(circuit).zip(states(model))).map(link));
    }
    Ok(links)
}

/// The first link whose ends differ in sort, in words.
pub fn sort_mismatch(model: &Model, circuit: &Model, mapping: &[Link]) -> Option<String> {
    mapping.iter().find_map(|link| {
        let own = circuit.terms.describe(circuit.terms.sort(link.circuit));
        let other = model.terms.describe(model.terms.sort(link.model));
        (own != other).then(|| format!("a {own} stands for a {other} of the model"))
    })
}
