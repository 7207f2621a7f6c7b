//! Word-level sweeping: merges the terms that the word-level rewriter finds equal, and fixes the
//! bits that it knows.
//!
//! The rewriter's own results are not kept, as they may undo sharing. They only name the classes of
//! equal terms, and the first member stands for its class. So the pass never adds a gate.

use btor2::{Op, Sort, Term, TermMap, Terms};
use runtime::{Budget, Work, tunable};

use crate::system::System;

tunable! {
    /// A system with more terms is not swept. Each may take a kilobyte for its linear form.
    MAX_TERMS: "word-sweeping.terms" = 200_000, 0..=u64::MAX;
}
/// It gives up once the rewriter has made so many times more, as reads of long chains may.
const MAX_GROWTH: usize = 4;
/// The cost of a term at the word level.
const TERM_TICKS: usize = 50;

pub fn sweep_words(system: &mut System, budget: &Budget) -> Work<()> {
    let cone = system.cone();
    if cone.len() > MAX_TERMS.count() || cone.iter().all(|&it| system.terms.sort(it) == Sort::BOOL)
    {
        return Ok(());
    }
    system.pass("word-level sweeping", budget, |system| sweep(system, cone, budget))
}

fn sweep(system: &mut System, cone: Vec<Term>, budget: &Budget) -> Work<()> {
    // An equal term may have more variables, and so make an `init` depend on its own state.
    let initial = system.terms.cone(system.states.iter().filter_map(|state| state.init));
    let (mut rewritten, mut classes) = (Terms::word_level(), TermMap::default());
    for term in cone {
        let count = rewritten.count();
        rewritten.import(&system.terms, term, &mut classes);
        budget.spend(TERM_TICKS * (1 + rewritten.count() - count))?;
        if rewritten.count() / MAX_GROWTH > MAX_TERMS.count() {
            return Ok(());
        }
    }
    let mut first_members = TermMap::<Term>::default();
    system.rewrite(budget, |terms, original, rebuilt| {
        let Some(&class) = classes.get(original) else { return rebuilt };
        if let Some(value) = rewritten.as_constant(class) {
            return terms.constant(value.clone());
        } else if !first_members.contains(class) {
            let bits = rewritten.known_bits(class).significant_bits();
            first_members.insert(class, narrowed(terms, rebuilt, bits));
        }
        if initial.binary_search(&original).is_ok() { rebuilt } else { first_members[class] }
    })
}

/// Arithmetic with zeros above its low `bits`. Ranges know of them where gates would not find out.
fn narrowed(terms: &mut Terms, term: Term, bits: u32) -> Term {
    use Op::*;
    match (terms[term].op, terms.machine_width(term)) {
        (Add | Sub | Mul | Udiv | Urem | Sll | Srl, Some(width)) => {
            let low = terms.resize(term, bits);
            terms.resize(low, width)
        }
        _ => term,
    }
}
