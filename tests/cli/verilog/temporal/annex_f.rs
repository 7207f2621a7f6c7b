//! The formal semantics of IEEE 1800 annex F, evaluated directly on a finite trace.
//!
//! The trace is followed for ever by the letter ⊤, which satisfies every Boolean, or under a
//! negation by ⊥, which satisfies none. On such words, weak and strong operators agree.

use std::array;

/// A bit for each signal.
pub type Letter = u8;
/// A range of ticks. `None` is `$`.
pub type Range = (usize, Option<usize>);
const HORIZON: usize = 64;

#[derive(Clone, Copy)]
pub struct Word<'t> {
    pub trace: &'t [Letter],
    pub ends_in_top: bool,
}

#[derive(Clone, Copy)]
pub struct Literal {
    pub signal: u8,
    pub value: bool,
}

pub enum Sequence {
    Boolean(Literal),
    Goto(Literal, Range),
    Nonconsecutive(Literal, Range),
    Throughout(Literal, Box<Self>),
    Repeat(Box<Self>, Range),
    Later(Range, Box<Self>),
    Delay(Box<Self>, Range, Box<Self>),
    FirstMatch(Box<Self>),
    Binary(&'static str, Box<Self>, Box<Self>),
}

pub enum Property {
    /// With `strong`, `weak` or nothing before it.
    Sequence(&'static str, Sequence),
    Not(Box<Self>),
    After(Sequence, &'static str, Box<Self>),
    Ranged(&'static str, Range, Box<Self>),
    If(Literal, Box<Self>, Option<Box<Self>>),
    Binary(&'static str, Box<Self>, Box<Self>),
}

/// For each first position, a bit for each position that follows a match.
#[derive(Clone, Copy, PartialEq)]
pub struct Matches(pub [u64; HORIZON]);

fn positions(bits: u64) -> impl Iterator<Item = usize> {
    (0..HORIZON).filter(move |at| bits >> at & 1 == 1)
}

impl Matches {
    fn with(row: impl FnMut(usize) -> u64) -> Self {
        Self(array::from_fn(row))
    }

    fn nonempty(self, at: usize) -> u64 {
        self.0[at] & !(1 << at)
    }

    fn then(self, next: Self) -> Self {
        Self::with(|at| positions(self.0[at]).fold(0, |ends, it| ends | next.0[it]))
    }

    fn fused(self, next: Self) -> Self {
        Self::with(|at| {
            positions(self.nonempty(at)).fold(0, |ends, it| ends | next.nonempty(it - 1))
        })
    }

    fn or(self, other: Self) -> Self {
        Self::with(|at| self.0[at] | other.0[at])
    }

    fn intersect(self, other: Self) -> Self {
        Self::with(|at| self.0[at] & other.0[at])
    }

    fn repeated(self, (least, most): Range) -> Self {
        let empty = Self::with(|at| 1 << at);
        let (first, optional) = ((0..least).fold(empty, |it, _| it.then(self)), self.or(empty));
        match most {
            Some(most) => (least..most).fold(first, |it, _| it.then(optional)),
            None => first.then((0..HORIZON.ilog2()).fold(optional, |it, _| it.then(it))),
        }
    }
}

impl Word<'_> {
    fn dual(self) -> Self {
        Self { ends_in_top: !self.ends_in_top, ..self }
    }

    fn letters(self, satisfies: impl Fn(Letter) -> bool) -> Matches {
        let holds = |at| self.trace.get(at).map_or(self.ends_in_top, |&it| satisfies(it));
        Matches::with(|at| u64::from(holds(at)) << at << 1)
    }

    fn literal(self, it: Literal) -> Matches {
        self.letters(|letter| (letter >> it.signal & 1 == 1) == it.value)
    }

    fn ticks(self, range: Range) -> Matches {
        self.letters(|_| true).repeated(range)
    }

    pub fn matches(self, sequence: &Sequence) -> Matches {
        let without =
            |it: Literal| self.literal(Literal { value: !it.value, ..it }).repeated((0, None));
        match *sequence {
            Sequence::Boolean(it) => self.literal(it),
            Sequence::Goto(it, range) => without(it).then(self.literal(it)).repeated(range),
            Sequence::Nonconsecutive(it, range) => {
                self.matches(&Sequence::Goto(it, range)).then(without(it))
            }
            Sequence::Throughout(it, ref inner) => {
                self.literal(it).repeated((0, None)).intersect(self.matches(inner))
            }
            Sequence::Repeat(ref inner, range) => self.matches(inner).repeated(range),
            Sequence::Later(range, ref inner) => self.ticks(range).then(self.matches(inner)),
            Sequence::Delay(ref left, (least, most), ref right) => {
                let (left, right) = (self.matches(left), self.matches(right));
                let gap = (least.max(1) - 1, most.map(|it| it.max(1) - 1));
                let apart = left.then(self.ticks(gap)).then(right);
                match (least, most) {
                    (0, Some(0)) => left.fused(right),
                    (0, _) => left.fused(right).or(apart),
                    _ => apart,
                }
            }
            Sequence::FirstMatch(ref inner) => {
                Matches(self.matches(inner).0.map(|ends| ends & ends.wrapping_neg()))
            }
            Sequence::Binary(operator, ref left, ref right) => {
                let (left, right, rest) =
                    (self.matches(left), self.matches(right), self.ticks((0, None)));
                match operator {
                    "or" => left.or(right),
                    "intersect" => left.intersect(right),
                    "and" => left.then(rest).intersect(right).or(right.then(rest).intersect(left)),
                    _ => rest.then(left).then(rest).intersect(right),
                }
            }
        }
    }

    /// Whether it holds from each position of the trace, and last from any position after it.
    pub fn satisfies(self, property: &Property) -> Vec<bool> {
        let end = self.trace.len();
        let each = |holds: &dyn Fn(usize) -> bool| Vec::from_iter((0..=end).map(holds));
        let not = |it| Vec::from_iter(self.dual().satisfies(it).into_iter().map(|holds| !holds));
        match *property {
            Property::Sequence(_, ref sequence) => {
                let matches = self.matches(sequence);
                each(&|at| matches.nonempty(at) != 0)
            }
            Property::Not(ref operand) => not(operand),
            Property::After(ref sequence, operator, ref then) => {
                let is_implication = operator.starts_with('|');
                let word = if is_implication { self.dual() } else { self };
                let delay = usize::from(operator.contains('='));
                let matches = word.matches(sequence).then(word.ticks((delay, Some(delay))));
                let then = self.satisfies(then);
                each(&|at| {
                    let mut results =
                        positions(matches.nonempty(at)).map(|it| then[end.min(it - 1)]);
                    if is_implication { results.all(|it| it) } else { results.any(|it| it) }
                })
            }
            Property::Ranged(operator, (first, last), ref operand) => {
                let operand = self.satisfies(operand);
                each(&|at| {
                    let range = first..=last.unwrap_or(HORIZON);
                    let mut results = range.map(|it| operand[end.min(at + it)]);
                    if operator.ends_with("always") {
                        results.all(|it| it)
                    } else {
                        results.any(|it| it)
                    }
                })
            }
            Property::If(condition, ref then, ref otherwise) => {
                let (then, otherwise) =
                    (self.satisfies(then), otherwise.as_ref().map(|it| self.satisfies(it)));
                let is_true = self.literal(condition);
                each(&|at| match at == end || is_true.0[at] != 0 {
                    true => then[at],
                    false => otherwise.as_ref().is_none_or(|it| it[at]),
                })
            }
            Property::Binary(operator, ref left, ref right) => {
                let (p, q) = (self.satisfies(left), self.satisfies(right));
                let until = |at, goal: &dyn Fn(usize) -> bool| {
                    (at..=end).take_while(|&it| !goal(it)).all(|it| p[it])
                };
                match operator {
                    "and" => each(&|at| p[at] && q[at]),
                    "or" => each(&|at| p[at] || q[at]),
                    "implies" => {
                        let not_p = not(left);
                        each(&|at| not_p[at] || q[at])
                    }
                    "iff" => {
                        let (not_p, not_q) = (not(left), not(right));
                        each(&|at| (not_p[at] || q[at]) && (not_q[at] || p[at]))
                    }
                    "until" | "s_until" => each(&|at| until(at, &|it| q[it])),
                    _ => each(&|at| until(at, &|it| p[it] && q[it])),
                }
            }
        }
    }
}
