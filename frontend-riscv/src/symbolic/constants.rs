//! The bytes of the file that a model spells out, as its [`Lessons`] say. An address that may be
//! anything finds all others free.

use super::table::select;
use crate::lessons::Lessons;
use crate::machine::{Context, Value};
use crate::words::{Interval, Word};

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
