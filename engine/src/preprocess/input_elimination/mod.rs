//! Turns a transition relation back into next-state functions.
//!
//! A model that is made from a program, or from a relation in SMV, has an input for each next value. A latch `valid` notes
//! whether those have always met the relation, and only a valid state is bad. Each input that the
//! relation defines is replaced by its definition, and what is left of it becomes a constraint.
//! Without such a latch, the constraints are the relation.

mod bits;
mod branches;
mod roles;
mod solve;

use std::collections::BTreeMap;

use btor2::{Sort, Term, TermMap, Terms};
use runtime::{Budget, Work, tunable};
use rustc_hash::FxHashSet;

use self::solve::Solution;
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
    let validity = validity(system);
    if validity.is_none() && system.constraints.is_empty() {
        return Ok(());
    }
    system.pass("input elimination", &context.budget, |system| match validity {
        Some(validity) => eliminate(system, validity, reconstruction, context),
        None => solve_constraints(system, reconstruction, &context.budget),
    })
}

/// Replaces what the constraints define: the next values of most words, or else bits such as a reset
/// that is held in the first step.
fn solve_constraints(
    system: &mut System,
    reconstruction: &mut Reconstruction,
    budget: &Budget,
) -> Work<()> {
    let relation = system.terms.all(system.constraints.iter().copied());
    let assigned = free_inputs(system, relation, &[system.bad]);
    let is_word = |&term: &Term| system.terms.sort(term) != Sort::BOOL;
    let words = system.states.iter().map(|state| state.var).filter(is_word).count();
    let is_program = 2 * next_values(system, &assigned).into_iter().filter(is_word).count() > words;
    let mut functional = system.clone();
    let terms = &mut functional.terms;
    let solution = match is_program {
        true => solve_on_words(system, terms, relation, &assigned, budget)?,
        false => Some(bits::solve(terms, relation, &free_inputs(system, relation, &[]), budget)?),
    };
    let Some(solution) = solution.filter(|it| !it.definitions.is_empty()) else { return Ok(()) };
    functional.constraints = conjuncts(&functional.terms, solution.holds);
    if adopt(system, functional, solution.definitions, Term::FALSE, reconstruction) && is_program {
        zero_dead_states(system, reconstruction, budget)?;
    }
    system.trim();
    Ok(())
}

/// Solves the `relation` of `system`, in a copy of its `terms`.
fn solve_on_words(
    system: &System,
    terms: &mut Terms,
    relation: Term,
    inputs: &[Term],
    budget: &Budget,
) -> Work<Option<Solution>> {
    let nexts = system.states.iter().filter_map(|state| state.next).filter(|&it| it != relation);
    let formula = first_step_flag(system).map_or(relation, |flag| by_cases(terms, relation, flag));
    solve::solve(terms, formula, inputs, &system.terms.cone(nexts), budget, ALLOWANCE.get())
}

/// Those of the `inputs` that are the next value of a state.
fn next_values(system: &System, inputs: &[Term]) -> Vec<Term> {
    let nexts = system.states.iter().filter_map(|state| state.next);
    nexts.filter(|it| inputs.binary_search(it).is_ok()).collect()
}

/// Has `functional`, with the definitions put in, take the place of `system`, unless that is no gain.
fn adopt(
    system: &mut System,
    mut functional: System,
    definitions: BTreeMap<Term, Term>,
    is_dropped: Term,
    reconstruction: &mut Reconstruction,
) -> bool {
    functional.substitute(definitions.clone().into_iter().collect());
    let is_gain =
        functional.size().nodes <= SLACK + system.size().nodes * MAX_PERCENT.count() / 100;
    if is_gain {
        *system = functional;
        reconstruction.replace_inputs(system, Vec::from_iter(definitions), is_dropped);
    }
    is_gain
}

/// The inputs of `relation`, in order, that neither an `init` nor one of the `others` reads.
fn free_inputs(system: &System, relation: Term, others: &[Term]) -> Vec<Term> {
    let (terms, states) = (&system.terms, system.states_by_var());
    let inits = system.states.iter().filter_map(|state| state.init);
    let (mut inputs, kept) =
        (terms.cone([relation]), terms.cone(inits.chain(others.iter().copied())));
    inputs.retain(|&it| {
        terms.is_variable(it) && !states.contains(it) && kept.binary_search(&it).is_err()
    });
    inputs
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
    let Some(relation) = system.states[position].next else { return Ok(()) };
    // These count at a step that has no valid successor too.
    let inputs = free_inputs(system, relation, &[&system.constraints[..], &[system.bad]].concat());
    let copied = next_values(system, &inputs);
    if copied.is_empty() {
        return Ok(());
    }
    let (mut terms, budget) = (system.terms.clone(), &context.budget);
    let solution = if copied.iter().all(|&input| terms.sort(input) == Sort::BOOL) {
        Some(match first_step_flag(system) {
            Some(flag) => bits::solve_by_cases(&mut terms, relation, flag, &inputs, budget)?,
            None => bits::solve(&mut terms, relation, &inputs, budget)?,
        })
    } else {
        solve_on_words(system, &mut terms, relation, &inputs, budget)?
    };
    let Some(solution) = solution.filter(|it| !it.definitions.is_empty()) else { return Ok(()) };
    let mut functional = System { terms, ..system.clone() };
    functional.states[position].next = Some(Term::TRUE);
    // A bad state needs no successor.
    let [allowed, meaning] =
        [solution.holds, relation].map(|it| functional.terms.or(it, system.bad));
    let is_dropped = functional.terms.implies(meaning, trap);
    functional.constraints.push(allowed);
    if adopt(system, functional, solution.definitions, is_dropped, reconstruction) {
        zero_dead_states(system, reconstruction, budget)?;
        system.trim();
    }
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

fn first_step_flag(system: &System) -> Option<Term> {
    Some(flags(system)).filter(|all| all.len() == 1).map(|all| all[0].0)
}

/// The flags whose next value is a constant. Such a one tells the first step from all others.
fn flags(system: &System) -> Vec<(Term, Term)> {
    let values = system.states.iter().filter_map(|state| Some((state.var, state.next?)));
    values.filter(|it| matches!(it.1, Term::TRUE | Term::FALSE)).collect()
}
