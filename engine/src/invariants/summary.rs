//! What all states seen at one location have in common: affine relations, bounds, small sets of
//! values, the order between two words, and the outcomes of conditions. These are the templates of
//! Daikon (Ernst et al., "Dynamically discovering likely program invariants"), on machine words.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use btor2::word::{Lifetime, Word, Words};
use btor2::{Op, mask, signed};

use super::affine::{Affine, Relation, weight};
use super::candidate::Candidate;

/// The most values that are listed one by one.
const MAX_VALUES: usize = 8;
/// A heavier relation is more likely a coincidence, and hard for the solver.
const MAX_WEIGHT: u32 = 24;
/// The two orders, each with the letter that tells it.
const ORDERS: [(Op, char); 2] = [(Op::Ult, 'u'), (Op::Slt, 's')];

/// What an invariant may speak of at one location.
#[derive(Default)]
pub struct Templates {
    /// The name of the location.
    pub name: String,
    /// Those of one width are related. An equation is solved for the first that it can be.
    pub operands: Vec<Operand>,
    /// Conditions that may always hold, or always fail.
    pub conditions: Vec<Word>,
    /// The constants to whose neighbours bounds are widened.
    pub thresholds: BTreeSet<u64>,
}

/// A word that equations, orders and bounds may speak of.
#[derive(Clone)]
#[expect(missing_docs, reason = "the types say it")]
pub struct Operand {
    pub word: Word,
    pub name: String,
    /// Whether it belongs to the location. Relations among the others are not looked for.
    pub varies: bool,
    pub role: Role,
    pub reading: Reading,
}

/// What a word is for, as far as that is known.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It has no bounds, and is not compared with a count.
    Pointer,
    /// It is not compared with a pointer.
    Count,
    /// Only equations speak of it.
    Payload,
    /// Anything may be said of it.
    Unknown,
}

/// How an operand comes from the word of interest, so that it has the width of others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    /// It is that word. Only these get bounds.
    Whole,
    /// Its low bits, which have no order.
    Truncated,
    /// Its extension. Relations among extensions alone are left to the narrower width.
    Extended,
}

/// Which candidates are made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Equations,
    Everything,
}

#[derive(Clone)]
pub struct Summary {
    pub name: String,
    thresholds: BTreeSet<u64>,
    /// The widest first, so that an equation is solved before its lower half is.
    groups: Vec<Group>,
    /// Each with whether it was seen to fail, and to hold.
    conditions: Vec<(Word, [bool; 2])>,
}

/// Operands of one width.
#[derive(Clone)]
struct Group {
    width: u32,
    operands: Vec<Operand>,
    /// For each operand.
    ranges: Vec<Range>,
    affine: Affine,
    /// For each pair and each order: whether the first was seen less, equal and greater.
    orders: Vec<([usize; 2], [[bool; 3]; 2])>,
}

#[derive(Clone)]
struct Range {
    /// Cut short past [`MAX_VALUES`].
    values: BTreeSet<u64>,
    /// The least and the greatest value in each order, with the sign flipped for the second.
    extremes: [(u64, u64); 2],
}

impl Summary {
    /// The summary of no state.
    pub fn new(Templates { name, operands, conditions, thresholds }: Templates) -> Self {
        let mut by_width = BTreeMap::<_, Vec<_>>::new();
        for operand in operands {
            by_width.entry(Reverse(operand.word.width())).or_default().push(operand);
        }
        let groups = by_width.into_iter().map(|(width, all)| Group::new(width.0, all)).collect();
        let conditions = conditions.into_iter().map(|word| (word, [false; 2])).collect();
        Self { name, thresholds, groups, conditions }
    }

    pub fn is_empty(&self) -> bool {
        self.groups.is_empty() && self.conditions.is_empty()
    }

    pub fn admit(&mut self, value: &mut impl FnMut(Word) -> u64) {
        for (word, seen) in &mut self.conditions {
            seen[value(*word) as usize] = true;
        }
        for group in &mut self.groups {
            group.admit(&Vec::from_iter(group.operands.iter().map(|operand| value(operand.word))));
        }
    }

