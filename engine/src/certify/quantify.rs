//! Eliminates existential quantifiers over a few bits, by Shannon expansion.

use btor2::{Term, TermMap, Terms};
use runtime::{Budget, Stop, Work};
use rustc_hash::FxHashSet;

/// Each bit may double the size of a formula.
const MAX_JOINT_BITS: usize = 10;

/// Conjuncts without `bits` that hold exactly if some value of `bits` satisfies all `conjuncts`.
pub fn exists(
    terms: &mut Terms,
    bits: &FxHashSet<Term>,
    conjuncts: Vec<Term>,
    budget: &Budget,
) -> Work<Vec<Term>> {
    // The quantifier distributes over groups that have no bit in common.
    let mut groups: Vec<(Term, Vec<Term>)> = Vec::new();
    for mut formula in conjuncts {
        budget.spend(terms.count())?;
        let mut support = terms.cone([formula]);
        support.retain(|term| bits.contains(term));
        let overlaps = |(_, theirs): &mut (_, Vec<_>)| theirs.iter().any(|it| support.contains(it));
        for (other, theirs) in Vec::from_iter(groups.extract_if(.., overlaps)) {
            formula = terms.and(formula, other);
            support.extend(theirs);
        }
        support.sort();
        support.dedup();
        if support.len() > MAX_JOINT_BITS {
            return Err(Stop::Declined(format!(
                "the mapped gates depend on more than {MAX_JOINT_BITS} free bits together"
            )));
        }
        groups.push((formula, support));
    }

    let mut expanded = Vec::new();
    for (mut formula, support) in groups {
        for bit in support {
            budget.spend(terms.count())?;
            let cofactors = [Term::FALSE, Term::TRUE]
                .map(|value| terms.substitute(formula, &mut TermMap::from_iter([(bit, value)])));
            formula = terms.any(cofactors);
        }
        expanded.push(formula);
    }
    Ok(expanded)
}
