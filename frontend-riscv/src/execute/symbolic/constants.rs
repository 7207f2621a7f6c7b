//! The bytes of the file that a model concretises, as its [`Refinements`] say. An address that may be
//! anything finds all others free.

use btor2::word::{Interval, Word};

use super::table::select;
use crate::execute::refinement::Refinements;
use crate::machine::{Context, Value};

/// The byte at `address`: a constant of the file where that is concretised, and else `stored`.
pub fn with_constants(
    context: Context,
    refinements: &Refinements,
    address: Word,
    bounds: Interval,
    stored: Word,
) -> Word {
    let Context { words, query, .. } = context;
    let (first, last) = bounds.unsigned();
    let windows = refinements.concretised.within(first..last.saturating_add(1));
    windows.flat_map(|window| query.constant.within(window)).fold(stored, |others, window| {
        let is_inside =
            words.is_within(address, Interval::between(query.xlen, window.start, window.end - 1));
        let entry = |address| Value::plain(Word::new(8, query.fixed_byte(address).into()));
        words.ite(
            is_inside,
            select(words, address, &window.collect::<Vec<_>>(), &entry).word,
            others,
        )
    })
}

/// The `free` array with those first values of variables that are concretised.
pub fn first_memory(context: Context, refinements: &Refinements, free: Word) -> Word {
    let Context { words, query, .. } = context;
    let addresses = refinements.concretised.ranges().flatten();
    addresses.filter(|&address| !query.constant.contains(address)).fold(free, |array, address| {
        let byte = Word::new(8, query.fixed_byte(address).into());
        words.write(array, Word::new(query.xlen, address), byte)
    })
}
