//! Replaces a wide input that is only compared with constants by a choice among a few values.
//!
//! The constants cut its range into intervals, in each of which all values act alike. Random inputs
//! then meet each comparison, and diagrams need a few bits for the word.

use std::collections::BTreeMap;

use btor2::{Sort, Term, TermMap, Terms};
use runtime::{Budget, Work};

use super::reconstruction::Reconstruction;
use crate::system::{System, Thresholds};

/// A narrower input has little to lose.
const MIN_WIDTH: u32 = 16;
const MAX_TESTS: usize = 31;
const TERM_TICKS: usize = 5;

pub fn narrow_inputs(
    system: &mut System,
    reconstruction: &mut Reconstruction,
    budget: &Budget,
) -> Work<()> {
    let (cone, states) = (system.cone(), system.states_by_var());
    let is_wide = |&term: &Term| matches!(system.terms.sort(term), Sort::Bits(MIN_WIDTH..=64));
    let is_input = |&term: &Term| system.terms.is_variable(term) && !states.contains(term);
    let inputs = Vec::from_iter(cone.iter().copied().filter(is_wide).filter(is_input));
    if inputs.is_empty() {
        return Ok(());
    }
    budget.spend(TERM_TICKS * cone.len())?;
    let thresholds = Thresholds::of(system, &cone, MIN_WIDTH);
    let mut images = TermMap::default();
    for input in inputs {
        let is_few = |it: &&Thresholds| !it.has_other_use && it.count() <= MAX_TESTS;
        let Some(tests) = thresholds.get(&input).filter(is_few) else { continue };
        images.insert(input, narrow(&mut system.terms, input, tests, reconstruction));
    }
    system.substitute(images);
    Ok(())
}

/// The word that takes the place of `input`.
fn narrow(
    terms: &mut Terms,
    input: Term,
    tests: &Thresholds,
    reconstruction: &mut Reconstruction,
) -> Term {
    let width = terms.width(input);
    // Intervals that pass the same tests share their first value.
    let (mut values, mut codes, mut intervals) = (Vec::new(), BTreeMap::new(), Vec::new());
    for start in tests.starts(width) {
        let passed = tests.passed_by(start);
        let start = terms.number(width, start);
        let code = *codes.entry(passed).or_insert(values.len());
        values.extend((code == values.len()).then_some(start));
        intervals.push((start, code as u64));
    }
    let bits = values.len().next_power_of_two().ilog2().max(1);
    let (selector, mut meaning) = (terms.variable(Sort::Bits(bits)), terms.number(bits, 0));
    for (start, code) in intervals {
        let (is_below, code) = (terms.less(input, start), terms.number(bits, code));
        meaning = terms.ite(is_below, meaning, code);
    }
    let mut level = Vec::from_iter(values.into_iter().cycle().take(1 << bits));
    for position in 0..bits {
        let bit = terms.bit(selector, position);
        level = level.chunks(2).map(|pair| terms.ite(bit, pair[1], pair[0])).collect();
    }
    reconstruction.restrict(input, level[0], selector, meaning);
    level[0]
}
