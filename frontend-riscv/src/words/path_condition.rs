//! The path condition of symbolic execution, abstracted to intervals and maybe to sets of values.
//!
//! A branch is propagated down to its operands, and a query is evaluated up from them. That decides
//! most later branches and bounds most addresses without a solver.

use btor2::Op;

use super::{Interval, KnownBits, SEAL, ValueSets, Word, Words, fold, mask};

/// How many facts a path keeps. Recent branches matter most, and each fork copies them all.
const MAX_FACTS: usize = 48;
/// How many operators deep a word is looked at in the light of the facts.
const REACH: u32 = 7;

/// What holds on one path.
#[derive(Clone, Default)]
pub struct PathCondition {
    /// The oldest first.
    intervals: Vec<(Word, Interval)>,
    /// Only at layer 3.
    pub sets: Option<ValueSets>,
}

impl PathCondition {
    /// What is known of `word` on this path.
    pub fn known_bits(&self, words: &Words, word: Word) -> KnownBits {
        let subjects =
            self.intervals.iter().filter_map(|(subject, _)| Some(subject.term()?.index()));
        let improved = word.term().and_then(|_| self.improved(words, word, subjects.min()?, REACH));
        improved.unwrap_or_else(|| words.known_bits(word))
    }

    /// An interval that holds every value of `word` on this path.
    pub fn range(&self, words: &Words, word: Word) -> Interval {
        self.known_bits(words, word).interval
    }

    /// `None` if no fact is about `word` or what lies within `reach` below it. None is about a term
    /// before the `oldest`, and operands come before their terms.
    fn improved(&self, words: &Words, word: Word, oldest: usize, reach: u32) -> Option<KnownBits> {
        word.term().filter(|it| it.index() >= oldest)?;
        let from_below = || {
            let (reach, (op, operands)) = (reach.checked_sub(1)?, words.view(word)?);
            let operands = Some(&operands[..op.arity()])
                .filter(|all| all.iter().all(|it| it.is_machine_sized()))?;
            let mut better = [None; 3];
            better
                .iter_mut()
                .zip(operands)
                .for_each(|(it, &operand)| *it = self.improved(words, operand, oldest, reach));
            let mut below = [better.into_iter().flatten().next()?; 3];
            for ((known, better), &operand) in below.iter_mut().zip(better).zip(operands) {
                *known = better.unwrap_or_else(|| words.known_bits(operand));
            }
            Some(KnownBits::of(op, word.width(), &below[..operands.len()]).interval)
        };
        let mut intervals = from_below().into_iter().chain(self.about(word)).peekable();
        intervals.peek()?;
        Some(intervals.fold(words.known_bits(word), KnownBits::within))
    }

    /// `condition`, or the constant that it is on this path.
    pub fn decided(&self, words: &Words, condition: Word) -> Word {
        if condition.known().is_some() {
            return condition;
        }
        let by_sets = || self.sets.as_ref()?.decide(words, condition).map(u64::from);
        let by_intervals =
            (!self.is_left_to_sets(words, condition)).then(|| self.known_bits(words, condition));
        let bit = by_intervals.and_then(|it| it.single()).or_else(by_sets);
        bit.map_or(condition, |bit| condition.like(bit))
    }

    fn is_left_to_sets(&self, words: &Words, condition: Word) -> bool {
        self.sets.as_ref().is_some_and(|sets| sets.covers(words, condition))
    }

    fn about(&self, word: Word) -> Option<Interval> {
        self.intervals.iter().find(|(subject, _)| *subject == word).map(|&(_, interval)| interval)
    }

    /// Notes that `condition` holds.
    pub fn assume(&mut self, words: &Words, condition: Word) {
        if condition.known().is_some() {
            return;
        } else if !self.is_left_to_sets(words, condition) {
            self.confine(words, condition, Interval::new(1, 1, 0));
        }
        self.sets.iter_mut().for_each(|sets| sets.assume(words, condition));
    }

    /// Notes that `word` lies in `interval`.
    pub fn confine(&mut self, words: &Words, word: Word, interval: Interval) {
        let mut pending = vec![(word, interval)];
        for _ in 0..MAX_FACTS / 2 {
            let Some((word, interval)) = pending.pop() else { break };
            let Some((op, [a, b, _])) = words.view(word) else { continue };
            let Some(interval) = self.range(words, word).meet(interval) else {
                continue;
            };
            let holds = interval.single().filter(|_| word.width() == 1).map(|bit| bit == 1);
            match (op, b.known(), holds) {
                (Op::Not, ..) => pending.push((a, interval.negated().moved(u64::MAX))),
                (Op::Add, Some(offset), _) => {
                    pending.push((a, interval.moved(offset.wrapping_neg())))
                }
                (Op::Sext(_), ..) => pending.push((a, interval.truncated(a.width()))),
                (Op::Concat, ..) if a.is_zero() => pending.push((b, interval.truncated(b.width()))),
                (Op::And, _, Some(true)) | (Op::Or, _, Some(false)) => {
                    pending.extend([(a, interval), (b, interval)]);
                }
                (Op::Eq | Op::Ult | Op::Slt, _, Some(holds)) => {
                    pending.extend(self.operand_bounds(words, op, holds, [a, b]));
                    self.record(words, word, interval);
                }
                _ => self.record(words, word, interval),
            }
        }
    }

