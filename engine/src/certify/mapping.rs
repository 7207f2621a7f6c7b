//! Says which terms of a witness circuit simulate which variables of the model.

use btor2::{Model, Signal, Term};
use rustc_hash::FxHashMap;

/// How a witness circuit is to be read. What is missing comes from its symbols, or has a default.
#[derive(Clone, Debug, Default)]
pub struct Mapping {
    /// What it shares with the model.
    pub links: Option<Vec<Link>>,
    /// Its conditions of justice and fairness relate two states. In each pair, the second term
    /// stands for the value that the first has in the other state.
    pub interventions: Option<Vec<(Term, Term)>>,
}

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
        let id = id.split_once('<').map_or(id, |(id, _)| id);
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

/// The end of the symbol of a state for which the input at this position stands. The number is the
/// input's literal in AIGER.
pub fn intervention_symbol(input: usize) -> String {
    format!("<{}", 2 * (input + 1))
}

/// The interventions that symbols give. If there are none, each `next` stands for its state.
pub fn default_interventions(circuit: &Model) -> Result<Vec<(Term, Term)>, String> {
    let mut pairs = Vec::new();
    for Signal { term, name, .. } in circuit.variables() {
        let Some((_, literal)) = name.as_deref().and_then(|name| name.split_once('<')) else {
            continue;
        };
        let position = literal.parse().ok().and_then(|it: usize| (it / 2).checked_sub(1));
        let input = position.and_then(|position| circuit.inputs.get(position));
        let sort = |term| circuit.terms.sort(term);
        let Some(input) = input.filter(|input| sort(input.term) == sort(*term)) else {
            return Err(format!("`<{}` names no input of its sort", literal.escape_debug()));
        };
        pairs.push((*term, input.term));
    }
    if pairs.is_empty() {
        pairs.extend(circuit.states.iter().filter_map(|it| Some((it.signal.term, it.next?))));
    }
    Ok(pairs)
}

/// The first link whose ends differ in sort, in words.
pub fn sort_mismatch(model: &Model, circuit: &Model, mapping: &[Link]) -> Option<String> {
    mapping.iter().find_map(|link| {
        let own = circuit.terms.describe(circuit.terms.sort(link.circuit));
        let other = model.terms.describe(model.terms.sort(link.model));
        (own != other).then(|| format!("a {own} stands for a {other} of the model"))
    })
}
