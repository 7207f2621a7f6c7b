//! Turns claims into conditions of the model.
//!
//! A SAT solver takes seconds to see that `3 * i + 3` is `3 * (i + 1)`. So each equation that can
//! be is solved for a variable, and the rewriter cancels the sums before any solver sees them.

use std::collections::BTreeSet;

use crate::words::{Substitution, Word, Words};

/// How many branches in the body of a loop an equation is split over.
const MAX_SPLITS: u32 = 6;

/// Something that holds at one location.
#[derive(Clone)]
pub struct Claim {
    pub holds: Word,
    /// Absent if it is not worth showing.
    pub text: Option<String>,
    /// Each variable that the claim fixes, with its value.
    pub solutions: Vec<(Word, Word)>,
}

impl Claim {
    pub fn new(holds: Word, text: Option<String>) -> Self {
        Self { holds, text, solutions: Vec::new() }
    }
}

/// The counters with their values, the name of that place, and what holds there.
pub type Case = (Vec<(Word, Word)>, String, Vec<Claim>);

pub struct Invariant {
    pub holds: Word,
    /// Where it holds: whether it will not at the next step.
    pub breaks: Word,
    /// One line for each place.
    pub text: Vec<String>,
    /// For each place, whether the model is there, and what is then known of its variables.
    places: Vec<(Word, Substitution)>,
}

impl Invariant {
    /// `next` gives the next value of each state.
    pub fn new(words: &Words, cases: Vec<Case>, next: &Substitution) -> Self {
        let mut invariant =
            Self { holds: Word::FALSE, breaks: Word::FALSE, text: Vec::new(), places: Vec::new() };
        for (place, name, claims) in &cases {
            let is_here =
                words.all(place.iter().map(|&(counter, value)| words.equal(counter, value)));
            let solved = solve(words, claims);
            let definitions =
                words.all(solved.iter().map(|&(variable, value)| words.equal(variable, value)));
            let mut known: Substitution = place.iter().copied().chain(solved).collect();
            let rest =
                words.all(claims.iter().map(|claim| words.substitute(claim.holds, &mut known)));
            invariant.holds = words.or(invariant.holds, words.all([is_here, definitions, rest]));

            let mut states: Vec<_> = next.iter().collect();
            states.sort();
            let mut after = states
                .into_iter()
                .map(|(&state, &value)| (state, words.substitute(value, &mut known)))
                .collect::<Substitution>();
            let holds_next =
                words.any(cases.iter().map(|case| holds_after(words, case, &mut after)));
            invariant.breaks = words.or(invariant.breaks, words.unless(is_here, holds_next));

            invariant.places.push((is_here, known));
            let mut shown = BTreeSet::new();
            let texts = claims.iter().filter_map(|claim| claim.text.as_deref());
            let said: Vec<&str> = texts.filter(|&text| shown.insert(text)).collect();
            invariant
                .text
                .extend((!said.is_empty()).then(|| format!("{name}: {}", said.join(" && "))));
        }
        invariant
    }

    /// A condition that equals `condition` wherever the invariant holds.
    pub fn simplify(&mut self, words: &Words, condition: Word) -> Word {
        words.any(
            self.places
                .iter_mut()
                .map(|(is_here, known)| words.and(*is_here, words.substitute(condition, known))),
        )
    }
}

fn holds_after(words: &Words, (place, _, claims): &Case, after: &mut Substitution) -> Word {
    let is_there =
        words.all(place.iter().map(|&(counter, value)| words.equal(after[&counter], value)));
    if is_there == Word::FALSE {
        return is_there;
    }
    let kept = claims
        .iter()
        .map(|claim| words.split_equation(words.substitute(claim.holds, after), MAX_SPLITS));
    words.and(is_there, words.all(kept))
}

/// Variables with values that the claims imply. No value depends on one of the variables.
pub fn solve(words: &Words, claims: &[Claim]) -> Vec<(Word, Word)> {
    let mut solved: Vec<(Word, Word)> = Vec::new();
    for claim in claims {
        let mut known: Substitution = solved.iter().copied().collect();
        let fresh = claim
            .solutions
            .iter()
            .filter(|(variable, _)| solved.iter().all(|(other, _)| other != variable));
        let mut candidates =
            fresh.map(|&(variable, value)| (variable, words.substitute(value, &mut known)));
        let is_free_of =
            |&(variable, value): &(Word, Word)| !words.cone(&[value]).contains(&variable);
        let Some(solution) = candidates.find(is_free_of) else { continue };
        let mut latest = Substitution::from_iter([solution]);
        solved.iter_mut().for_each(|(_, value)| *value = words.substitute(*value, &mut latest));
        solved.push(solution);
    }
    solved
}
