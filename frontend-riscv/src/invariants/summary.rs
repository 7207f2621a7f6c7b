//! What all states seen at one location have in common: affine relations, bounds, small sets of
//! values, the order between two words, and the outcomes of the program's own comparisons.

use std::collections::BTreeSet;

use btor2::Op;

use super::affine::{Affine, Relation, weight};
use super::claim::Claim;
use super::vocabulary::{Column, Role, Vocabulary};
use crate::words::{Lifetime, Word, Words, mask, signed};

/// The most values that are listed one by one.
const MAX_VALUES: usize = 8;
/// A heavier relation is more likely a coincidence, and hard for the solver.
const MAX_WEIGHT: u32 = 24;
/// The two orders, each with the letter that tells it.
const ORDERS: [(Op, char); 2] = [(Op::Ult, 'u'), (Op::Slt, 's')];

/// Which claims are made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Equations,
    Everything,
}

#[derive(Clone)]
pub struct Summary<'a> {
    thresholds: &'a BTreeSet<u64>,
    names: Vec<&'a str>,
    groups: Vec<Group<'a>>,
    /// Each with whether it was seen to fail, and to hold.
    conditions: Vec<(Word, [bool; 2])>,
}

/// Words of one width. Those that change come first.
#[derive(Clone)]
struct Group<'a> {
    width: u32,
    members: Vec<Member<'a>>,
    affine: Affine,
    /// For each pair and each order: whether the first was seen less, equal and greater.
    orders: Vec<([usize; 2], [[bool; 3]; 2])>,
}

#[derive(Clone)]
struct Member<'a> {
    word: Word,
    name: &'a str,
    varies: bool,
    role: Role,
    /// Whether this is the width at which the word is of interest by itself.
    is_at_home: bool,
    /// Cut short past [`MAX_VALUES`].
    values: BTreeSet<u64>,
    /// The least and the greatest value in each order, with the sign flipped for the second.
    extremes: [(u64, u64); 2],
}

impl<'a> Summary<'a> {
    /// The summary of no state, where the counters have these `values`.
    pub fn new(vocabulary: &'a Vocabulary, values: &[u64]) -> Self {
        let counters = || vocabulary.counters.iter().zip(values);
        let here = vocabulary.locations.iter().filter(|(location, _)| {
            counters()
                .any(|(&counter, &value)| counter == location.counter && value == location.value)
        });
        // Nothing is claimed before the first loop, or when all is over.
        let is_running = here.clone().any(|(location, _)| !location.is_final);
        let here = here.filter(|_| is_running);
        let (names, mut topics): (Vec<_>, Vec<_>) =
            here.map(|(location, topic)| (&location.name[..], (topic, true))).unzip();
        topics.extend(is_running.then_some((&vocabulary.call, false)));
        let columns = || {
            topics.iter().flat_map(|&(topic, varies)| {
                topic.columns.iter().map(move |column| (column, varies))
            })
        };
        let narrow = columns().map(|(column, varies)| Member::new(column.narrow, column, varies));
        let mut groups = vec![Group::new(32, narrow.collect())];
        if columns().any(|(column, _)| !column.is_narrow) {
            let wide = columns().flat_map(|(column, varies)| {
                column.wide.iter().map(move |&word| Member::new(word, column, varies))
            });
            groups.push(Group::new(64, wide.collect()));
        }
        let conditions =
            topics.iter().flat_map(|(topic, _)| &topic.conditions).map(|&word| (word, [false; 2]));
        Self { thresholds: &vocabulary.thresholds, conditions: conditions.collect(), names, groups }
    }

    pub fn name(&self) -> String {
        self.names.join(" with ")
    }

    pub fn admit(&mut self, value: &mut impl FnMut(Word) -> u64) {
        for (word, seen) in &mut self.conditions {
            seen[value(*word) as usize] = true;
        }
        for group in &mut self.groups {
            group.admit(&group.members.iter().map(|member| value(member.word)).collect::<Vec<_>>());
        }
    }

    pub fn claims(&self, words: &Words, form: Form) -> Vec<Claim> {
        let mut claims = Vec::new();
        // An equation between wide words is solved before its lower half is.
        for group in self.groups.iter().rev() {
            claims.extend(
                group
                    .affine
                    .simplest()
                    .iter()
                    .filter_map(|relation| group.equation(words, relation)),
            );
        }
        if form == Form::Equations {
            return claims;
        }
        for group in &self.groups {
            claims.extend(
                group.orders.iter().flat_map(|&(pair, seen)| group.order(words, pair, seen)),
            );
            let at_home = group.members.iter().filter(|member| {
                member.is_at_home && matches!(member.role, Role::Count | Role::Unknown)
            });
            claims.extend(at_home.flat_map(|member| member.bounds(words, self.thresholds)));
        }
        for &(word, [fails, holds]) in
            self.conditions.iter().filter(|(_, [fails, holds])| fails != holds)
        {
            let text = format!("{}{}", if holds { "" } else { "!" }, words.describe(word));
            let is_legible = words.lifetime(word) == Lifetime::Step && !text.contains("...");
            claims.push(Claim::new(words.xor(word, fails.into()), is_legible.then_some(text)));
        }
        let mut known = BTreeSet::from([Word::TRUE]);
        claims.retain(|claim| known.insert(claim.holds));
        claims
    }
}

