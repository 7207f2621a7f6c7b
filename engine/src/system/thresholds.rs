//! The constants with which each word is compared. They cut its range into intervals, in each of
//! which all values pass the same tests.

use std::collections::BTreeSet;

use btor2::{Op, Sort, Term, mask};
use rustc_hash::FxHashMap;

use super::words::System;

/// With two cuts for each, the intervals of a word can be numbered in a byte.
const MAX_TESTS: usize = 126;

/// That a word lies in `low..=high` once `flip` is added.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Test {
    flip: u64,
    low: u64,
    high: u64,
}

/// The tests that are made of a word, also through choices.
#[derive(Clone, Default)]
pub struct Thresholds {
    tests: BTreeSet<Test>,
    /// Whether its value matters in any other way.
    pub has_other_use: bool,
}

impl Thresholds {
    /// Those of each word in `cone` that has from `min_width` to 64 bits.
    pub fn of(system: &System, cone: &[Term], min_width: u32) -> FxHashMap<Term, Self> {
        let other_use = || Self { has_other_use: true, ..Self::default() };
        let definitions = system.states.iter().flat_map(|state| [state.init, state.next]).flatten();
        let mut all: FxHashMap<Term, Self> = definitions.map(|it| (it, other_use())).collect();
        let terms = &system.terms;
        for &term in cone.iter().rev() {
            let (node, own) = (terms[term], all.get(&term).cloned().unwrap_or_else(other_use));
            for (position, &operand) in node.operands().iter().enumerate() {
                let width = match terms.sort(operand) {
                    Sort::Bits(width @ ..=64) if width >= min_width => width,
                    _ => continue,
                };
                let (uses, sign) = (all.entry(operand).or_default(), 1 << (width - 1));
                let test = |low, high| [Test { flip: 0, low, high }];
                match (node.op, terms.as_number(node.args[usize::from(position == 0)])) {
                    (Op::Ite, _) => uses.inherit(&own, 0),
                    (Op::Xor, Some(flip)) if flip == sign => uses.inherit(&own, sign),
                    (Op::Eq, Some(value)) => uses.add(test(value, value)),
                    (Op::Ult, Some(bound)) if position == 0 => uses.add(test(bound, mask(width))),
                    (Op::Ult, Some(bound)) => uses.add(test(0, bound)),
                    (Op::Slice { low, .. }, _) if low == width - 1 => {
                        uses.add(test(sign, mask(width)));
                    }
                    _ => uses.has_other_use = true,
                }
            }
        }
        all
    }

    pub fn count(&self) -> usize {
        self.tests.len()
    }

    /// The first value of each interval. None has values of both signs.
    pub fn starts(&self, width: u32) -> BTreeSet<u64> {
        let ends = |it: &Test| [it.low, it.high.wrapping_add(1)].map(|end| end ^ it.flip);
        let starts = self.tests.iter().flat_map(ends).map(|start| start & mask(width));
        starts.chain([0, 1 << (width - 1)]).collect()
    }

    /// The outcome of each test.
    pub fn passed_by(&self, value: u64) -> Vec<bool> {
        self.tests.iter().map(|it| (it.low..=it.high).contains(&(value ^ it.flip))).collect()
    }

    fn inherit(&mut self, user: &Self, flip: u64) {
        self.has_other_use |= user.has_other_use;
        self.add(user.tests.iter().map(|&test| Test { flip: test.flip ^ flip, ..test }));
    }

    fn add(&mut self, tests: impl IntoIterator<Item = Test>) {
        for test in tests {
            if self.tests.len() == MAX_TESTS {
                self.has_other_use = true;
                return;
            }
            self.tests.insert(test);
        }
    }
}
