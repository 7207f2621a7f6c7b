//! Rewrites a whole model, for other tools to read.

mod gates;
mod init_inputs;
mod resets;

use btor2::{Model, Signal, Sort, State, Term, TermMap};
pub use gates::to_gates;
pub use init_inputs::init_inputs_to_states;
pub use resets::with_constant_resets;
use runtime::{Budget, Work};

use crate::preprocess::{Reconstruction, Selectors, merge_states, to_netlist};
use crate::system::System;

/// A model with the same verdicts and without outputs: the cone of its properties, rewritten, with
/// states that stay equal merged. One of single bits is swept too.
pub fn simplify(model: &Model) -> Result<Model, String> {
    let mut model = Model { outputs: Vec::new(), ..model.clone() };
    let (budget, reconstruction) = (Budget::unlimited(), &mut Reconstruction::default());
    let pass = |mut system: System| {
        merge_states(&mut system, true, reconstruction, &budget)?;
        if system.cone().into_iter().any(|term| system.terms.sort(term) != Sort::BOOL) {
            return Ok(system);
        }
        let (netlist, terms) = to_netlist(system, reconstruction, 0, &budget)?;
        Ok(netlist.to_system(terms))
    };
    transform(&mut model, &budget, pass).map(|()| model).map_err(|stop| stop.to_string())
}

/// Puts `model`, whose outputs must be single bits, through a pass. Variables that stay keep their
/// names and their order.
fn transform(
    model: &mut Model,
    budget: &Budget,
    pass: impl FnOnce(System) -> Work<System>,
) -> Work<()> {
    let mut system = System::whole(model, None);
    let before: Vec<Term> = conditions(model).map(|condition| *condition).collect();
    let selectors = Selectors::new(&mut system, &before);
    let mut system = pass(system)?;
    let after = selectors.conditions(&mut system, budget)?;
    conditions(model).zip(&after).for_each(|(condition, &image)| *condition = image);

    let states = system.states_by_var();
    let definitions = |var| states.get(var).into_iter().flat_map(|it| [it.init, it.next]).flatten();
    let roots = after.iter().chain(&system.constraints).copied();
    let mut variables = system.terms.cone_through(roots, definitions);
    variables.retain(|&term| system.terms.is_variable(term));

    let names: TermMap<_> =
        model.variables().map(|signal| (signal.term, signal.name.clone())).collect();
    (model.inputs, model.states, model.wires) = Default::default();
    for term in variables {
        let signal = Signal { name: names.get(term).cloned().flatten(), ..term.into() };
        match states.get(term) {
            Some(state) => model.states.push(State { signal, init: state.init, next: state.next }),
            None => model.inputs.push(signal),
        }
    }
    model.constraints = system.constraints.into_iter().map(Signal::from).collect();
    model.terms = system.terms;
    Ok(())
}

/// What the lines of `model` refer to, but for its constraints.
fn conditions(model: &mut Model) -> impl Iterator<Item = &mut Term> {
    let lines = [&mut model.bads, &mut model.fairness, &mut model.outputs];
    let justice = model.justice.iter_mut().flat_map(|line| &mut line.conditions);
    lines.into_iter().flatten().map(|line| &mut line.term).chain(justice)
}

/// Every term that `model` refers to, other than as a variable that it declares.
fn roots(model: &mut Model) -> impl Iterator<Item = &mut Term> {
    let Model { states, bads, constraints, fairness, justice, outputs, .. } = model;
    let definitions = states.iter_mut().flat_map(|state| [&mut state.init, &mut state.next]);
    let lines = [bads, constraints, fairness, outputs].into_iter().flatten();
    let justice = justice.iter_mut().flat_map(|line| &mut line.conditions);
    definitions.flatten().chain(lines.map(|line| &mut line.term)).chain(justice)
}

/// Simplifies every root, with each term that `images` lists replaced.
fn substitute(model: &mut Model, mut images: TermMap<Term>) {
    let mut terms = std::mem::take(&mut model.terms);
    roots(model).for_each(|root| *root = terms.substitute(*root, &mut images));
    model.terms = terms;
}
