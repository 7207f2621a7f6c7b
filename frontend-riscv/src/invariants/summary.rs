//! What all states seen at one location have in common: affine relations, bounds, small sets of
//! values, the order between two words, and the outcomes of the program's own comparisons.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use btor2::{Op, Term, Terms};

use super::affine::{Affine, Relation, weight};
use super::vocabulary::{Column, Vocabulary};
use crate::words::{mask, signed};

/// The most values that are listed one by one.
const MAX_VALUES: usize = 8;
/// A heavier relation is more likely a coincidence, and hard for the solver.
const MAX_WEIGHT: u32 = 16;

/// A condition with its text. The text is empty if the claim is only about the call.
type Claim = (Term, String);

pub struct Summary<'a> {
    vocabulary: &'a Vocabulary,
    names: Vec<&'a str>,
    groups: Vec<Group<'a>>,
    /// Each with whether it was seen to fail, and to hold.
    conditions: Vec<(&'a Claim, bool, [bool; 2])>,
}

/// Words of one width. Those that change come first.
struct Group<'a> {
    width: u32,
    words: Vec<Member<'a>>,
    affine: Affine,
    /// For each pair, unsigned and signed: whether it was seen less, equal and greater.
    orders: Vec<([usize; 2], [[bool; 3]; 2])>,
}

struct Member<'a> {
    term: Term,
    column: &'a Column,
    varies: bool,
    /// Empty before the first state, and cut short past [`MAX_VALUES`].
    values: BTreeSet<u64>,
    /// The least and the greatest value, unsigned and then with the sign flipped.
    extremes: [(u64, u64); 2],
}

impl<'a> Summary<'a> {
    /// The summary of no state, where the counters have these `values`.
    pub fn new(vocabulary: &'a Vocabulary, values: &[u64]) -> Self {
        let counters = || vocabulary.counters.iter().zip(values);
        let here = vocabulary.locations.iter().filter(|(location, ..)| {
            counters()
                .any(|(&counter, &value)| counter == location.counter && value == location.value)
        });
        let (names, topics): (Vec<_>, Vec<_>) =
            here.map(|(_, name, topic)| (&name[..], (topic, true))).unzip();
        // Nothing is worth saying before the first loop, or when all is over.
        let is_of_interest = topics.iter().any(|(topic, _)| !topic.columns.is_empty());
        let topics =
            || topics.iter().copied().chain(is_of_interest.then_some((&vocabulary.call, false)));
        let columns = || {
            topics().flat_map(|(topic, varies)| {
                topic.columns.iter().map(move |column| (column, varies))
            })
        };
        let narrow = columns().map(|(column, varies)| Member::new(column.narrow, column, varies));
        let mut groups = vec![Group::new(32, narrow.collect())];
        if columns().any(|(column, _)| !column.is_narrow) {
            let wide = columns().flat_map(|(column, varies)| {
                column.wide.iter().map(move |&term| Member::new(term, column, varies))
            });
            groups.push(Group::new(64, wide.collect()));
        }
        let conditions = topics().flat_map(|(topic, varies)| {
            topic.conditions.iter().map(move |claim| (claim, varies, [false; 2]))
        });
        Self { vocabulary, conditions: conditions.collect(), names, groups }
    }

    pub fn name(&self) -> String {
        self.names.join(" with ")
    }

    pub fn admit(&mut self, value: &mut impl FnMut(Term) -> u64) {
        for ((term, _), _, seen) in &mut self.conditions {
            seen[value(*term) as usize] = true;
        }
        for group in &mut self.groups {
            group.admit(&group.words.iter().map(|member| value(member.term)).collect::<Vec<_>>());
        }
    }

    pub fn claims(&self, terms: &mut Terms) -> Vec<Claim> {
        let mut claims = Vec::new();
        for group in &self.groups {
            claims.extend(
                group
                    .affine
                    .simplest()
                    .iter()
                    .filter_map(|relation| group.equation(terms, relation)),
            );
            claims.extend(
                group
                    .orders
                    .iter()
                    .flat_map(|&(pair, seen)| group.order(terms, pair, seen))
                    .collect::<Vec<_>>(),
            );
            for member in group.words.iter().filter(|member| group.is_home_of(member)) {
                claims.extend(member.bounds(terms, &self.vocabulary.thresholds));
            }
        }
        for &((term, text), varies, [fails, holds]) in &self.conditions {
            if fails != holds {
                let text = if holds { text.clone() } else { format!("!{text}") };
                claims.push((
                    terms.xor(*term, fails.into()),
                    if varies { text } else { String::new() },
                ));
            }
        }
        let mut known = BTreeSet::from([Term::TRUE]);
        claims.retain(|&(term, _)| known.insert(term));
        claims
    }
}

impl<'a> Group<'a> {
    fn new(width: u32, words: Vec<Member<'a>>) -> Self {
        let mut group =
            Self { width, affine: Affine::new(width, words.len()), words, orders: Vec::new() };
        let pairs = (0..group.words.len()).flat_map(|b| (0..b).map(move |a| [a, b]));
        let is_worth_it = |&[a, b]: &[usize; 2]| {
            let [a, b] = [&group.words[a], &group.words[b]];
            a.varies
                && if width == 32 {
                    group.is_home_of(a) && group.is_home_of(b)
                } else {
                    group.is_home_of(a) || group.is_home_of(b)
                }
        };
        group.orders = pairs.filter(is_worth_it).map(|pair| (pair, [[false; 3]; 2])).collect();
        group
    }

    fn is_home_of(&self, member: &Member) -> bool {
        member.column.is_narrow == (self.width == 32)
    }

