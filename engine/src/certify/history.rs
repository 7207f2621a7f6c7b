//! A proof by k-induction as an ordinary invariant, after Yu, Biere and Heljanko.
//!
//! Helper states remember the last k - 1 steps. The invariant says that what they remember is a
//! good execution, and that it starts at reset while the memory is not full.

use btor2::{Sort, Term, TermMap};

use crate::system::{Invariant, State, System};

/// An invariant of depth 1 that implies `invariant`, which is one of `system`.
pub fn with_history(system: &System, invariant: Invariant) -> Invariant {
    let Invariant { mut terms, mut conjuncts, mut helpers, depth, universals } = invariant;
    let is_good = terms.all(conjuncts.iter().copied());
    let states = [&system.states[..], &helpers].concat();
    let mut observed =
        System { terms, states, constraints: system.constraints.clone(), bad: is_good };
    observed.trim();
    let mut variables = observed.cone();
    let System { mut terms, states, constraints, .. } = observed;
    variables.retain(|&term| terms.is_variable(term));
    let is_allowed = terms.all(constraints);
    let resets: Vec<Term> =
        states.iter().filter_map(|state| Some(terms.equal(state.var, state.init?))).collect();
    let is_reset = terms.all(resets);

    let mut later: TermMap<Term> = variables.iter().map(|&variable| (variable, variable)).collect();
    let mut later_exists = Term::TRUE;
    for _ in 1..depth {
        let exists = terms.variable(Sort::BOOL);
        helpers.push(State { var: exists, init: Some(Term::FALSE), next: Some(later_exists) });
        let mut earlier = TermMap::default();
        for &variable in &variables {
            let memory = terms.variable(terms.sort(variable));
            helpers.push(State { var: memory, init: None, next: Some(later[variable]) });
            earlier.insert(variable, memory);
        }

        let mut facts = vec![
            later_exists,
            terms.substitute(is_good, &mut earlier),
            terms.substitute(is_allowed, &mut earlier),
        ];
        for state in &states {
            if let Some(next) = state.next {
                let next = terms.substitute(next, &mut earlier);
                facts.push(terms.equal(later[state.var], next));
            }
        }
        conjuncts.extend(facts.into_iter().map(|fact| terms.implies(exists, fact)));
        let (later_is_first, later_is_reset) =
            (terms.not(exists), terms.substitute(is_reset, &mut later));
        let starts_here = terms.and(later_exists, later_is_first);
        conjuncts.push(terms.implies(starts_here, later_is_reset));
        (later, later_exists) = (earlier, exists);
    }
    Invariant { terms, conjuncts, helpers, depth: 1, universals }
}
