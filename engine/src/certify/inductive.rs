//! Checks with fresh solvers that conditions form an inductive invariant.
//!
//! With C for the constraints: base is I ∧ C ⇒ Inv, property is Inv ∧ C ⇒ ¬bad, and step is
//! Inv ∧ C ∧ T ∧ C′ ⇒ Inv′.

use btor2::Term;
use runtime::{Stop, Work};

use crate::context::Context;
use crate::solver::Workload;
use crate::system::{Finding, Invariant, Start, State, System, Universals, Unrolling};

/// What a check is told besides the invariant.
#[derive(Default)]
pub struct Hints {
    /// The states of the system that the invariant quantifies over.
    pub universals: Universals,
    /// Cubes of states whose steps are easier to check one at a time.
    pub cases: Vec<Vec<Term>>,
}

/// The proof that `conjuncts` give, once they have passed every check.
pub fn confirm(system: System, conjuncts: Vec<Term>, context: &Context) -> Work<Finding> {
    confirm_with(system, conjuncts, Hints::default(), context)
}

/// As [`confirm`]. The universals become the helpers of the invariant.
pub fn confirm_with(
    system: System,
    conjuncts: Vec<Term>,
    hints: Hints,
    context: &Context,
) -> Work<Finding> {
    context.prioritise();
    if let Some(check) = failed_with(&system, &conjuncts, &hints, context)? {
        return Err(Stop::Internal(format!("an invariant failed its {check} check")));
    }
    let Hints { universals, .. } = hints;
    let helpers = universals.variables.iter().copied().map(State::frozen).collect();
    let invariant = Invariant { helpers, universals, ..Invariant::new(system.terms, conjuncts) };
    Ok(Finding::Safe(Ok(Box::new(invariant))))
}

/// The first of the checks `base`, `property` and `step` that fails.
pub fn failed_check(
    system: &System,
    conjuncts: &[Term],
    context: &Context,
) -> Work<Option<&'static str>> {
    failed_with(system, conjuncts, &Hints::default(), context)
}

pub(super) fn failed_with(
    system: &System,
    conjuncts: &[Term],
    hints: &Hints,
    context: &Context,
) -> Work<Option<&'static str>> {
    let mut base = Unrolling::new(system.clone(), Start::Reset, Workload::ManyEasy, context);
    base.constrain(0)?;
    if can_violate(&mut base, conjuncts, 0)? {
        return Ok(Some("base"));
    }

    let is_many = conjuncts.len() + hints.cases.len() > 1;
    let workload = if is_many { Workload::ManyEasy } else { Workload::FewHard };
    let mut step = Unrolling::new(system.clone(), Start::Anywhere, workload, context);
    step.constrain(0)?;
    let premises = hints.universals.instantiate(step.terms(), conjuncts);
    for fact in step.all_at(&premises, 0)? {
        step.assert(fact)?;
    }
    let bad = step.bad(0)?;
    if !hints.cases.is_empty() {
        let later = step.all_at(conjuncts, 1)?;
        let holds = step.terms().all(later);
        let fails = step.terms().implies(holds, bad);
        dispose_of(&mut step, &hints.cases, fails)?;
    }
    if step.check(&[bad])? {
        return Ok(Some("property"));
    }
    step.constrain(1)?;
    Ok(can_violate(&mut step, conjuncts, 1)?.then_some("step"))
}

/// Takes the cases in which nothing `fails` out of the later checks.
fn dispose_of(step: &mut Unrolling, cases: &[Vec<Term>], fails: Term) -> Work<()> {
    for case in cases {
        let literals = step.all_at(case, 0)?;
        if !step.check(&[&literals[..], &[fails]].concat())? {
            let is_case = step.terms().all(literals);
            step.refute(is_case)?;
        }
    }
    Ok(())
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
