//! Proofs of liveness: their check, and their form as a witness circuit (Froleyks, Yu, Bogaerts,
//! Biere and Heljanko, "Liveness Proofs for Hardware Model Checking").

use btor2::{Justice, Model, Signal, Term, TermMap, Terms};
use runtime::{Stop, Work};

use super::inductive::failed_check;
use super::mapping::intervention_symbol;
use super::witness_circuit::witness_circuit;
use crate::context::Context;
use crate::solver::Workload;
use crate::system::{Invariant, Ranking, Recurrence, Start, State, System, Unrolling};

/// The proof that `conjuncts` and `rank` give, once they have passed every check.
pub fn confirm_ranking(
    mut system: System,
    helpers: Vec<State>,
    conjuncts: Vec<Term>,
    rank: Vec<Term>,
    context: &Context,
) -> Work<Recurrence> {
    context.prioritise();
    system.states.extend(&helpers);
    let without_property = System { bad: Term::FALSE, ..system.clone() };
    let failed = match failed_check(&without_property, &conjuncts, context)? {
        None => (!descends(&system, &conjuncts, &rank, context)?).then_some("rank"),
        failed => failed,
    };
    if let Some(check) = failed {
        return Err(Stop::Internal(format!("a proof of liveness failed its {check} check")));
    }
    let invariant = Invariant { helpers, ..Invariant::new(system.terms, conjuncts) };
    Ok(Recurrence::Ranked(Box::new(Ranking { invariant, rank })))
}

/// Whether no bit rises while those above it stay, and no step is fair while all stay.
fn descends(system: &System, invariant: &[Term], rank: &[Term], context: &Context) -> Work<bool> {
    let mut step = Unrolling::new(system.clone(), Start::Anywhere, Workload::ManyEasy, context);
    for time in [0, 1] {
        step.constrain(time)?;
        step.all_at(invariant, time)?.into_iter().try_for_each(|fact| step.assert(fact))?;
    }
    for &bit in rank {
        let (before, after) = (step.at(bit, 0)?, step.at(bit, 1)?);
        let (was_clear, stays) = (step.terms().not(before), step.terms().equal(before, after));
        if step.check(&[was_clear, after])? {
            return Ok(false);
        }
        step.assert(stays)?;
    }
    let fair = step.bad(0)?;
    Ok(!step.check(&[fair])?)
}

/// The witness circuit for one `justice` line. A fair step of the ranking is one at which each
/// condition holds or is marked in `have_held`; the marks are then cleared.
///
/// Condition i becomes: the rank is above that of the other state, or i is marked.
pub fn ranked_circuit(
    model: &Model,
    justice: usize,
    ranking: Ranking,
    have_held: &[Term],
) -> Model {
    let Ranking { mut invariant, mut rank } = ranking;
    let Invariant { terms, conjuncts, .. } = &mut invariant;
    let are_all_marked = terms.all(have_held.iter().copied());
    conjuncts.push(terms.not(are_all_marked));
    rank.extend(have_held.iter().map(|&mark| terms.not(mark)));

    let mut circuit = witness_circuit(model, invariant);
    let Model { terms, inputs, states, .. } = &mut circuit;
    let (read, mut others) = (terms.cone(rank.iter().copied()), TermMap::default());
    for state in states.iter_mut().filter(|it| read.binary_search(&it.signal.term).is_ok()) {
        let other = terms.variable(terms.sort(state.signal.term));
        state.signal.name.get_or_insert_default().push_str(&intervention_symbol(inputs.len()));
        inputs.push(other.into());
        others.insert(state.signal.term, other);
    }
    let is_above = is_above(terms, &rank, &mut others);
    let mut conditions = Vec::from_iter(have_held.iter().map(|&mark| terms.or(is_above, mark)));

    let fairness = conditions.split_off(model.justice[justice].conditions.len());
    circuit.fairness = fairness.into_iter().map(Signal::from).collect();
    let unproved = |line: &Justice| Justice {
        conditions: vec![Term::TRUE; line.conditions.len()],
        name: None,
    };
    circuit.justice = model.justice.iter().map(unproved).collect();
    circuit.justice[justice].conditions = conditions;
    circuit
}

/// Whether `rank` is greater than it is with the `others` for its states.
fn is_above(terms: &mut Terms, rank: &[Term], others: &mut TermMap<Term>) -> Term {
    rank.iter().rfold(Term::FALSE, |below, &bit| {
        let other = terms.substitute(bit, others);
        let differs = terms.xor(bit, other);
        terms.ite(differs, bit, below)
    })
}
