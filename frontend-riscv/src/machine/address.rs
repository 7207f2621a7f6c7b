//! Where an address may lie.

use std::ops::Range;

use binary::ranges::RangeSet;
use btor2::word::{Interval, Word, mask};

use super::{Cpu, Provenance, Value};

/// One range of addresses, or a set of them.
pub trait Addresses {
    /// The ranges that hold an address from `first` to `last`.
    fn near(&self, first: u64, last: u64) -> impl Iterator<Item = Range<u64>>;
}

impl Addresses for RangeSet {
    fn near(&self, first: u64, last: u64) -> impl Iterator<Item = Range<u64>> {
        self.touching(first, last)
    }
}

impl Addresses for Range<u64> {
    fn near(&self, first: u64, last: u64) -> impl Iterator<Item = Range<u64>> {
        (first < self.end && self.start <= last).then(|| self.clone()).into_iter()
    }
}

impl Cpu<'_> {
    /// Whether this side is the one that has to refine a source.
    pub fn is_target(&self) -> bool {
        self.query.sides[0].is_source && !self.side.is_source
    }

    /// How far below their usual place a proof has the frames of this side.
    pub fn depth(&self) -> u64 {
        let is_second = !std::ptr::eq(self.side, &self.query.sides[0]);
        self.machine.exposure().map_or(0, |it| it.depths[usize::from(is_second)])
    }

    /// What is narrower than a register is no exact address.
    pub fn part(&self, value: Value) -> Value {
        if value.word.width() < self.query.xlen { value.inexact(self.words) } else { value }
    }

    /// `value` as the other side would have it, if it is an address in this side's file.
    pub fn shared_pointer(&self, value: Value) -> Word {
        let is_address = Provenance::IMAGE.is_in(self.words, value.provenance);
        if is_address == Word::FALSE {
            return value.word;
        }
        self.words.ite(is_address, self.shared(value.word), value.word)
    }

    pub fn shared(&self, address: Word) -> Word {
        let (first, last) = self.machine.bounds(address).unsigned();
        self.side.translation.moves(first, last).iter().fold(
            address,
            |others, (range, distance)| {
                let is_inside = self.touches(address, 1, range);
                self.words.ite(is_inside, self.words.offset(address, *distance), others)
            },
        )
    }

    /// Whether `address` lies in this side's file.
    pub fn is_mapped(&self, address: Word) -> Word {
        self.touches(address, 1, &self.side.program.image.mapped)
    }

    pub fn touches_stack(&self, address: Word, size: u32) -> Word {
        self.touches(address, size, &self.query.layout.stack)
    }

    /// Whether one of the `size` bytes at `address` lies in one of the `ranges`.
    pub fn touches(&self, address: Word, size: u32, ranges: &impl Addresses) -> Word {
        self.touches_given(self.machine.bounds(address), address, size, ranges)
    }

    pub fn touches_given(
        &self,
        bounds: Interval,
        address: Word,
        size: u32,
        ranges: &impl Addresses,
    ) -> Word {
        let width = address.width();
        // A program may have a segment for each of its globals.
        let (least, greatest) = bounds.unsigned();
        let is_wrapping = greatest > mask(width) - u64::from(size);
        let near =
            ranges.near(if is_wrapping { 0 } else { least }, greatest.saturating_add(size.into()));
        self.words.any(near.map(|range| {
            let first = range.start.wrapping_sub(u64::from(size) - 1) & mask(width);
            let starts = Interval::between(width, first, range.end - 1);
            match starts.meet(bounds) {
                None => Word::FALSE,
                Some(_) if starts.hull(bounds) == starts => Word::TRUE,
                Some(_) => self.words.is_within(address, starts),
            }
        }))
    }

    /// Whether all `size` bytes at `address` lie in one of the `ranges`.
    pub fn lies_in(&self, address: Word, size: u32, ranges: &impl Addresses) -> Word {
        let (first, last) = self.machine.bounds(address).unsigned();
        let starts =
            ranges.near(first, last).map(|it| it.start..it.end.saturating_sub(u64::from(size) - 1));
        self.words
            .any(starts.filter(|it| !it.is_empty()).map(|starts| self.touches(address, 1, &starts)))
    }
}
