//! Looks up one of several addresses, by the bits that tell them apart.

use btor2::word::{Word, Words};

use crate::machine::Value;
use crate::words::PathCondition;

/// A smaller table is left open to rewriting.
const MIN_SEALED_ENTRIES: usize = 9;

/// The same as [`select`], and tells the value sets of a table of constants.
pub fn look_up(
    words: &Words,
    facts: &PathCondition,
    address: Word,
    addresses: &[u64],
    entry: &dyn Fn(u64) -> Value,
) -> Value {
    let sets = facts.sets.as_ref().filter(|_| addresses.len() >= MIN_SEALED_ENTRIES);
    let Some(sets) = sets else { return select(words, address, addresses, entry) };
    let entries: Vec<Value> = addresses.iter().copied().map(entry).collect();
    let entry = |at: u64| entries[addresses.partition_point(|&other| other < at)];
    let value = select(words, address, addresses, &entry);
    if entries.iter().any(|entry| entry.word.known().is_none()) {
        return value;
    }
    let value = value.map(|word| words.seal(word));
    sets.define(words, value.word, address, |at| entry(selected(addresses, at)).word.number());
    value
}

/// The one of the `addresses` that [`select`] takes `address` for, even if it is none of them.
fn selected(mut addresses: &[u64], address: u64) -> u64 {
    let base = addresses[0];
    while let Some((bit, lower, upper)) = halves(addresses, base) {
        addresses = if address.wrapping_sub(base) >> bit & 1 == 1 { upper } else { lower };
    }
    addresses[0]
}

/// The highest bit in which the distances from `base` differ, and the addresses without and with it.
fn halves(addresses: &[u64], base: u64) -> Option<(u32, &[u64], &[u64])> {
    let &[first, .., last] = addresses else { return None };
    let bit = ((first - base) ^ (last - base)).ilog2();
    let middle = addresses.partition_point(|address| (address - base) >> bit & 1 == 0);
    Some((bit, &addresses[..middle], &addresses[middle..]))
}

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
        let Some((bit, lower, upper)) = halves(addresses, self.base) else {
            return (self.entry)(addresses[0]);
        };
        Value::ite(
            self.words,
            self.words.bit(self.offset, bit),
            self.among(upper),
            self.among(lower),
        )
    }
}
