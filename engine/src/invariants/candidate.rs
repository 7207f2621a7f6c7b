//! Candidate invariants, and the variables that they define.
//!
//! Each equation that can be is solved for a variable. With the solution put in, the rewriter
//! cancels sums that a SAT solver would take seconds over.

use btor2::word::{Substitution, Word, Words};

/// A condition that may hold at one location.
#[derive(Clone)]
pub struct Candidate {
    /// The condition.
    pub holds: Word,
    /// Absent if it is not worth showing.
    pub text: Option<String>,
    /// Each variable that it fixes, with its value.
    pub solutions: Vec<(Word, Word)>,
}

impl Candidate {
    /// One that fixes no variable.
    pub fn new(holds: Word, text: Option<String>) -> Self {
        Self { holds, text, solutions: Vec::new() }
    }

    /// `variable == value`
    pub fn equation(words: &Words, variable: Word, value: Word) -> Self {
        let text = Some(format!("{} == {}", words.describe(variable), words.describe(value)));
        Self { holds: words.equal(variable, value), text, solutions: vec![(variable, value)] }
    }

    /// Whether `all` hold in the state `after` a step. An equation is split over so many
    /// of the step's branches.
    pub fn all_hold(words: &Words, all: &[Self], after: &mut Substitution, splits: u32) -> Word {
        words.all(
            all.iter().map(|it| words.split_equation(words.substitute(it.holds, after), splits)),
        )
    }
}

/// Variables with values that the candidates imply. No value depends on one of the variables.
pub fn solve_equations(words: &Words, candidates: &[Candidate]) -> Vec<(Word, Word)> {
    let mut solved: Vec<(Word, Word)> = Vec::new();
    for Candidate { solutions, .. } in candidates {
        let mut known: Substitution = solved.iter().copied().collect();
        let solution = (solutions.iter())
            .filter(|(variable, _)| solved.iter().all(|(other, _)| other != variable))
            .map(|&(variable, value)| (variable, words.substitute(value, &mut known)))
            .find(|(variable, value)| !words.cone(&[*value]).contains(variable));
        let Some(solution) = solution else { continue };
        let mut latest = Substitution::from_iter([solution]);
        solved.iter_mut().for_each(|(_, value)| *value = words.substitute(*value, &mut latest));
        solved.push(solution);
    }
    solved
}
