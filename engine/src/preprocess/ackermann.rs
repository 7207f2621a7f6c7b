//! Replaces an array input that is only read by one input for each read (Ackermann).
//!
//! A read takes the value of the first earlier one with the same index, and else its own input.
//! Traces do not find their way back through this pass, so it is for abstractions only.

use btor2::{Op, Term};
use runtime::{Budget, Work};
use rustc_hash::FxHashMap;

use super::reconstruction::Reconstruction;
use crate::system::System;

/// The size grows with the square of the reads at indices that are not constant.
const MAX_READS: usize = 200;

pub fn ackermann(
    system: &mut System,
    reconstruction: &mut Reconstruction,
    budget: &Budget,
) -> Work<()> {
    let mut reads: FxHashMap<Term, Vec<(Term, Term)>> =
        only_read(system).into_iter().map(|array| (array, Vec::new())).collect();
    system.rewrite(budget, |terms, _, term| {
        let node = terms[term];
        let [array, index, _] = node.args;
        let Some(earlier) = reads.get_mut(&array).filter(|_| node.op == Op::Read) else {
            return term;
        };
        let input = terms.variable(node.sort);
        reconstruction.define(input, term);
        earlier.push((index, input));
        earlier.iter().rev().fold(input, |later, &(other, value)| {
            let is_same = terms.equal(index, other);
            terms.ite(is_same, value, later)
        })
    })
}

/// The array inputs of which nothing is used but a few bit-vector cells.
fn only_read(system: &System) -> Vec<Term> {
    let (terms, states) = (&system.terms, system.states_by_var());
    let mut costs = FxHashMap::<Term, usize>::default();
    let mut charge = |term: Term, cost: usize| {
        if terms.is_variable(term) && terms.sort(term).is_array() && !states.contains(term) {
            let total = costs.entry(term).or_default();
            *total = total.saturating_add(cost);
        }
    };
    for node in system.cone().into_iter().map(|term| terms[term]) {
        if node.op == Op::Read && !node.sort.is_array() {
            charge(node.args[0], usize::from(terms.as_constant(node.args[1]).is_none()));
        } else {
            node.operands().iter().for_each(|&operand| charge(operand, usize::MAX));
        }
    }
    // Tied to other reads, one in an `init` could depend on its own state.
    let initial = terms.cone(system.states.iter().filter_map(|state| state.init));
    for term in system.states.iter().filter_map(|state| state.next).chain(initial) {
        charge(term, usize::MAX);
    }
    costs.into_iter().filter(|&(_, cost)| cost <= MAX_READS).map(|(array, _)| array).collect()
}
