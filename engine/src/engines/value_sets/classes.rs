//! The classes of each variable's values: the intervals between the constants it is compared with.

use btor2::{Interval, Sort, Term, Terms, mask};

use crate::system::{System, Thresholds};

/// Each value of a narrower word is a class of its own.
const MIN_CUT_WIDTH: u32 = 5;

pub struct Variable {
    pub term: Term,
    /// Fewer than 256, in ascending order. They cover all values.
    pub classes: Vec<Class>,
}

#[derive(Clone, Copy)]
pub struct Class {
    pub bounds: Interval,
    /// What takes the variable's place while it is in the class: its one value, or a new variable.
    pub stand_in: Term,
}

/// The states in their order, and then the inputs.
pub fn variables(system: &mut System) -> Vec<Variable> {
    let (cone, states) = (system.cone(), system.states_by_var());
    let thresholds = Thresholds::of(system, &cone, MIN_CUT_WIDTH);
    let terms = &mut system.terms;
    let is_input = |&term: &Term| terms.is_variable(term) && !states.contains(term);
    let mut all = Vec::from_iter(system.states.iter().map(|state| state.var));
    all.extend(cone.into_iter().filter(is_input));
    // Single bits often choose among branches, most of which a wider input rules out.
    all[system.states.len()..].sort_by_key(|&input| std::cmp::Reverse(terms.width(input)));
    let cut = |term| {
        let width = terms.width(term);
        let starts = match width {
            ..MIN_CUT_WIDTH => Vec::from_iter(0..=mask(width)),
            _ => Vec::from_iter(thresholds.get(&term).cloned().unwrap_or_default().starts(width)),
        };
        let lasts = starts[1..].iter().map(|start| start - 1).chain([mask(width)]);
        let bounds =
            starts.iter().zip(lasts).map(|(&low, high)| Interval::between(width, low, high));
        Variable { term, classes: bounds.map(|bounds| Class::new(terms, bounds)).collect() }
    };
    all.into_iter().map(cut).collect()
}

impl Class {
    fn new(terms: &mut Terms, bounds: Interval) -> Self {
        let stand_in = match bounds.single() {
            Some(value) => terms.number(bounds.width, value),
            None => terms.variable(Sort::Bits(bounds.width)),
        };
        Self { bounds, stand_in }
    }
}

/// The condition that `word` lies in `interval`.
pub fn is_within(terms: &mut Terms, word: Term, interval: Interval) -> Term {
    let (low, high) = interval.unsigned();
    let [low, high] = [low, high].map(|end| terms.number(interval.width, end));
    let escapes = [terms.less(word, low), terms.less(high, word)];
    let is_outside = terms.any(escapes);
    terms.not(is_outside)
}
