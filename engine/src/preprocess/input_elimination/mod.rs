//! Turns a transition relation back into next-state functions.
//!
//! A model that is made from a program has an input for each next value. A latch `valid` notes
//! whether those have always met the relation, and only a valid state is bad. Each input that the
//! relation defines is replaced by its definition, and what is left of it becomes a constraint.

mod branches;
mod roles;
mod solve;

use btor2::{Sort, Term, TermMap, Terms};
use runtime::{Work, tunable};
use rustc_hash::FxHashSet;

use super::dead_states::zero_dead_states;
use super::reconstruction::Reconstruction;
use crate::context::Context;
use crate::system::{System, conjuncts};

tunable! {
    /// The ticks after which the pass is given up.
    ALLOWANCE: "input-elimination.ticks" = 300_000_000, 0..=u64::MAX;
    /// The result is kept only if it has at most this share of the terms. Where less goes, the relation
    /// was no list of assignments, and its functions are harder than it is.
    MAX_PERCENT: "input-elimination.max-percent" = 95, 0..=10_000;
}
/// So many terms more make no difference to an engine.
const SLACK: usize = 100;
/// Each latch that is tried costs a walk through the model.
const MAX_CANDIDATES: usize = 4;

/// A latch that stays false once it has fallen, and without which no state is bad.
struct Validity {
    /// Its position among the states.
    position: usize,
    /// The states in which it has fallen for good.
    trap: Term,
}

pub fn eliminate_inputs(
    system: &mut System,
    reconstruction: &mut Reconstruction,
    context: &Context,
) -> Work<()> {
    let Some(validity) = validity(system) else { return Ok(()) };
    system.pass("input elimination", &context.budget, |system| {
        eliminate(system, validity, reconstruction, context)
    })
}

fn validity(system: &mut System) -> Option<Validity> {
    let later = flags(system);
    let System { terms, states, bad, .. } = system;
    let required: FxHashSet<Term> = conjuncts(terms, *bad).into_iter().collect();
    let latches = states.iter().enumerate().filter_map(|(at, it)| Some((at, it.var, it.next?)));
    let latches = latches.filter(|&(_, latch, next)| {
        required.contains(&latch) && !terms.is_variable(next) && terms.as_constant(next).is_none()
    });
    Vec::from_iter(latches.take(MAX_CANDIDATES)).into_iter().find_map(|(position, latch, next)| {
        let fallen = || later.iter().copied().chain([(latch, Term::FALSE)]);
        if terms.substitute(next, &mut fallen().collect()) != Term::FALSE {
            return None;
        }
        let literals = Vec::from_iter(fallen().map(|(var, value)| terms.equal(var, value)));
        Some(Validity { position, trap: terms.all(literals) })
    })
}

fn eliminate(
    system: &mut System,
    Validity { position, trap }: Validity,
    reconstruction: &mut Reconstruction,
    context: &Context,
) -> Work<()> {
    let (states, Some(relation)) = (system.states_by_var(), system.states[position].next) else {
        return Ok(());
    };
    // These count at a step that has no valid successor too.
    let others = system.states.iter().filter_map(|it| it.init).chain([system.bad]);
    let kept = system.terms.cone(others.chain(system.constraints.iter().copied()));
    let mut inputs = system.terms.cone([relation]);
    inputs.retain(|&it| {
        system.terms.is_variable(it) && !states.contains(it) && kept.binary_search(&it).is_err()
    });
    let is_word_input =
        |it: &Term| inputs.binary_search(it).is_ok() && system.terms.sort(*it) != Sort::BOOL;
    if !system.states.iter().flat_map(|state| &state.next).any(is_word_input) {
        return Ok(());
    }
    let others = system.states.iter().enumerate().filter(|&(at, _)| at != position);
    let nexts = system.terms.cone(others.filter_map(|(_, state)| state.next));
    let mut terms = system.terms.clone();
    let formula = match flags(system)[..] {
        [(flag, _)] => by_cases(&mut terms, relation, flag),
        _ => relation,
    };
    let Some(solution) =
        solve::solve(&mut terms, formula, &inputs, &nexts, &context.budget, ALLOWANCE.get())?
    else {
        return Ok(());
    };
    let definitions =
        Vec::from_iter(solution.definitions.iter().map(|(&input, &value)| (input, value)));
    let mut functional = System { terms, ..system.clone() };
    functional.states[position].next = Some(Term::TRUE);
    // A bad state needs no successor.
    let [allowed, meaning] =
        [solution.holds, relation].map(|it| functional.terms.or(it, system.bad));
    let is_dropped = functional.terms.implies(meaning, trap);
    functional.constraints.push(allowed);
    functional.substitute(definitions.iter().copied().collect::<TermMap<_>>());
    let (before, after) = (system.size().nodes, functional.size().nodes);
    if after > SLACK + before * MAX_PERCENT.count() / 100 {
        return Ok(());
    }
    *system = functional;
    reconstruction.replace_inputs(system, definitions, is_dropped);
    zero_dead_states(system, reconstruction, &context.budget)?;
    system.trim();
    Ok(())
}

/// `formula` as a choice on `flag`. The first step and the others define their inputs apart.
fn by_cases(terms: &mut Terms, formula: Term, flag: Term) -> Term {
    let cases = [Term::TRUE, Term::FALSE].map(|value| {
        let case = terms.substitute(formula, &mut TermMap::from_iter([(flag, value)]));
        let is_taken = terms.equal(flag, value);
        terms.and(is_taken, case)
    });
    terms.any(cases)
}

/// The flags whose next value is a constant. Such a one tells the first step from all others.
fn flags(system: &System) -> Vec<(Term, Term)> {
    let values = system.states.iter().filter_map(|state| Some((state.var, state.next?)));
    values.filter(|it| matches!(it.1, Term::TRUE | Term::FALSE)).collect()
}
