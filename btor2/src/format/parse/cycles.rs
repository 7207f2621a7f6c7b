//! Finds a state whose `init` depends on the state itself.
//!
//! Such an `init` can rule out every initial state, and so make any property hold.

use crate::{Model, Term, TermMap};

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    Open,
    Closed,
}

/// A state on a cycle of `init` values, if there is one.
pub fn cyclic_state(model: &Model) -> Option<Term> {
    let inits = model.states.iter().filter_map(|state| Some((state.signal.term, state.init?)));
    let init_of: TermMap<Term> = inits.clone().collect();
    let mut visits = TermMap::default();
    for (state, _) in inits {
        let mut path = vec![state];
        while let Some(&term) = path.last() {
            visits.insert(term, Visit::Open);
            let mut needed = model.terms[term].operands().iter().chain(init_of.get(term));
            match needed.find(|&&needed| visits.get(needed) != Some(&Visit::Closed)) {
                // Operands alone form no cycle, so the last state of the path is on this one.
                Some(&needed) if visits.contains(needed) => {
                    return path.into_iter().rfind(|&term| init_of.contains(term));
                }
                Some(&needed) => path.push(needed),
                None => {
                    visits.insert(term, Visit::Closed);
                    path.pop();
                }
            }
        }
    }
    None
}
