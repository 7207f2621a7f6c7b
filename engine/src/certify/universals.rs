//! Universal quantifiers in a witness circuit, which is rotor's addition to the format.
//!
//! A state named `forall` is quantified. The outputs named `instance` give the values for which the
//! check assumes the property too: one for each such state, and then the next set of them.

use btor2::{Model, Signal, Term};

use crate::system::Universals;

const FORALL: &str = "forall";
const INSTANCE: &str = "instance";

/// Marks the `universals`, which are states of `circuit`.
pub fn write_universals(circuit: &mut Model, universals: &Universals) {
    let named = |name: &str, term: Term| Signal { name: Some(name.into()), ..term.into() };
    for signal in circuit.states.iter_mut().map(|state| &mut state.signal) {
        if universals.variables.contains(&signal.term) {
            *signal = named(FORALL, signal.term);
        }
    }
    circuit.outputs.extend(universals.instances.iter().flatten().map(|&it| named(INSTANCE, it)));
}

/// The universals of `circuit`, or why the check may not assume their instances.
pub fn read_universals(circuit: &Model) -> Result<Universals, String> {
    let is_named = |signal: &Signal, name| signal.name.as_deref() == Some(name);
    let (quantified, others): (Vec<_>, Vec<_>) =
        circuit.states.iter().partition(|state| is_named(&state.signal, FORALL));
    let variables =
        Vec::from_iter(quantified.iter().map(|state: &&btor2::State| state.signal.term));
    let outputs = circuit.outputs.iter().filter(|output| is_named(output, INSTANCE));
    let values = Vec::from_iter(outputs.map(|output| output.term));
    if variables.is_empty() || values.is_empty() {
        return Ok(Universals::default());
    }

    let definitions = others.iter().flat_map(|state| [state.init, state.next]).flatten();
    let read = circuit.terms.cone(definitions.chain(circuit.constraints.iter().map(|it| it.term)));
    let sorts = |terms: &[Term]| Vec::from_iter(terms.iter().map(|&it| circuit.terms.sort(it)));
    if quantified.iter().any(|it| it.init.is_some() || it.next != Some(it.signal.term)) {
        Err(format!("a `{FORALL}` state must have no `init`, and be its own `next`"))
    } else if variables.iter().any(|variable| read.binary_search(variable).is_ok()) {
        Err(format!("another state or a constraint reads a `{FORALL}` state"))
    } else if values.chunks(variables.len()).any(|it| sorts(it) != sorts(&variables)) {
        Err(format!("the `{INSTANCE}` outputs do not have the sorts of the `{FORALL}` states"))
    } else {
        let instances = values.chunks(variables.len()).map(<[_]>::to_vec).collect();
        Ok(Universals { variables, instances })
    }
}
