//! Certificates: witness circuits in the format of Cerbtora (Froleyks, Yu, Biere and Heljanko).
//!
//! A witness circuit simulates the model, and its own property is inductive and stronger.

use btor2::{Model, Signal, State, TermMap};

use super::inductive::failed_check;
use super::simulation::failed_simulation;
use crate::budget::Work;
use crate::evidence::Invariant;
use crate::race::Context;
use crate::system::{System, conjuncts};

/// The model with the invariant for its property. A variable named `=7` stands for line 7.
pub fn witness_circuit(model: &Model, invariant: Invariant) -> Model {
    let Invariant { mut terms, conjuncts, helpers, .. } = invariant;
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
    Model {
        inputs: model.inputs.iter().map(shared).collect(),
        states: states.chain(helpers).collect(),
        bads: vec![terms.not(holds).into()],
        constraints: model.constraints.iter().map(|line| line.term.into()).collect(),
        terms,
        ..Model::default()
    }
}

/// Why `circuit` does not prove `model` safe, if it does not.
pub fn failed_obligation(
    model: &Model,
    circuit: &Model,
    property: Option<usize>,
    context: &Context,
) -> Work<Option<String>> {
    if let Some(cause) = failed_simulation(model, circuit, property, context)? {
        return Ok(Some(cause));
    }
    let mut system = System::whole(circuit, None);
    system.substitute(TermMap::default());
    let holds = system.terms.not(system.bad);
    let conjuncts = conjuncts(&system.terms, holds);
    Ok(failed_check(&system, &conjuncts, context)?.map(|check| format!("the {check} check fails")))
}
