//! Looks up one of several addresses, by the bits that tell them apart.

use crate::lessons::Lessons;
use crate::machine::{Context, Value};
use crate::words::{Interval, Word, Words};

/// The entry for `address`, which is one of the sorted `addresses`. There must be at least one.
pub fn select(
    words: &Words,
    address: Word,
    addresses: &[u64],
    entry: &dyn Fn(u64) -> Value,
) -> Value {
    let base = addresses[0];
    Table { words, base, offset: words.offset(address, base.wrapping_neg()), entry }
        .among(addresses)
}

struct Table<'a> {
    words: &'a Words,
    base: u64,
    offset: Word,
    entry: &'a dyn Fn(u64) -> Value,
}

impl Table<'_> {
    /// It recurses once for each bit of an address.
    fn among(&self, addresses: &[u64]) -> Value {
        let &[first, .., last] = addresses else { return (self.entry)(addresses[0]) };
        let bit = ((first - self.base) ^ (last - self.base)).ilog2();
        let middle = addresses.partition_point(|address| (address - self.base) >> bit & 1 == 0);
        let (lower, upper) = addresses.split_at(middle);
        Value::ite(
            self.words,
            self.words.bit(self.offset, bit),
            self.among(upper),
            self.among(lower),
        )
    }
}

/// The byte at `address`: a constant of the file where that is spelt out, and else `stored`.
pub fn with_constants(
    context: Context,
    lessons: &Lessons,
    address: Word,
    bounds: Interval,
    stored: Word,
) -> Word {
    let Context { words, setting, .. } = context;
    let (first, last) = bounds.unsigned();
    let windows = lessons.spelt_out.within(first..last.saturating_add(1));
    windows.flat_map(|window| setting.constant.within(window)).fold(stored, |others, window| {
        let is_inside =
            words.is_within(address, Interval::between(setting.xlen, window.start, window.end - 1));
        let entry = |address| Value::plain(Word::new(8, setting.fixed_byte(address).into()));
        words.ite(
            is_inside,
            select(words, address, &window.collect::<Vec<_>>(), &entry).word,
            others,
        )
    })
}

/// The `free` array with those first values of variables that are spelt out.
pub fn first_memory(context: Context, lessons: &Lessons, free: Word) -> Word {
    let Context { words, setting, .. } = context;
    let addresses = lessons.spelt_out.ranges().iter().cloned().flatten();
    addresses.filter(|&address| !setting.constant.contains(address)).fold(free, |array, address| {
        let byte = Word::new(8, setting.fixed_byte(address).into());
        words.write(array, Word::new(setting.xlen, address), byte)
    })
}
