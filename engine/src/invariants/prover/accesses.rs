//! Accesses to an array of which some are known not to overlap.

use btor2::word::{Valuation, Word, Words};

/// Some adjacent cells that are accessed if a condition holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Access {
    /// The condition.
    pub happens: Word,
    /// The first index.
    pub start: Word,
    /// The number of cells.
    pub size: u32,
    /// Whether it starts at a multiple of that, which is a power of two then.
    pub is_aligned: bool,
    /// Which others it stays off.
    pub class: Class,
}

/// Two accesses of one group are apart if one `excludes` a bit that the other has as its `own`,
/// unless they start a constant distance from each other.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Class {
    /// Nothing is known of accesses in different groups.
    pub group: usize,
    /// A set of bits.
    pub own: u128,
    /// Another.
    pub excludes: u128,
}

impl Class {
    pub(super) fn excludes(self, other: Self) -> bool {
        self.group == other.group && (self.own & other.excludes | other.own & self.excludes) != 0
    }
}

impl Access {
    /// The same with other words.
    pub fn map(self, mut change: impl FnMut(Word) -> Word) -> Self {
        Self { happens: change(self.happens), start: change(self.start), ..self }
    }

    /// What is known of `all` these accesses, and does not hold in a `state`.
    pub fn broken_rules(words: &Words, all: &[Self], state: &mut Valuation) -> Vec<Word> {
        let made = Vec::from_iter(all.iter().filter(|it| state.holds(words, it.happens)));
        let mut made =
            Vec::from_iter(made.into_iter().map(|&it| (state.number(words, it.start), it)));
        made.sort();
        let pairs = made.iter().enumerate().flat_map(|(at, &(start, first))| {
            let overlapping = made[at + 1..]
                .iter()
                .take_while(move |(other, _)| other - start < first.size.into());
            overlapping.map(move |&(_, second)| [first, second])
        });
        let clashes = pairs.filter(|[a, b]| {
            a.class.excludes(b.class) && words.subtract(a.start, b.start).known().is_none()
        });
        let askew = made
            .iter()
            .filter(|(start, it)| it.is_aligned && !start.is_multiple_of(it.size.into()));
        let aligned = |(_, it): &(u64, Self)| {
            words.or(words.not(it.happens), words.is(words.slice(it.start, 0, it.size.ilog2()), 0))
        };
        clashes.map(|[a, b]| a.misses(words, b)).chain(askew.map(aligned)).collect()
    }

    /// That they do not overlap.
    pub fn misses(self, words: &Words, other: Self) -> Word {
        let distances = 1 - i64::from(self.size)..other.size.into();
        let meets =
            distances.map(|by| words.equal(self.start, words.offset(other.start, by as u64)));
        words.not(words.all([self.happens, other.happens, words.any(meets)]))
    }
}