    pub fn candidates(&self, words: &Words, form: Form) -> Vec<Candidate> {
        let mut all = Vec::new();
        for group in &self.groups {
            all.extend(group.affine.simplest().iter().filter_map(|it| group.equation(words, it)));
        }
        if form == Form::Equations {
            return all;
        }
        for group in self.groups.iter().rev() {
            all.extend(
                group.orders.iter().flat_map(|&(pair, seen)| group.order(words, pair, seen)),
            );
            for (operand, range) in group.operands.iter().zip(&group.ranges) {
                if let (Reading::Whole, Role::Count | Role::Unknown) =
                    (operand.reading, operand.role)
                {
                    all.extend(range.bounds(words, operand, &self.thresholds));
                }
            }
        }
        for &(word, [fails, holds]) in self.conditions.iter().filter(|(_, [a, b])| a != b) {
            let text = format!("{}{}", if holds { "" } else { "!" }, words.describe(word));
            let is_legible = words.lifetime(word) == Lifetime::Step && !text.contains("...");
            all.push(Candidate::new(words.xor(word, fails.into()), is_legible.then_some(text)));
        }
        let mut known = BTreeSet::from([Word::TRUE]);
        all.retain(|candidate| known.insert(candidate.holds));
        all
    }
}

impl Group {
    fn new(width: u32, operands: Vec<Operand>) -> Self {
        let pairs = (0..operands.len()).flat_map(|b| (0..b).map(move |a| [a, b]));
        let are_comparable = |pair: &[usize; 2]| {
            let [a, b] = pair.map(|position| &operands[position]);
            let (roles, readings) = ([a.role, b.role], [a.reading, b.reading]);
            let is_mixed = roles.contains(&Role::Pointer) && roles.contains(&Role::Count);
            (a.varies || b.varies)
                && readings.contains(&Reading::Whole)
                && !(is_mixed
                    || roles.contains(&Role::Payload)
                    || readings.contains(&Reading::Truncated))
        };
        let orders = pairs.filter(are_comparable).map(|pair| (pair, [[false; 3]; 2])).collect();
        let unseen = Range { values: BTreeSet::new(), extremes: [(u64::MAX, 0); 2] };
        let (affine, ranges) = (Affine::new(width, operands.len()), vec![unseen; operands.len()]);
        Self { width, operands, ranges, affine, orders }
    }

    fn admit(&mut self, point: &[u64]) {
        self.affine.admit(point);
        let biases = [0, 1 << (self.width - 1)];
        for ([a, b], seen) in &mut self.orders {
            for (seen, bias) in seen.iter_mut().zip(biases) {
                seen[((point[*a] ^ bias).cmp(&(point[*b] ^ bias)) as i8 + 1) as usize] = true;
            }
        }
        for (range, &value) in self.ranges.iter_mut().zip(point) {
            range.values.extend((range.values.len() <= MAX_VALUES).then_some(value));
            for ((least, greatest), bias) in range.extremes.iter_mut().zip(biases) {
                (*least, *greatest) = ((*least).min(value ^ bias), (*greatest).max(value ^ bias));
            }
        }
    }

