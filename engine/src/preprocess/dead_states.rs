//! Makes a state zero at the locations where it is *dead*: not read before it is set again.
//!
//! States that differ only in dead values become one. And a word that the program sets to a few
//! small values has no others, so that later passes remove its upper bits.

use btor2::{Sort, Term, TermMap, Terms};
use runtime::{Budget, Work};

use super::reconstruction::Reconstruction;
use crate::system::{Location, System, by_cases, locations};

const TERM_TICKS: usize = 3;

pub fn zero_dead_states(
    system: &mut System,
    reconstruction: &mut Reconstruction,
    budget: &Budget,
) -> Work<()> {
    let Some(locations) = locations(system, None, budget)? else { return Ok(()) };
    let is_array =
        Vec::from_iter(system.states.iter().map(|it| system.terms.sort(it.var).is_array()));
    let mut live = vec![is_array; locations.len()];
    let read_at_reset = system.terms.cone(system.states.iter().filter_map(|state| state.init));
    for (is_live, state) in live[0].iter_mut().zip(&system.states) {
        *is_live |= state.init.is_some() || read_at_reset.binary_search(&state.var).is_ok();
    }
    spread_liveness(system, &locations, &mut live, budget)?;
    let System { terms, states, .. } = system;
    let is_at = Vec::from_iter(locations.iter().map(|location| location.condition(terms)));
    let mut edges = Vec::new();
    for (location, &is_here) in locations.iter().zip(&is_at) {
        edges.extend(location.edges.iter().map(|edge| (terms.and(is_here, edge.guard), edge)));
    }

    let mut meanings = Vec::new();
    for (position, state) in states.iter_mut().enumerate().filter(|_| !edges.is_empty()) {
        let zero = match terms.sort(state.var) {
            Sort::Bits(width) => Some(terms.number(width, 0)),
            _ => None,
        };
        let in_place = |location: usize| zero.filter(|_| !live[location][position]);
        let cases = edges
            .iter()
            .map(|&(taken, edge)| (taken, in_place(edge.target).unwrap_or(edge.nexts[position])));
        state.next = Some(by_cases(terms, cases));
        state.init = in_place(0).or(state.init);
        if let Some(zero) = zero {
            let is_dead =
                terms.any((0..is_at.len()).filter(|&it| !live[it][position]).map(|it| is_at[it]));
            meanings.push((state.var, terms.ite(is_dead, zero, state.var)));
        }
    }
    reconstruction.rely_on(terms.any(is_at));
    reconstruction.zero_states(meanings);
    Ok(())
}

/// Marks in `live`, by location and state, all that the property, a step or a marked state reads.
pub fn spread_liveness(
    system: &System,
    locations: &[Location],
    live: &mut [Vec<bool>],
    budget: &Budget,
) -> Work<()> {
    let positions: TermMap<usize> = system.states.iter().map(|state| state.var).zip(0..).collect();
    loop {
        let mut has_grown = false;
        for (index, location) in locations.iter().enumerate().rev() {
            let cone = read_at(&system.terms, location, live);
            budget.spend(TERM_TICKS * cone.len())?;
            for &position in cone.into_iter().filter_map(|term| positions.get(term)) {
                has_grown |= !std::mem::replace(&mut live[index][position], true);
            }
        }
        if !has_grown {
            return Ok(());
        }
    }
}

fn read_at(terms: &Terms, location: &Location, live: &[Vec<bool>]) -> Vec<Term> {
    let mut roots = Vec::from_iter(location.flags.iter().map(|&(flag, _)| flag));
    roots.extend([location.allowed, location.bad]);
    for edge in &location.edges {
        let needed = edge.nexts.iter().zip(&live[edge.target]).filter(|(_, is_live)| **is_live);
        roots.extend(needed.map(|(&next, _)| next).chain([edge.guard]));
    }
    terms.cone(roots)
}
