//! Latch correspondence on words: merges states that stay constant or equal, by their shape alone.
//!
//! States with one initial value are taken to be equal until their next values are different
//! terms under that assumption. What is left is inductive.

use btor2::{Term, TermMap};
use runtime::{Budget, Work, tunable};
use rustc_hash::FxHashMap;

use super::reconstruction::Reconstruction;
use crate::system::System;

tunable! {
    /// The ticks after which the search is given up. A pipeline needs a round for each stage.
    ALLOWANCE: "state-correspondence.ticks" = 20_000_000, 0..=u64::MAX;
}
const TERM_TICKS: usize = 30;

/// A state that is taken to equal `leader`: an earlier state, or its own initial value.
struct Candidate {
    var: Term,
    next: Term,
    leader: Term,
}

/// A certificate cannot name a large constant array, so for its sake arrays are left alone.
pub fn merge_states(
    system: &mut System,
    for_certificate: bool,
    reconstruction: &mut Reconstruction,
    budget: &Budget,
) -> Work<()> {
    let mut candidates = candidates(system);
    candidates.retain(|state| !(for_certificate && system.terms.sort(state.var).is_array()));
    system.pass("state correspondence", budget, |system| {
        merge(system, candidates, reconstruction, budget)
    })
}

fn merge(
    system: &mut System,
    mut candidates: Vec<Candidate>,
    reconstruction: &mut Reconstruction,
    budget: &Budget,
) -> Work<()> {
    let (allowance, size) = (budget.allow(ALLOWANCE.get()), system.cone().len());
    // The rounds make many terms that are of no use afterwards.
    let mut scratch = system.terms.clone();
    loop {
        let merged = candidates.iter().filter(|candidate| candidate.leader != candidate.var);
        if merged.count() == 0 || allowance.is_spent() {
            return Ok(());
        }
        budget.spend(TERM_TICKS * size)?;
        let mut images: TermMap<Term> =
            candidates.iter().map(|state| (state.var, state.leader)).collect();
        let mut leaders = FxHashMap::default();
        let mut is_stable = true;
        for Candidate { var, next, leader } in &mut candidates {
            let next = scratch.substitute(*next, &mut images);
            let is_constant = next == *leader && !scratch.is_variable(next);
            let new_leader =
                if is_constant { next } else { *leaders.entry((*leader, next)).or_insert(*var) };
            is_stable &= std::mem::replace(leader, new_leader) == new_leader;
        }
        if is_stable {
            break;
        }
    }

    candidates.retain(|candidate| candidate.leader != candidate.var);
    for candidate in &candidates {
        reconstruction.rely_on(system.terms.equal(candidate.var, candidate.leader));
    }
    system.substitute(candidates.iter().map(|state| (state.var, state.leader)).collect());
    system.trim();
    Ok(())
}

/// The states whose initial value mentions no variable, each led by that value.
fn candidates(system: &System) -> Vec<Candidate> {
    let terms = &system.terms;
    let mut is_ground = TermMap::default();
    for term in terms.cone(system.states.iter().filter_map(|state| state.init)) {
        let operands_are_ground = terms[term].operands().iter().all(|&operand| is_ground[operand]);
        is_ground.insert(term, operands_are_ground && !terms.is_variable(term));
    }
    let candidates = system.states.iter().filter_map(|state| {
        Some(Candidate {
            var: state.var,
            next: state.next?,
            leader: state.init.filter(|&init| is_ground[init])?,
        })
    });
    candidates.collect()
}
