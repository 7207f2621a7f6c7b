//! Fits equations `word = factor * counter ± base + constant` to samples.
//!
//! All affine relations among a thousand words would take more than a thousand samples, or be
//! coincidences. These have at most two unknowns, so a handful of samples tell them.

use btor2::word::{Word, Words};
use btor2::{mask, signed};

/// How many equations of each form one variable gets. More are mostly coincidences.
const MAX_EQUATIONS: usize = 3;
/// A larger factor is no size of an element.
const MAX_FACTOR: i64 = 1 << 16;
/// With fewer samples, two unknown numbers fit anything.
const MIN_SAMPLES: usize = 4;

/// A word with its value in each sample.
#[derive(Clone)]
pub struct Column {
    /// The word.
    pub word: Word,
    /// In the same order for all columns.
    pub values: Vec<u64>,
}

/// A column, cut or extended to some width.
#[derive(Clone, Copy)]
struct Resized<'a> {
    column: &'a Column,
    is_signed: bool,
}

impl Column {
    /// The value, if it is the same in all samples.
    pub fn constant(&self) -> Option<u64> {
        self.values.first().copied().filter(|first| self.values.iter().all(|value| value == first))
    }

    fn resized(&self, width: u32) -> impl Iterator<Item = Resized<'_>> {
        let count = if (2..width).contains(&self.word.width()) { 2 } else { 1 };
        [false, true].into_iter().take(count).map(|is_signed| Resized { column: self, is_signed })
    }

    /// The values that differ from one of the `terms` only by a constant.
    pub fn copies<'a>(&self, words: &Words, terms: impl Iterator<Item = &'a Column>) -> Vec<Word> {
        let width = self.word.width();
        let mut found: Vec<(Resized, u64)> = (terms.flat_map(|term| term.resized(width)))
            .filter_map(|term| Some((term, self.residue(|at| term.at(at))?)))
            .collect();
        // The upper bits of a wider word are hard for the solver, and an offset may be luck.
        found.sort_by_key(|&(term, offset)| (offset != 0, term.column.word.width() > width));
        let values =
            found.into_iter().map(|(term, offset)| words.offset(term.word(words, width), offset));
        first_few(values)
    }

    /// The values that are a multiple of one of the `counters`, plus or minus one of the `bases`.
    pub fn lines(&self, words: &Words, counters: &[&Column], bases: &[&Column]) -> Vec<Word> {
        let width = self.word.width();
        let signed_bases = bases
            .iter()
            .flat_map(|base| base.resized(width))
            .flat_map(|base| [1, u64::MAX].map(|sign| Some((base, sign))));
        let signed_bases: Vec<_> = [None].into_iter().chain(signed_bases).collect();
        let mut found = Vec::new();
        for counter in counters
            .iter()
            .flat_map(|counter| counter.resized(width))
            .filter(|_| self.values.len() >= MIN_SAMPLES)
        {
            let change = |at: usize| signed(counter.at(at).wrapping_sub(counter.at(0)), width);
            let moved = (1..self.values.len()).filter(|&at| change(at) != 0);
            let Some(near) = moved.min_by_key(|&at| change(at).unsigned_abs()) else { continue };
            for &base in &signed_bases {
                let start = |at| base.map_or(0, |(base, sign)| base.at(at).wrapping_mul(sign));
                let rest = |at: usize| self.values[at].wrapping_sub(start(at));
                let factor =
                    signed(rest(near).wrapping_sub(rest(0)), width).wrapping_div(change(near));
                let is_own = base.is_some_and(|(base, _)| base.column.word == counter.column.word);
                if factor == 0 || !(-MAX_FACTOR..=MAX_FACTOR).contains(&factor) || is_own {
                    continue;
                }
                let line = |at| start(at).wrapping_add(counter.at(at).wrapping_mul(factor as u64));
                found.extend(
                    self.residue(line).map(|offset| (counter, factor as u64, base, offset)),
                );
            }
        }
        found.sort_by_key(|&(.., offset)| signed(offset, width).unsigned_abs().checked_ilog2());
        first_few(found.into_iter().map(|(counter, factor, base, offset)| {
            let terms = base
                .into_iter()
                .chain([(counter, factor)])
                .map(|(term, factor)| (term.word(words, width), factor));
            words.weighted_sum(self.word.like(offset), terms)
        }))
    }

    /// What is left of each value beside `part`, if that is the same in all samples.
    fn residue(&self, part: impl Fn(usize) -> u64) -> Option<u64> {
        let left = |at: usize| self.values[at].wrapping_sub(part(at)) & mask(self.word.width());
        (1..self.values.len()).all(|at| left(at) == left(0)).then(|| left(0))
    }
}

impl Resized<'_> {
    fn at(self, sample: usize) -> u64 {
        let value = self.column.values[sample];
        if self.is_signed { signed(value, self.column.word.width()) as u64 } else { value }
    }

    fn word(self, words: &Words, width: u32) -> Word {
        words.extend(self.column.word, width, self.is_signed)
    }
}

fn first_few(values: impl Iterator<Item = Word>) -> Vec<Word> {
    let mut seen = std::collections::BTreeSet::new();
    values.filter(|&value| seen.insert(value)).take(MAX_EQUATIONS).collect()
}
