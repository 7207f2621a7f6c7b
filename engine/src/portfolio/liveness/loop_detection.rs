//! Liveness to safety (Biere, Artho and Schuppan).
//!
//! The model guesses a state before it starts. It is bad when it comes to that state for a second
//! time, and each condition has held in between.

use btor2::{Model, Sort, State, Term, Terms};

/// A model that is bad one step after the end of each lasso that loops in `memory`.
pub fn detector(model: &Model, justice: usize, memory: &[Term]) -> Model {
    let conditions = model.recurring(justice);
    let Model { terms, inputs, states, constraints, .. } = model.clone();
    let mut model = Model { terms, inputs, states, constraints, ..Model::default() };
    let mut agreements = Vec::new();
    for &state in memory {
        let guess = model.terms.variable(model.terms.sort(state));
        model.states.push(State { signal: guess.into(), init: None, next: Some(guess) });
        agreements.push(model.terms.equal(state, guess));
    }
    let is_at_guess = model.terms.all(agreements);
    let has_met = add_flag(&mut model, |terms, has_met| terms.or(has_met, is_at_guess));
    let is_in_loop = model.terms.or(has_met, is_at_guess);

    let mut needed = vec![has_met, is_at_guess];
    for condition in conditions {
        let holds = model.terms.and(is_in_loop, condition);
        needed.push(add_flag(&mut model, |terms, has_held| terms.or(has_held, holds)));
    }
    model.bads = vec![model.terms.all(needed).into()];
    model
}

/// Adds a flag that starts clear. `next` gives its next value from the flag itself.
fn add_flag(model: &mut Model, next: impl FnOnce(&mut Terms, Term) -> Term) -> Term {
    let flag = model.terms.variable(Sort::BOOL);
    let next = Some(next(&mut model.terms, flag));
    model.states.push(State { signal: flag.into(), init: Some(Term::FALSE), next });
    flag
}
