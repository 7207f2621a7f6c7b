//! Lets two programs share one memory, although each has its globals at addresses of its own.
//!
//! The shared addresses are those of the first program. When the second reaches for a variable
//! that the first has too, it gets that one. The rest of it moves to where nothing else is.

use std::ops::Range;

use binary::elf::{Image, Symbol, SymbolKind};
use binary::ranges::RangeSet;
use rustc_hash::FxHashMap;

use super::{PART_SIZE, reserve};
use crate::{Error, Program};

/// Ranges of a program's own addresses, sorted, each with its distance to the shared ones.
#[derive(Clone, Default)]
pub struct Translation(Vec<(Range<u64>, u64)>);

impl Translation {
    pub fn new(first: &Program, second: &Program, taken: &mut RangeSet) -> Result<Self, Error> {
        let (theirs, own) = (&first.image, &second.image);
        if theirs.segments == own.segments && theirs.symbols.iter().eq(own.symbols.iter()) {
            return Ok(Self::default());
        }
        let (mut moves, mut rest) = (Vec::new(), own.mapped.clone());
        for (partner, symbol) in pairs(theirs, own) {
            if rest.covers(symbol.address, symbol.range().end - 1) {
                moves.push((symbol.range(), partner.address.wrapping_sub(symbol.address)));
                rest.remove(symbol.range());
            }
        }
        for part in own.mapped.ranges() {
            let base = part.start - part.start % PART_SIZE;
            let distance = reserve(taken, second, base, part.end - base)?.wrapping_sub(base);
            moves.extend(rest.within(part.clone()).map(|range| (range, distance)));
        }
        moves.sort_by_key(|(range, _)| range.start);
        Ok(Self(moves))
    }

    pub fn is_identity(&self) -> bool {
        self.0.is_empty()
    }

    /// The moves of the addresses from `first` to `last`.
    pub fn moves(&self, first: u64, last: u64) -> &[(Range<u64>, u64)] {
        let after = &self.0[self.0.partition_point(|(range, _)| range.end <= first)..];
        &after[..after.partition_point(|(range, _)| range.start <= last)]
    }

    pub fn shared(&self, address: u64) -> u64 {
        address
            .wrapping_add(self.moves(address, address).first().map_or(0, |&(_, distance)| distance))
    }

    /// The own address that moves to `shared`.
    pub fn source(&self, shared: u64) -> u64 {
        let back = |(range, distance): &(Range<u64>, u64)| {
            Some(shared.wrapping_sub(*distance)).filter(|own| range.contains(own))
        };
        self.0.iter().find_map(back).unwrap_or(shared)
    }

    /// The shared addresses of a set of own ones.
    pub fn images(&self, own: &RangeSet) -> impl Iterator<Item = Range<u64>> {
        let unmoved = own.ranges().filter(|_| self.is_identity());
        unmoved.chain(self.0.iter().flat_map(|(range, distance)| {
            let moved = |part: Range<u64>| {
                part.start.wrapping_add(*distance)..part.end.wrapping_add(*distance)
            };
            own.within(range.clone()).map(moved)
        }))
    }
}

/// The objects of each program that share their memory but may not share their value: they start
/// with different bytes, and either the start counts or they may be constants.
pub fn unclear_objects(first: &Program, second: &Program, initial_data: bool) -> [RangeSet; 2] {
    fn start<'a>(image: &'a Image, symbol: &Symbol) -> Option<&'a [u8]> {
        let is_known = image.initialised.covers(symbol.address, symbol.range().end - 1);
        is_known.then(|| image.leading_bytes(symbol.range()))
    }
    let is_variable = |program: &Program, symbol: &Symbol| {
        program.debug.static_at(symbol.address).is_some_and(|entry| entry.is_writable_object())
    };
    let mut unclear = [RangeSet::default(), RangeSet::default()];
    for (a, b) in pairs(&first.image, &second.image) {
        let is_unclear = match (start(&first.image, a), start(&second.image, b)) {
            (one, other) if one == other => false,
            _ if initial_data => true,
            (Some(_), Some(_)) => !is_variable(first, a) || !is_variable(second, b),
            _ => false,
        };
        if is_unclear {
            unclear[0].insert(a.range());
            unclear[1].insert(b.range());
        }
    }
    unclear
}

/// The variables that have one name and size in both images, in the order of the second.
fn pairs<'a>(first: &'a Image, second: &'a Image) -> Vec<(&'a Symbol, &'a Symbol)> {
    let partners = variables(first);
    let mut variables: Vec<_> = variables(second).into_iter().collect();
    variables.sort_by_key(|(name, symbol)| (symbol.address, *name));
    let pairs =
        variables.into_iter().filter_map(|(name, symbol)| Some((*partners.get(name)?, symbol)));
    pairs.filter(|(partner, symbol)| partner.size == symbol.size).collect()
}

/// The variables that a name tells from all others. Compilers number a function's static
/// variables as they please, so `count.0` and `count.3` are one name.
fn variables(image: &Image) -> FxHashMap<&str, &Symbol> {
    let mut found: FxHashMap<&str, Vec<&Symbol>> = FxHashMap::default();
    for symbol in image.symbols.iter() {
        let is_variable = matches!(symbol.kind, SymbolKind::Object | SymbolKind::Import);
        if is_variable && symbol.size > 0 && image.constant.within(symbol.range()).next().is_none()
        {
            found.entry(symbol.unnumbered().unwrap_or(&symbol.name)).or_default().push(symbol);
        }
    }
    let named = found.into_iter().flat_map(|(stem, symbols)| {
        let is_alone = symbols.len() == 1;
        let is_unique = |symbol: &&Symbol| {
            symbols.iter().filter(|other| other.name == symbol.name).count() == 1
        };
        let keyed = symbols
            .iter()
            .copied()
            .filter(is_unique)
            .map(|symbol| (if is_alone { stem } else { &symbol.name[..] }, symbol));
        keyed.collect::<Vec<_>>()
    });
    named.collect()
}