impl<'a> Group<'a> {
    fn new(width: u32, members: Vec<Member<'a>>) -> Self {
        let pairs = (0..members.len()).flat_map(|b| (0..b).map(move |a| [a, b]));
        let is_of_interest = |pair: &[usize; 2]| {
            let at_home = pair.iter().filter(|&&position| members[position].is_at_home).count();
            let [a, b] = pair.map(|position| members[position].role);
            let is_alike = !([a, b].contains(&Role::Pointer) && [a, b].contains(&Role::Count));
            is_alike
                && ![a, b].contains(&Role::Payload)
                && members[pair[0]].varies
                && at_home >= if width == 32 { 2 } else { 1 }
        };
        let orders = pairs.filter(is_of_interest).map(|pair| (pair, [[false; 3]; 2])).collect();
        Self { width, affine: Affine::new(width, members.len()), members, orders }
    }

    fn admit(&mut self, point: &[u64]) {
        self.affine.admit(point);
        let biases = [0, 1 << (self.width - 1)];
        for ([a, b], seen) in &mut self.orders {
            for (seen, bias) in seen.iter_mut().zip(biases) {
                seen[((point[*a] ^ bias).cmp(&(point[*b] ^ bias)) as i8 + 1) as usize] = true;
            }
        }
        for (member, &value) in self.members.iter_mut().zip(point) {
            member.values.extend((member.values.len() <= MAX_VALUES).then_some(value));
            for ((least, greatest), bias) in member.extremes.iter_mut().zip(biases) {
                (*least, *greatest) = ((*least).min(value ^ bias), (*greatest).max(value ^ bias));
            }
        }
    }

    fn equation(&self, words: &Words, relation: &Relation) -> Option<Claim> {
        let (&constant, factors) = relation.split_last()?;
        let used: Vec<_> = self
            .members
            .iter()
            .zip(factors.iter().copied())
            .filter(|&(_, factor)| factor != 0)
            .collect();
        let is_new = used.iter().any(|(member, _)| member.varies)
            && used.iter().any(|(member, _)| self.width == 32 || member.is_at_home);
        if !is_new || weight(self.width, relation) > MAX_WEIGHT {
            return None;
        }
        // The sum without one of its terms, times a factor.
        let sum = |without: Option<Word>, scale: u64| {
            let rest = used.iter().filter(|(member, _)| Some(member.word) != without);
            let terms = rest.map(|&(member, factor)| (member.word, factor.wrapping_mul(scale)));
            words.weighted_sum(Word::new(self.width, constant.wrapping_mul(scale)), terms)
        };
        let is_solvable = |(member, factor): &&(&Member, u64)| {
            member.varies
                && words.is_variable(member.word)
                && signed(*factor, self.width).unsigned_abs() == 1
        };
        let solutions = used
            .iter()
            .filter(is_solvable)
            .map(|&(member, factor)| (member.word, sum(Some(member.word), factor.wrapping_neg())));

        let mut sides: [Vec<String>; 2] = Default::default();
        for (name, factor) in
            used.iter().map(|&(member, factor)| (member.name, factor)).chain([("", constant)])
        {
            let factor = signed(factor, self.width);
            sides[usize::from(factor < 0)].extend(match (factor.unsigned_abs(), name) {
                (0, _) => None,
                (size, "") => Some(size.to_string()),
                (1, _) => Some(name.into()),
                (size, _) => Some(format!("{size} * {name}")),
            });
        }
        let [left, right] =
            sides.map(|parts| if parts.is_empty() { "0".into() } else { parts.join(" + ") });
        let text = Some(format!("{left} == {right} (mod 2^{})", self.width));
        Some(Claim { holds: words.is(sum(None, 1), 0), text, solutions: solutions.collect() })
    }

    /// That two words are equal is for an equation to say.
    fn order(&self, words: &Words, pair: [usize; 2], seen: [[bool; 3]; 2]) -> Vec<Claim> {
        let [a, b] = pair.map(|position| &self.members[position]);
        let claims =
            seen.into_iter().zip(ORDERS).filter_map(|([less, equal, greater], (op, kind))| {
                let (low, high) = if greater { (b, a) } else { (a, b) };
                let (holds, symbol) = match (less == greater, equal) {
                    (true, true) => return None,
                    (true, false) if seen.iter().any(|seen| seen[0] != seen[2]) => return None,
                    (true, false) => (words.differ(a.word, b.word), "!=".into()),
                    (false, false) => (words.binary(op, low.word, high.word), format!("<{kind}")),
                    (false, true) => {
                        (words.not(words.binary(op, high.word, low.word)), format!("<={kind}"))
                    }
                };
                Some(Claim::new(holds, Some(format!("{} {symbol} {}", low.name, high.name))))
            });
        claims.collect()
    }
}

impl<'a> Member<'a> {
    fn new(word: Word, column: &'a Column, varies: bool) -> Self {
        let is_at_home = column.is_narrow == (word.width() == 32);
        Self {
            word,
            name: &column.name,
            role: column.role,
            varies,
            is_at_home,
            values: BTreeSet::new(),
            extremes: [(u64::MAX, 0); 2],
        }
    }

    /// Bounds are rounded out to the `thresholds` or their neighbours, so they soon stop growing.
    fn bounds(&self, words: &Words, thresholds: &BTreeSet<u64>) -> Vec<Claim> {
        let (word, width, name) = (self.word, self.word.width(), self.name);
        if self.values.len() <= MAX_VALUES && self.varies {
            let is_listed = words.any(self.values.iter().map(|&value| words.is(word, value)));
            return vec![Claim::new(is_listed, Some(format!("{name} in {:?}", self.values)))];
        }
        let mut claims = Vec::new();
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
                let is_beyond = if symbol == "<=" {
                    words.binary(op, stop, word)
                } else {
                    words.binary(op, word, stop)
                };
                let text = format!("{name} {symbol}{kind} {}", words.describe(stop));
                claims.push(Claim::new(words.not(is_beyond), self.varies.then_some(text)));
            }
        }
        claims
    }
}
