//! Carries many conditions through passes that know only one.
//!
//! Each condition gets an input of its own, a *selector*, and the system is bad when a selected
//! condition holds. Setting one selector and clearing the others gives that condition back.

use std::collections::BTreeSet;

use btor2::{Sort, Term, TermMap, Terms};
use runtime::{Budget, Work};
use rustc_hash::FxHashMap;

use crate::system::{Netlist, System};

const TERM_TICKS: usize = 20;

pub struct Selectors(Vec<Term>);

impl Selectors {
    /// Makes `system` about the `conditions`, simplified and cut to their cone.
    pub fn new(system: &mut System, conditions: &[Term]) -> Self {
        let terms = &mut system.terms;
        let selectors: Vec<Term> = conditions.iter().map(|_| terms.variable(Sort::BOOL)).collect();
        let selected: Vec<Term> = selectors
            .iter()
            .zip(conditions)
            .map(|(&selector, &it)| terms.and(selector, it))
            .collect();
        system.bad = balanced_any(terms, &selected);
        system.simplify();
        Self(selectors)
    }

    /// What has become of each condition in `system`.
    pub fn conditions(&self, system: &mut System, budget: &Budget) -> Work<Vec<Term>> {
        let terms = &mut system.terms;
        // The image of each term while no selector is set, and the users of those above a selector.
        let mut cleared: TermMap<Term> = self.0.iter().map(|&it| (it, Term::FALSE)).collect();
        let mut users: FxHashMap<Term, Vec<Term>> = self.0.iter().map(|&it| (it, vec![])).collect();
        for term in terms.cone([system.bad]) {
            let mut is_above = false;
            for operand in terms[term].operands() {
                if let Some(users) = users.get_mut(operand) {
                    users.push(term);
                    is_above = true;
                }
            }
            if is_above {
                users.insert(term, Vec::new());
                cleared.insert(term, terms.rebuild(term, |operand| cleared[operand]));
            } else if !cleared.contains(term) {
                cleared.insert(term, term);
            }
        }
        // Setting a selector changes only the terms above it, which are visited operands first.
        let condition = |&selector: &Term| {
            let mut changed = FxHashMap::from_iter([(selector, Term::TRUE)]);
            let mut pending = BTreeSet::from_iter(&users[&selector]);
            while let Some(&term) = pending.pop_first() {
                budget.spend(TERM_TICKS)?;
                let image = terms.rebuild(term, |it| *changed.get(&it).unwrap_or(&cleared[it]));
                changed.insert(term, image);
                pending.extend(&users[&term]);
            }
            Ok(*changed.get(&system.bad).unwrap_or(&cleared[system.bad]))
        };
        self.0.iter().map(condition).collect()
    }

    /// The part of `netlist` that is about the conditions at these ascending `positions`.
    pub fn select(&self, netlist: &Netlist, positions: &[usize]) -> Netlist {
        let mut values = vec![None; netlist.circuit.size()];
        for input in &netlist.inputs {
            let selector = self.0.binary_search(&input.name).ok();
            values[input.var.index()] =
                selector.map(|found| positions.binary_search(&found).is_ok().into());
        }
        netlist.merged(|var| values[var.index()])
    }
}

/// The disjunction as a tree, so that few terms are above each selector.
fn balanced_any(terms: &mut Terms, conditions: &[Term]) -> Term {
    if conditions.len() < 2 {
        return terms.any(conditions.iter().copied());
    }
    let (left, right) = conditions.split_at(conditions.len() / 2);
    let (left, right) = (balanced_any(terms, left), balanced_any(terms, right));
    terms.or(left, right)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The ticks that it takes to get so many conditions back.
    fn ticks_for(count: usize) -> u64 {
        let (mut system, budget) = (System::whole(&Default::default(), None), Budget::unlimited());
        let inputs: Vec<Term> = (0..count).map(|_| system.terms.variable(Sort::BOOL)).collect();
        let selectors = Selectors::new(&mut system, &inputs);
        assert_eq!(selectors.conditions(&mut system, &budget).unwrap(), inputs);
        budget.spent()
    }

    #[test]
    fn the_work_is_not_quadratic_in_the_conditions() {
        assert!(ticks_for(2000) < 20 * ticks_for(200));
    }
}
