//! One form for a read, in whichever order independent writes have come before it.
//!
//! Writes that cannot hit its cell are dropped, and so are those that are overwritten. The rest are
//! put in Foata's normal form: each as early as the writes that it may overlap allow.

use btor2::Op;
use btor2::word::{Substitution, Word, Words};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::accesses::{Access, Class};

/// The normal form takes time in the square of this.
const MAX_WRITES: usize = 600;

pub struct Stores<'a> {
    words: &'a Words,
    /// The values of some conditions.
    known: &'a Substitution,
    /// The accesses that surely happen, by their bases and each with its offset.
    accesses: FxHashMap<Word, Vec<(u64, Access)>>,
    cells: FxHashMap<Word, Cell>,
    /// The bases of the indices that may be equal to one with another base.
    pub undecided: FxHashSet<Word>,
    /// Each read, by its index and its result, with the equation under which it sees the last write.
    reads: Vec<(Word, Word, Option<Word>)>,
}

#[derive(Clone)]
struct Cell {
    base: Word,
    offset: u64,
    bounds: (u64, u64),
    /// A power of two, and a number that the index is congruent to modulo that.
    residue: (u64, u64),
    classes: SmallVec<[Class; 2]>,
}

/// An index as a base and a constant.
pub fn split(words: &Words, index: Word) -> (Word, u64) {
    let offset = words.constant_part(index);
    (words.offset(index, offset.wrapping_neg()), offset)
}

impl Cell {
    fn is_apart(&self, other: &Self) -> bool {
        match self.base == other.base {
            true => self.offset != other.offset,
            false => {
                self.bounds.1 < other.bounds.0
                    || other.bounds.1 < self.bounds.0
                    || !self
                        .residue
                        .1
                        .wrapping_sub(other.residue.1)
                        .is_multiple_of(self.residue.0.min(other.residue.0))
                    || self
                        .classes
                        .iter()
                        .any(|own| other.classes.iter().any(|&it| own.excludes(it)))
            }
        }
    }
}

impl<'a> Stores<'a> {
    pub fn new(words: &'a Words, known: &'a Substitution) -> Self {
        let (accesses, cells, undecided, reads) = Default::default();
        Self { words, known, accesses, cells, undecided, reads }
    }

    /// The equations on which it depends whether two reads of one cell agree.
    pub fn aliases(&self) -> Vec<Word> {
        let mut results = FxHashMap::<Word, FxHashSet<Word>>::default();
        for &(index, result, _) in &self.reads {
            results.entry(index).or_default().insert(result);
        }
        self.reads.iter().filter(|it| results[&it.0].len() > 1).filter_map(|it| it.2).collect()
    }

    /// Hears of an access that surely happens.
    pub fn note(&mut self, access: Access) {
        let (base, offset) = split(self.words, access.start);
        self.accesses.entry(base).or_default().push((offset, access));
        for at in 0..access.size {
            self.cells.remove(&self.words.offset(access.start, at.into()));
        }
    }

    fn cell(&mut self, index: Word) -> Cell {
        let words = self.words;
        let new = || {
            let (base, offset) = split(words, index);
            let covers = |(start, it): &&(u64, Access)| {
                index.like(offset.wrapping_sub(*start)).number() < it.size.into()
            };
            let mut classes = SmallVec::<[Class; 2]>::new();
            for (_, Access { class, .. }) in
                self.accesses.get(&base).into_iter().flatten().filter(covers)
            {
                match classes.iter_mut().find(|it| it.group == class.group) {
                    Some(it) => {
                        (it.own, it.excludes) = (it.own | class.own, it.excludes | class.excludes)
                    }
                    None => classes.push(*class),
                }
            }
            let aligned = self
                .accesses
                .get(&base)
                .into_iter()
                .flatten()
                .filter(|it| it.1.is_aligned)
                .max_by_key(|it| it.1.size);
            let residue = match aligned {
                _ if base.is_zero() => (1 << 63, offset),
                Some((start, access)) => (access.size.into(), offset.wrapping_sub(*start)),
                None => (1, 0),
            };
            Cell { base, offset, residue, bounds: words.range(index).unsigned(), classes }
        };
        self.cells.entry(index).or_insert_with(new).clone()
    }

    pub fn read(&mut self, whole: Word, index: Word) -> Word {
        let (words, wanted, mut array) = (self.words, self.cell(index), whole);
        let (mut writes, mut written, mut alias) = (Vec::new(), FxHashSet::default(), None);
        while let Some((Op::Write, [earlier, at, value])) = words.view(array) {
            let cell = self.cell(at);
            let is_hit = if cell.is_apart(&wanted) { Word::FALSE } else { words.equal(at, index) };
            let is_hit = self.known.get(&is_hit).copied().unwrap_or(is_hit);
            if is_hit == Word::TRUE {
                array = words.filled(index.width(), value);
                break;
            } else if is_hit != Word::FALSE && written.insert(at) {
                // A variable that is no address stands for every cell.
                alias = alias.or(Some(is_hit).filter(|_| !wanted.classes.is_empty()));
                self.undecided.extend([cell.base, wanted.base]);
                writes.push((0, cell, at, value));
            }
            array = earlier;
        }
        if writes.len() > MAX_WRITES {
            return words.read(whole, index);
        }
        writes.reverse();
        for at in 0..writes.len() {
            let before = writes[..at].iter().filter(|it| !it.1.is_apart(&writes[at].1));
            writes[at].0 = before.map(|it| it.0 + 1).max().unwrap_or(0);
        }
        writes.sort_by_key(|(level, cell, ..)| (*level, cell.base, cell.offset));
        let array = writes
            .into_iter()
            .fold(array, |array, (_, _, at, value)| words.write(array, at, value));
        let result = words.read(array, index);
        self.reads.push((index, result, alias));
        result
    }
}
