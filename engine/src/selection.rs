//! Carries many conditions through passes that know only one.
//!
//! Each condition gets an input of its own, a *selector*, and the system is bad when a selected
//! condition holds. Setting one selector and clearing the others gives that condition back.

use btor2::{Sort, Term, TermMap};

use crate::budget::{Budget, Work};
use crate::circuit::Netlist;
use crate::system::System;

const TERM_TICKS: usize = 3;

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
        system.bad = terms.any(selected);
        system.trim();
        system.substitute(TermMap::default());
        system.trim();
        Self(selectors)
    }

    /// What has become of each condition in `system`.
    pub fn conditions(&self, system: &mut System, budget: &Budget) -> Work<Vec<Term>> {
        let terms = &mut system.terms;
        let mut images: TermMap<Term> = self.0.iter().map(|&it| (it, Term::FALSE)).collect();
        let mut above_selectors = Vec::new();
        for term in terms.cone([system.bad]) {
            if images.contains(term) {
                continue;
            }
            let is_above = terms[term].operands().iter().any(|&operand| images[operand] != operand);
            above_selectors.extend(is_above.then_some(term));
            // Until a selector is set, any image but the term itself marks it as above one.
            images.insert(term, if is_above { Term::FALSE } else { term });
        }
        let mut condition = |&selector: &Term| {
            images.insert(selector, Term::TRUE);
            for &term in &above_selectors {
                let image = terms.rebuild(term, |operand| images[operand]);
                images.insert(term, image);
            }
            let condition = images[system.bad];
            images.insert(selector, Term::FALSE);
            budget.spend(TERM_TICKS * above_selectors.len()).map(|()| condition)
        };
        self.0.iter().map(&mut condition).collect()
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
