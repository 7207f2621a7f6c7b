//! Replaces a wide input that is only compared with constants by a choice among a few values.
//!
//! The constants cut its range into intervals, in each of which all values act alike. Random inputs
//! then meet each comparison, and diagrams need a few bits for the word.

use std::collections::{BTreeMap, BTreeSet};

use btor2::{Op, Sort, Term, TermMap, Terms, mask};
use runtime::{Budget, Work};
use rustc_hash::FxHashMap;

use super::reconstruction::Reconstruction;
use crate::system::System;

/// A narrower input has little to lose.
const MIN_WIDTH: u32 = 16;
const MAX_VALUES: usize = 64;
const TERM_TICKS: usize = 5;

/// That a word lies in `low..=high` once `flip` is added.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Test {
    flip: u64,
    low: u64,
    high: u64,
}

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
    let tests = tests(system, &cone);
    let mut images = TermMap::default();
    for input in inputs {
        let Some(Some(tests)) = tests.get(&input) else { continue };
        images.insert(input, narrow(&mut system.terms, input, tests, reconstruction));
    }
    system.substitute(images);
    Ok(())
}

/// For each word, the tests that are made of it. There are none if it has any other use.
fn tests(system: &System, cone: &[Term]) -> FxHashMap<Term, Option<BTreeSet<Test>>> {
    let definitions = system.states.iter().flat_map(|state| [state.init, state.next]).flatten();
    let mut uses: FxHashMap<Term, Option<BTreeSet<Test>>> =
        definitions.map(|it| (it, None)).collect();
    let terms = &system.terms;
    for &term in cone.iter().rev() {
        let (node, own) = (terms[term], uses.get(&term).cloned().flatten());
        for (position, &operand) in node.operands().iter().enumerate() {
            let Sort::Bits(width @ MIN_WIDTH..=64) = terms.sort(operand) else { continue };
            let other =
                terms.as_constant(node.args[usize::from(position == 0)]).and_then(|it| it.to_u64());
            let (sign, test) =
                (1 << (width - 1), |low, high| Some([Test { flip: 0, low, high }].into()));
            let more = match (node.op, other) {
                (Op::Ite, _) => own.clone(),
                (Op::Eq, Some(value)) => test(value, value),
                (Op::Ult, Some(bound)) if position == 0 => test(bound, mask(width)),
                (Op::Ult, Some(bound)) => test(0, bound),
                (Op::Slice { low, .. }, _) if low == width - 1 => test(sign, mask(width)),
                (Op::Xor, Some(flip)) if flip == sign => own
                    .as_ref()
                    .map(|own| own.iter().map(|&it| Test { flip: it.flip ^ sign, ..it }).collect()),
                _ => None,
            };
            let all = uses.entry(operand).or_insert_with(|| Some(BTreeSet::new()));
            *all = all
                .take()
                .zip(more)
                .map(|(all, more)| &all | &more)
                .filter(|it| it.len() < MAX_VALUES / 2);
        }
    }
    uses
}

/// The word that takes the place of `input`.
fn narrow(
    terms: &mut Terms,
    input: Term,
    tests: &BTreeSet<Test>,
    reconstruction: &mut Reconstruction,
) -> Term {
    let width = terms.width(input);
    let ends =
        tests.iter().flat_map(|it| [it.low, it.high.wrapping_add(1)].map(|end| end ^ it.flip));
    let starts =
        BTreeSet::from_iter(ends.map(|end| end & mask(width)).chain([0, 1 << (width - 1)]));

    // Intervals that pass the same tests share their first value.
    let (mut values, mut codes, mut intervals) = (Vec::new(), BTreeMap::new(), Vec::new());
    for start in starts {
        let passed =
            Vec::from_iter(tests.iter().map(|it| (it.low..=it.high).contains(&(start ^ it.flip))));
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
