//! Leaves only the first values that every reader of AIGER knows: a constant, or none.

use btor2::{Model, Op, Sort, State, Term, TermMap, Terms, Walk};

use super::substitute;

/// The same model, in which a state with any other `init` is read through a choice between that
/// value and the state. So is one with an `init` and no `next`, which can then be an input.
pub fn with_constant_resets(model: &Model) -> Model {
    let mut model = model.clone();
    substitute(&mut model, TermMap::default());
    let Model { terms, states, .. } = &mut model;
    let mut resets = Vec::new();
    for state in states.iter_mut() {
        let is_plain = |init| state.next.is_some() && is_constant(terms, init);
        if state.init.is_some_and(|init| !is_plain(init)) {
            resets.extend(state.init.take().map(|init| (state.signal.term, init)));
        }
    }
    if resets.is_empty() {
        return model;
    }

    let has_started = terms.variable(Sort::BOOL);
    let (init, next) = (Some(Term::FALSE), Some(Term::TRUE));
    states.push(State { signal: has_started.into(), init, next });
    let init_of: TermMap<Term> = resets.iter().copied().collect();
    let mut images = TermMap::default();
    for (state, _) in resets {
        let mut walk = Walk::to(state);
        while let Some(term) = walk.next(terms, |term| images.contains(term)) {
            let image = match init_of.get(term) {
                None => terms.rebuild(term, |operand| images[operand]),
                Some(&init) if images.contains(init) => terms.ite(has_started, term, images[init]),
                Some(&init) => {
                    walk.detour(init);
                    continue;
                }
            };
            images.insert(term, image);
        }
    }
    substitute(&mut model, images);
    model
}

/// Whether `term` is a constant, or an array that is filled with one.
fn is_constant(terms: &Terms, mut term: Term) -> bool {
    while let Op::Fill(_) = terms[term].op {
        term = terms[term].args[0];
    }
    terms.as_constant(term).is_some()
}
