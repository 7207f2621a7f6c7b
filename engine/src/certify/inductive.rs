//! Checks with fresh solvers that conditions form an inductive invariant.
//!
//! With C for the constraints: base is I ∧ C ⇒ Inv, property is Inv ∧ C ⇒ ¬bad, and step is
//! Inv ∧ C ∧ T ∧ C′ ⇒ Inv′.

use btor2::Term;
use runtime::{Stop, Work};

use crate::context::Context;
use crate::solver::Workload;
use crate::system::{Finding, Invariant, Start, System, Unrolling};

/// The proof that `conjuncts` give, once they have passed every check.
pub fn confirm(system: System, conjuncts: Vec<Term>, context: &Context) -> Work<Finding> {
    context.prioritise();
    if let Some(check) = failed_check(&system, &conjuncts, context)? {
        return Err(Stop::Internal(format!("an invariant failed its {check} check")));
    }
    let invariant = Invariant { terms: system.terms, conjuncts, helpers: Vec::new(), depth: 1 };
    Ok(Finding::Safe(Ok(Box::new(invariant))))
}

/// The first of the checks `base`, `property` and `step` that fails.
pub fn failed_check(
    system: &System,
    conjuncts: &[Term],
    context: &Context,
) -> Work<Option<&'static str>> {
    failed_check_with(system, conjuncts, &[], context)
}

/// As [`failed_check`], for conjuncts about any value of a state that is free and never changes.
/// `instances` are what they say of some other values.
pub fn failed_check_with(
    system: &System,
    conjuncts: &[Term],
    instances: &[Term],
    context: &Context,
) -> Work<Option<&'static str>> {
    let mut base = Unrolling::new(system.clone(), Start::Reset, Workload::ManyEasy, context);
    base.constrain(0)?;
    if can_violate(&mut base, conjuncts, 0)? {
        return Ok(Some("base"));
    }
    let workload = if conjuncts.len() > 1 { Workload::ManyEasy } else { Workload::FewHard };
    let mut step = Unrolling::new(system.clone(), Start::Anywhere, workload, context);
    step.constrain(0)?;
    for fact in step.all_at(&[conjuncts, instances].concat(), 0)? {
        step.assert(fact)?;
    }
    let bad = step.bad(0)?;
    if step.check(&[bad])? {
        return Ok(Some("property"));
    }
    step.constrain(1)?;
    Ok(can_violate(&mut step, conjuncts, 1)?.then_some("step"))
}

/// One conjunct at a time is far easier than their disjunction, and each helps with the next.
fn can_violate(unrolling: &mut Unrolling, conjuncts: &[Term], step: usize) -> Work<bool> {
    for &conjunct in conjuncts {
        let copy = unrolling.at(conjunct, step)?;
        let violation = unrolling.terms().not(copy);
        let assumptions = crate::system::conjuncts(unrolling.terms(), violation);
        if unrolling.check(&assumptions)? {
            return Ok(true);
        }
    }
    Ok(false)
}
