//! Sets of addresses.

use std::ops::Range;

/// A set of addresses. Unlike the set inside, it takes empty ranges, which damaged files have.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RangeSet(rangemap::RangeSet<u64>);

impl RangeSet {
    pub fn insert(&mut self, range: Range<u64>) {
        if !range.is_empty() {
            self.0.insert(range);
        }
    }

    pub fn remove(&mut self, range: Range<u64>) {
        if !range.is_empty() {
            self.0.remove(range);
        }
    }

    pub fn without(mut self, ranges: impl IntoIterator<Item = Range<u64>>) -> Self {
        ranges.into_iter().for_each(|range| self.remove(range));
        self
    }

    pub fn contains(&self, address: u64) -> bool {
        self.0.contains(&address)
    }

    /// Whether every address from `first` to `last` is in the set.
    pub fn covers(&self, first: u64, last: u64) -> bool {
        self.0.get(&first).is_some_and(|range| last < range.end)
    }

    /// Whether any is.
    pub fn meets(&self, first: u64, last: u64) -> bool {
        self.touching(first, last).next().is_some()
    }

    /// The ranges that hold an address from `first` to `last`.
    pub fn touching(&self, first: u64, last: u64) -> impl Iterator<Item = Range<u64>> {
        self.0.overlapping(first..last.saturating_add(1)).cloned()
    }

    /// The parts of the set that lie in `window`.
    pub fn within(&self, window: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        (self.0.overlapping(window.clone()))
            .map(move |range| range.start.max(window.start)..range.end.min(window.end))
            .filter(|part| !part.is_empty())
    }

    /// Sorted. They neither overlap nor touch.
    pub fn ranges(&self) -> impl Iterator<Item = Range<u64>> {
        self.0.iter().cloned()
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
