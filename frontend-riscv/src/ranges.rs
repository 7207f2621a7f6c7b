//! Sets of addresses.

use std::ops::Range;

/// A set of addresses, as sorted ranges that neither overlap nor touch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RangeSet(Vec<Range<u64>>);

impl RangeSet {
    pub fn insert(&mut self, range: Range<u64>) {
        if range.is_empty() {
            return;
        }
        let first = self.0.partition_point(|other| other.end < range.start);
        let end = self.0.partition_point(|other| other.start <= range.end);
        let joined = self.0[first..end]
            .iter()
            .fold(range, |all, other| all.start.min(other.start)..all.end.max(other.end));
        self.0.splice(first..end, [joined]);
    }

    pub fn remove(&mut self, range: Range<u64>) {
        let first = self.0.partition_point(|other| other.end <= range.start);
        let end = self.0.partition_point(|other| other.start < range.end);
        if !range.is_empty() && first < end {
            let rest = [self.0[first].start..range.start, range.end..self.0[end - 1].end];
            self.0.splice(first..end, rest.into_iter().filter(|rest| !rest.is_empty()));
        }
    }

    pub fn contains(&self, address: u64) -> bool {
        !self.touching(address, address).is_empty()
    }

    /// Whether every address from `first` to `last` is in the set.
    pub fn covers(&self, first: u64, last: u64) -> bool {
        matches!(self.touching(first, last), [range] if range.start <= first && last < range.end)
    }

    /// The ranges that hold an address from `first` to `last`.
    pub fn touching(&self, first: u64, last: u64) -> &[Range<u64>] {
        let after = &self.0[self.0.partition_point(|range| range.end <= first)..];
        &after[..after.partition_point(|range| range.start <= last)]
    }

    /// The parts of the set that lie in `window`.
    pub fn within(&self, window: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        (self.touching(window.start, window.end).iter())
            .map(move |range| range.start.max(window.start)..range.end.min(window.end))
            .filter(|part| !part.is_empty())
    }

    pub fn ranges(&self) -> &[Range<u64>] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The smallest range that holds the set.
    pub fn span(&self) -> Range<u64> {
        self.0.first().zip(self.0.last()).map_or(0..0, |(first, last)| first.start..last.end)
    }
}

impl Extend<Range<u64>> for RangeSet {
    fn extend<I: IntoIterator<Item = Range<u64>>>(&mut self, ranges: I) {
        ranges.into_iter().for_each(|range| self.insert(range));
    }
}

impl FromIterator<Range<u64>> for RangeSet {
    fn from_iter<I: IntoIterator<Item = Range<u64>>>(ranges: I) -> Self {
        let mut set = Self::default();
        set.extend(ranges);
        set
    }
}

/// The `size` addresses from `start` on, cut off at the end of the address space.
pub fn extent(start: u64, size: u64) -> Range<u64> {
    start..start.saturating_add(size)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_table_of_flags() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut set, mut flags) = (RangeSet::default(), [false; 64]);
        for _ in 0..2000 {
            let (start, is_added) = (random.usize(..56), random.bool());
            let end = start + random.usize(..8);
            flags[start..end].fill(is_added);
            let change = if is_added { RangeSet::insert } else { RangeSet::remove };
            change(&mut set, start as u64..end as u64);
            for at in 0..63 {
                assert_eq!(set.contains(at as u64), flags[at]);
                assert_eq!(set.covers(at as u64, at as u64 + 1), flags[at] && flags[at + 1]);
            }
        }
    }
}
