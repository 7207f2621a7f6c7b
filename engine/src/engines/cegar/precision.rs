//! What an abstraction leaves out, and how it is put back.
//!
//! An array comes back a cell at a time. A cell can be tracked if its index never changes. For any
//! other read, a *prophecy* guesses the index at the start, and the property counts only if the
//! guess was right (Mann, Irfan, Griggio, Padon and Barrett).

use std::collections::BTreeSet;

use btor2::Term;

use crate::certify::MAX_CERTIFIED_INDEX_WIDTH;
use crate::engines::ic3::Style;
use crate::preprocess::is_hard_operator;
use crate::system::{Invariant, State, System};

/// An array that needs more tracked cells, or more guesses, is put back whole.
const MAX_INDICES: usize = 16;
const MAX_PROPHECIES: usize = 3;

/// What is cut at the start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Arrays,
    /// The other states, and the hard operators.
    Data,
    Everything,
}

/// What decides the abstractions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// The fast IC3, as long as no large array is left.
    Bits(Style),
    Words,
    /// IC3 on words, which abstracts registers and operators by itself.
    Data,
    /// Exact reachability, to which a counter of a few bits is no obstacle, however deep.
    Diagrams,
}

pub struct Precision {
    pub level: Level,
    /// The real system, with the states that prophecies need.
    pub system: System,
    /// The states and operators that are free in the abstraction.
    pub cut: BTreeSet<Term>,
    /// Indices that never change. Every cut array that they fit has these cells tracked.
    pub indices: Vec<Term>,
    prophecies: Vec<Prophecy>,
    wants_certificate: bool,
}

/// A guess of the value that `index` has so many steps before the bad state.
struct Prophecy {
    index: Term,
    delay: usize,
    guess: Term,
    /// The states that remember the index, and the value that they have come to.
    history: Vec<State>,
    remembered: Term,
}

impl Precision {
    pub fn new(system: System, scope: Scope, level: Level, wants_certificate: bool) -> Self {
        let terms = &system.terms;
        let states = system.states.iter().map(|state| state.var);
        let operators = system.cone().into_iter().filter(|&term| is_hard_operator(terms, term));
        let is_cut = |&part: &Term| match scope {
            Scope::Arrays => terms.sort(part).is_array(),
            Scope::Data => !terms.sort(part).is_array(),
            Scope::Everything => true,
        };
        let cut = states.chain(operators).filter(is_cut).collect();
        Self { level, system, cut, indices: Vec::new(), prophecies: Vec::new(), wants_certificate }
    }

    /// Makes an invariant of this system one of the real system. As it holds of any guesses, it holds
    /// of the right ones.
    pub fn quantify(&self, invariant: &mut Invariant) {
        let Invariant { helpers, universals, .. } = invariant;
        for prophecy in &self.prophecies {
            helpers.extend(prophecy.history.iter().copied().chain([State::frozen(prophecy.guess)]));
            universals.variables.push(prophecy.guess);
        }
        let right_guesses = Vec::from_iter(self.prophecies.iter().map(|it| it.remembered));
        universals.instances.extend(Some(right_guesses).filter(|it| !it.is_empty()));
    }

    /// Whether `read` is exact already, this many steps before the bad state.
    pub fn is_tracked(&self, read: Term, delay: usize) -> bool {
        let index = self.system.terms[read].args[1];
        self.indices.contains(&index)
            || self.prophecies.iter().any(|it| (it.index, it.delay) == (index, delay))
    }

    /// Makes `read` exact, this many steps before the bad state.
    pub fn track(&mut self, read: Term, delay: usize) {
        let terms = &self.system.terms;
        let [array, index, _] = terms[read].args;
        let alike = self.indices.iter().filter(|&&other| terms.sort(other) == terms.sort(index));
        let has_room = alike.count() < MAX_INDICES.min(1 << (terms.width(index) - 1).min(16));
        let may_guess = self.prophecies.len() < MAX_PROPHECIES
            && (!self.wants_certificate || terms.width(index) > MAX_CERTIFIED_INDEX_WIDTH);
        let parts = terms.cone([index]);
        if has_room && self.are_frozen(&parts) {
            self.cut.retain(|term| parts.binary_search(term).is_err());
            self.indices.push(index);
        } else if has_room && may_guess {
            self.prophesy(index, delay);
        } else {
            self.cut.remove(&array);
        }
    }

    /// Only plain `init`s qualify, since one that reads the tracked cell would be cyclic.
    fn are_frozen(&self, parts: &[Term]) -> bool {
        let (terms, states) = (&self.system.terms, self.system.states_by_var());
        let is_frozen = |state: &State| {
            state.next == Some(state.var)
                && !terms.sort(state.var).is_array()
                && state.init.is_none_or(|init| terms.as_constant(init).is_some())
        };
        let mut variables = parts.iter().filter(|&&term| terms.is_variable(term));
        variables.all(|&variable| states.get(variable).is_some_and(is_frozen))
    }

    fn prophesy(&mut self, index: Term, delay: usize) {
        let System { terms, states, bad, .. } = &mut self.system;
        let (sort, mut history) = (terms.sort(index), Vec::new());
        let remembered = (0..delay).fold(index, |earlier, _| {
            let var = terms.variable(sort);
            history.push(State { var, init: None, next: Some(earlier) });
            var
        });
        let guess = terms.variable(sort);
        states.extend(history.iter().copied().chain([State::frozen(guess)]));
        let is_right = terms.equal(guess, remembered);
        *bad = terms.and(*bad, is_right);
        self.indices.push(guess);
        self.prophecies.push(Prophecy { index, delay, guess, history, remembered });
    }
}
