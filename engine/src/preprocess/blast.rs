//! Turns a system without arrays into a netlist.
//!
//! A latch starts at a constant or is free. Any other `init` becomes a constraint that applies
//! while a helper latch says that this is the first step.

use btor2::{Sort, Term, Terms};
use runtime::{Budget, Work};

use super::reconstruction::Reconstruction;
use crate::solver::aig::{Blaster, Lit};
use crate::system::{Input, Latch, Netlist, State, System};

pub fn blast(
    mut system: System,
    reconstruction: &mut Reconstruction,
    budget: &Budget,
) -> Work<(Netlist, Terms)> {
    constrain_first_step(&mut system, reconstruction);
    let (cone, states) = (system.cone(), system.states_by_var());
    let mut terms = system.terms;
    let mut blaster = Blaster::default();
    let (mut inputs, mut latches) = (Vec::new(), Vec::new());

    // Leaves first, so that they are numbered in the order of the model.
    let variables: Vec<Term> = cone.into_iter().filter(|&term| terms.is_variable(term)).collect();
    for &variable in &variables {
        blaster.blast(&terms, variable, budget)?;
    }
    for variable in variables {
        let names = if terms.width(variable) == 1 {
            vec![variable]
        } else {
            reconstruction.split(&mut terms, variable)
        };
        let leaves = blaster.bits(variable).to_vec().into_iter().map(Lit::var).zip(names);
        let Some(&State { init, next: Some(next), .. }) = states.get(variable) else {
            inputs.extend(leaves.map(|(var, name)| Input { var, name }));
            continue;
        };
        let init = init.and_then(|init| terms.as_constant(init));
        for (position, ((var, name), &next)) in
            (0..).zip(leaves.zip(blaster.blast(&terms, next, budget)?))
        {
            let init = init.map(|init| init.bit(position));
            latches.push(Latch { var, name, word: variable, init, next });
        }
    }

    let mut condition = |term| blaster.condition(&terms, term, budget);
    let constraints = system.constraints.into_iter().map(&mut condition).collect::<Work<_>>()?;
    let bad = condition(system.bad)?;
    let netlist = Netlist {
        circuit: blaster.circuit,
        inputs,
        latches,
        constraints,
        bad,
        ..Netlist::default()
    };
    Ok((netlist.trimmed(), terms))
}

/// Leaves only the `init`s that a latch can have.
fn constrain_first_step(system: &mut System, reconstruction: &mut Reconstruction) {
    let terms = &mut system.terms;
    let mut equalities = Vec::new();
    for state in &mut system.states {
        if let Some(init) =
            state.init.take_if(|init| state.next.is_none() || terms.as_constant(*init).is_none())
        {
            equalities.push(terms.equal(state.var, init));
        }
    }
    if equalities.is_empty() {
        return;
    }
    let first =
        State { var: terms.variable(Sort::BOOL), init: Some(Term::TRUE), next: Some(Term::FALSE) };
    let is_reset = terms.all(equalities);
    let constraint = terms.implies(first.var, is_reset);
    system.states.push(first);
    system.constraints.push(constraint);
    reconstruction.add_helper(first);
    reconstruction.rely_on(constraint);
}
