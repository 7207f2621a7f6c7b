//! Houdini (Flanagan and Leino, "Houdini, an annotation assistant for ESC/Java").
//!
//! While `Inv(s) & T(s, s') & !Inv(s')` has a solution, the conjecture is weakened to admit `s'`.
//! Every inductive invariant of the same form admits `s'` too, so what is left is the strongest.
//! Weakening need not just drop candidates: it may put weaker ones in their place (Reps, Sagiv and
//! Yorsh, "Symbolic implementation of the best transformer").

use runtime::Work;

use super::prover::{Assignment, Prover, Violation};

/// Candidates at some locations, which hold in the initial states.
pub trait Conjecture {
    /// What is known of the transitions from some locations.
    type Step;

    /// The step with this index, if there are so many. With it come the conditions under which it
    /// leads from a state that the candidates admit to one that they do not.
    fn consecution(&self, index: usize) -> Option<(Self::Step, Vec<Violation>)>;

    /// Admits the state that `step` leads to from a counterexample to induction. False gives up.
    fn weaken(&mut self, step: &Self::Step, counterexample: Assignment) -> bool;
}

/// How the weakening ends.
pub enum Fixpoint<Step> {
    /// All steps, each of which keeps the candidates.
    Inductive(Vec<Step>),
    /// The step at which the conjecture gave up.
    Stuck(Step),
}

/// Weakens `conjecture` until it is inductive. After each change it starts again from the first step.
pub fn houdini<C: Conjecture>(conjecture: &mut C, prover: &mut Prover) -> Work<Fixpoint<C::Step>> {
    let mut inductive = Vec::new();
    while let Some((step, violations)) = conjecture.consecution(inductive.len()) {
        let mut answers = violations.iter().map(|it| prover.violation(it));
        let Some(counterexample) = answers.find_map(Result::transpose).transpose()? else {
            inductive.push(step);
            continue;
        };
        if !conjecture.weaken(&step, counterexample) {
            return Ok(Fixpoint::Stuck(step));
        }
        inductive.clear();
    }
    Ok(Fixpoint::Inductive(inductive))
}