    /// Where the operands lie, given whether a comparison `holds`.
    fn operand_bounds(
        &self,
        words: &Words,
        op: Op,
        holds: bool,
        [a, b]: [Word; 2],
    ) -> [(Word, Interval); 2] {
        let (width, range) = (a.width(), |word| self.range(words, word));
        if op == Op::Eq {
            let beside = |other: Interval| match other.single() {
                _ if holds => other,
                Some(value) => {
                    Interval::between(width, value.wrapping_add(1), value.wrapping_sub(1))
                }
                None => Interval::full(width),
            };
            return [(a, beside(range(b))), (b, beside(range(a)))];
        }
        // Moving everything by half the range turns signed order into unsigned order.
        let bias = if op == Op::Slt { 1 << (width - 1) } else { 0 };
        let (lower, upper, gap) = if holds { (a, b, 1) } else { (b, a, 0) };
        let most = range(upper).moved(bias).unsigned().1.wrapping_sub(gap);
        let least = range(lower).moved(bias).unsigned().0.wrapping_add(gap);
        [
            (lower, Interval::between(width, 0, most).moved(bias)),
            (upper, Interval::between(width, least, mask(width)).moved(bias)),
        ]
    }

    fn record(&mut self, words: &Words, word: Word, interval: Interval) {
        if interval == words.range(word) {
            return;
        }
        self.intervals.retain(|(subject, _)| *subject != word);
        if self.intervals.len() == MAX_FACTS {
            // PathCondition about arguments are few, and the code keeps coming back to them.
            let oldest =
                self.intervals.iter().position(|&(subject, _)| !words.is_variable(subject));
            self.intervals.remove(oldest.unwrap_or(0));
        }
        self.intervals.push((word, interval));
    }

    /// Keeps the intervals that also hold on another path.
    pub fn merge_intervals(&mut self, other: &Self) {
        self.intervals.retain_mut(|(word, interval)| {
            other.about(*word).map(|theirs| *interval = interval.hull(theirs)).is_some()
        });
    }

    /// A sorted superset of the values of `word` on this path, if it has at most `limit` members.
    pub fn values(&self, words: &Words, word: Word, limit: usize) -> Option<Vec<u64>> {
        let rough = self.values_by_intervals(words, word, limit);
        let sets = self.sets.as_ref().filter(|_| word.known().is_none());
        let Some(mut values) = sets.and_then(|sets| sets.values(words, word)) else { return rough };
        let interval = self.range(words, word);
        values.retain(|value| match &rough {
            Some(rough) => rough.binary_search(value).is_ok(),
            None => interval.contains(*value),
        });
        (values.len() <= limit).then_some(values)
    }

    fn values_by_intervals(&self, words: &Words, word: Word, limit: usize) -> Option<Vec<u64>> {
        let KnownBits { ones, open, interval } = self.known_bits(words, word);
        let fits = |value: &u64| interval.contains(*value) && value & !open == ones;
        let mut fuel = 8 * limit;
        let listed = leaves(words, word, REACH, &mut fuel).or_else(|| {
            let stride = 1 << open.trailing_zeros().min(63);
            let first = ones.wrapping_sub(interval.low) & (stride - 1);
            let count = interval.span.checked_sub(first)? / stride;
            let member = |index| interval.low.wrapping_add(first + index * stride);
            (count < limit as u64).then(|| (0..=count).map(member).collect())
        });
        let listed = listed?.into_iter().map(|value| value & mask(word.width()));
        let mut values: Vec<u64> = listed.filter(fits).collect();
        values.sort_unstable();
        values.dedup();
        (values.len() <= limit).then_some(values)
    }
}

/// The values of a word that only chooses among constants, such as an entry of a jump table.
fn leaves(words: &Words, root: Word, reach: u32, fuel: &mut usize) -> Option<Vec<u64>> {
    let (mut pending, mut values) = (vec![root], Vec::new());
    while let Some(word) = pending.pop() {
        *fuel = fuel.checked_sub(1)?;
        let Some((op, [a, b, c])) = words.view(word) else {
            values.extend(word.known());
            continue;
        };
        let is_first_known = op == Op::Concat && a.known().is_some();
        let inner = match op {
            Op::Ite => {
                pending.extend([b, c]);
                continue;
            }
            _ if is_first_known => b,
            SEAL | Op::Sext(_) | Op::Slice { .. } if a.is_machine_sized() => a,
            Op::Concat | Op::Add | Op::And if b.known().is_some() => a,
            _ => return None,
        };
        let below = leaves(words, inner, reach.checked_sub(1)?, fuel)?;
        let apply = |leaf| if is_first_known { fold(op, a, leaf) } else { fold(op, leaf, b) };
        values.extend(below.into_iter().map(|value| apply(inner.like(value)).number()));
    }
    Some(values)
}