    fn equation(&self, words: &Words, relation: &Relation) -> Option<Candidate> {
        let ((&constant, factors), width) = (relation.split_last()?, self.width);
        let used = self.operands.iter().zip(factors.iter().copied());
        let used = Vec::from_iter(used.filter(|&(_, factor)| factor != 0));
        let is_new = used.iter().any(|(operand, _)| operand.varies)
            && used.iter().any(|(operand, _)| operand.reading != Reading::Extended);
        if !is_new || weight(width, relation) > MAX_WEIGHT {
            return None;
        }
        // The sum without one of its terms, times a factor.
        let sum = |without: Option<Word>, scale: u64| {
            let rest = used.iter().filter(|(operand, _)| Some(operand.word) != without);
            let terms = rest.map(|&(operand, factor)| (operand.word, factor.wrapping_mul(scale)));
            words.weighted_sum(Word::new(width, constant.wrapping_mul(scale)), terms)
        };
        let solutions = (used.iter())
            .filter(|(it, _)| it.varies && words.is_variable(it.word))
            .filter(|&&(_, factor)| signed(factor, width).unsigned_abs() == 1)
            .map(|&(it, factor)| (it.word, sum(Some(it.word), factor.wrapping_neg())));

        let mut sides: [Vec<String>; 2] = Default::default();
        let named = used.iter().map(|&(operand, factor)| (&operand.name[..], factor));
        for (name, factor) in named.chain([("", constant)]) {
            let factor = signed(factor, width);
            sides[usize::from(factor < 0)].extend(match (factor.unsigned_abs(), name) {
                (0, _) => None,
                (size, "") => Some(size.to_string()),
                (1, _) => Some(name.into()),
                (size, _) => Some(format!("{size} * {name}")),
            });
        }
        let [left, right] =
            sides.map(|parts| if parts.is_empty() { "0".into() } else { parts.join(" + ") });
        let text = Some(format!("{left} == {right} (mod 2^{width})"));
        Some(Candidate { holds: words.is(sum(None, 1), 0), text, solutions: solutions.collect() })
    }

    /// That two words are equal is for an equation to say.
    fn order(&self, words: &Words, pair: [usize; 2], seen: [[bool; 3]; 2]) -> Vec<Candidate> {
        let [a, b] = pair.map(|position| &self.operands[position]);
        let candidate = |([less, equal, greater], (op, kind)): ([bool; 3], _)| {
            let (low, high) = if greater { (b, a) } else { (a, b) };
            let (holds, symbol) = match (less == greater, equal) {
                (true, true) => return None,
                (true, false) if seen.iter().any(|seen| seen[0] != seen[2]) => return None,
                (true, false) => (words.differ(a.word, b.word), "!=".into()),
                (false, false) => (words.binary(op, low.word, high.word), format!("<{kind}")),
                (false, true) => (at_most(words, op, low.word, high.word), format!("<={kind}")),
            };
            Some(Candidate::new(holds, Some(format!("{} {symbol} {}", low.name, high.name))))
        };
        seen.into_iter().zip(ORDERS).filter_map(candidate).collect()
    }
}

impl Range {
    /// Bounds are widened to the `thresholds` or their neighbours, so they soon stop growing.
    fn bounds(&self, words: &Words, of: &Operand, thresholds: &BTreeSet<u64>) -> Vec<Candidate> {
        let (word, width, name) = (of.word, of.word.width(), &of.name);
        if self.values.len() <= MAX_VALUES && of.varies {
            let is_listed = words.any(self.values.iter().map(|&value| words.is(word, value)));
            return vec![Candidate::new(is_listed, Some(format!("{name} in {:?}", self.values)))];
        }
        let mut bounds = Vec::new();
        for ((least, greatest), (op, kind)) in self.extremes.into_iter().zip(ORDERS) {
            let bias = if op == Op::Slt { 1 << (width - 1) } else { 0 };
            let near = |&at: &u64| {
                [at.wrapping_sub(1), at, at.wrapping_add(1)].map(|at| (at & mask(width)) ^ bias)
            };
            let stops = || thresholds.iter().flat_map(near);
            let lower = stops().filter(|&stop| 0 < stop && stop <= least).max();
            let upper = stops().filter(|&stop| greatest <= stop && stop < mask(width)).min();
            for (stop, symbol) in [(lower, ">="), (upper, "<=")] {
                let Some(stop) = stop.map(|stop| word.like(stop ^ bias)) else { continue };
                let (low, high) = if symbol == "<=" { (word, stop) } else { (stop, word) };
                let text = format!("{name} {symbol}{kind} {}", words.describe(stop));
                bounds
                    .push(Candidate::new(at_most(words, op, low, high), of.varies.then_some(text)));
            }
        }
        bounds
    }
}

fn at_most(words: &Words, less: Op, low: Word, high: Word) -> Word {
    words.not(words.binary(less, high, low))
}