    fn admit(&mut self, point: &[u64]) {
        self.affine.admit(point);
        let biases = [0, 1 << (self.width - 1)];
        for ([a, b], seen) in &mut self.orders {
            for (seen, bias) in seen.iter_mut().zip(biases) {
                let order: Ordering = (point[*a] ^ bias).cmp(&(point[*b] ^ bias));
                seen[(order as i8 + 1) as usize] = true;
            }
        }
        for (member, &value) in self.words.iter_mut().zip(point) {
            member.values.extend((member.values.len() <= MAX_VALUES).then_some(value));
            for ((least, greatest), bias) in member.extremes.iter_mut().zip(biases) {
                (*least, *greatest) = ((*least).min(value ^ bias), (*greatest).max(value ^ bias));
            }
        }
    }

    fn equation(&self, terms: &mut Terms, relation: &Relation) -> Option<Claim> {
        let (&constant, factors) = relation.split_last()?;
        let used = || self.words.iter().zip(factors).filter(|&(_, &factor)| factor != 0);
        let is_new = used().any(|(member, _)| member.varies)
            && used().any(|(member, _)| self.width == 32 || self.is_home_of(member));
        if !is_new || weight(self.width, relation) > MAX_WEIGHT {
            return None;
        }
        let mut sides: [Vec<Claim>; 2] = Default::default();
        for (member, &factor) in used() {
            let (factor, name) = (signed(factor, self.width), &member.column.name);
            let size = terms.number(self.width, factor.unsigned_abs());
            let text = if factor.unsigned_abs() == 1 {
                name.clone()
            } else {
                format!("{} * {name}", factor.unsigned_abs())
            };
            sides[usize::from(factor < 0)].push((terms.multiply(member.term, size), text));
        }
        let constant = signed(constant, self.width);
        if constant != 0 {
            let size = constant.unsigned_abs();
            sides[usize::from(constant < 0)]
                .push((terms.number(self.width, size), size.to_string()));
        }
        let [left, right] = sides.map(|parts| {
            let sum = parts
                .into_iter()
                .reduce(|a, b| (terms.add(a.0, b.0), format!("{} + {}", a.1, b.1)));
            sum.unwrap_or_else(|| (terms.number(self.width, 0), "0".into()))
        });
        Some((
            terms.equal(left.0, right.0),
            format!("{} == {} (mod 2^{})", left.1, right.1, self.width),
        ))
    }

    fn order(&self, terms: &mut Terms, pair: [usize; 2], seen: [[bool; 3]; 2]) -> Vec<Claim> {
        let [a, b] = pair.map(|position| &self.words[position]);
        let kinds = [
            ("u", [Op::Ult, Op::Ulte, Op::Ugt, Op::Ugte]),
            ("s", [Op::Slt, Op::Slte, Op::Sgt, Op::Sgte]),
        ];
        let claims = seen.into_iter().zip(kinds).filter_map(|(seen, (kind, ops))| {
            let (op, symbol) = match seen {
                [true, false, false] => (ops[0], format!("<{kind}")),
                [true, true, false] => (ops[1], format!("<={kind}")),
                [false, false, true] => (ops[2], format!(">{kind}")),
                [false, true, true] => (ops[3], format!(">={kind}")),
                [false, true, false] => (Op::Eq, "==".into()),
                [true, false, true] => (Op::Neq, "!=".into()),
                _ => return None,
            };
            Some((
                terms.build(op, &[a.term, b.term]),
                format!("{} {symbol} {}", a.column.name, b.column.name),
            ))
        });
        claims.collect()
    }
}

impl<'a> Member<'a> {
    fn new(term: Term, column: &'a Column, varies: bool) -> Self {
        Self { term, column, varies, values: BTreeSet::new(), extremes: [(u64::MAX, 0); 2] }
    }

    /// Bounds are rounded out to the `thresholds` or their neighbours, so they soon stop growing.
    fn bounds(&self, terms: &mut Terms, thresholds: &BTreeSet<u64>) -> Vec<Claim> {
        let (width, name) = (terms.width(self.term), &self.column.name);
        let said = |text: String| if self.varies { text } else { String::new() };
        if self.values.len() <= MAX_VALUES && self.varies {
            let mut is = |&value| {
                let value = terms.number(width, value);
                terms.equal(self.term, value)
            };
            let cases: Vec<Term> = self.values.iter().map(&mut is).collect();
            return vec![(terms.any(cases), said(format!("{name} in {:?}", self.values)))];
        }
        let mut claims = Vec::new();
        let kinds = [(0, "u", Op::Ulte), (1 << (width - 1), "s", Op::Slte)];
        for ((least, greatest), (bias, kind, at_most)) in self.extremes.into_iter().zip(kinds) {
            let near = |&at: &u64| {
                [at.wrapping_sub(1), at, at.wrapping_add(1)].map(|at| (at & mask(width)) ^ bias)
            };
            let stops = || thresholds.iter().flat_map(near);
            let lower = stops().filter(|&stop| 0 < stop && stop <= least).max();
            let upper = stops().filter(|&stop| greatest <= stop && stop < mask(width)).min();
            for (stop, symbol) in [(lower, ">="), (upper, "<=")] {
                let Some(stop) = stop.map(|stop| stop ^ bias) else { continue };
                let number = terms.number(width, stop);
                let operands =
                    if symbol == "<=" { [self.term, number] } else { [number, self.term] };
                let shown =
                    if bias == 0 { stop.to_string() } else { signed(stop, width).to_string() };
                claims.push((
                    terms.build(at_most, &operands),
                    said(format!("{name} {symbol}{kind} {shown}")),
                ));
            }
        }
        claims
    }
}
