//! One form for a read, in whichever order independent writes have come before it.
//!
//! Writes that cannot hit its cell are dropped, and so are those that are overwritten. The rest are
//! put in Foata's normal form: each as early as the writes that it may overlap allow.

use btor2::Op;
use btor2::word::{Word, Words};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::accesses::{Access, Class};

/// The normal form takes time in the square of this.
const MAX_WRITES: usize = 600;

pub struct Stores<'a> {
    words: &'a Words,
    /// The accesses that surely happen, by their bases and each with its offset.
    accesses: FxHashMap<Word, Vec<(u64, Access)>>,
    cells: FxHashMap<Word, Cell>,
    /// The bases of the indices that may be equal to one with another base.
    pub undecided: FxHashSet<Word>,
}

#[derive(Clone)]
struct Cell {
    base: Word,
    offset: u64,
    bounds: (u64, u64),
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
                    || self
                        .classes
                        .iter()
                        .any(|own| other.classes.iter().any(|&it| own.excludes(it)))
            }
        }
    }
}

impl<'a> Stores<'a> {
    pub fn new(words: &'a Words) -> Self {
        let (accesses, cells, undecided) = Default::default();
        Self { words, accesses, cells, undecided }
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
            Cell { base, offset, bounds: words.range(index).unsigned(), classes }
        };
        self.cells.entry(index).or_insert_with(new).clone()
    }

    pub fn read(&mut self, whole: Word, index: Word) -> Word {
        let (words, wanted, mut array) = (self.words, self.cell(index), whole);
        let (mut writes, mut written) = (Vec::new(), FxHashSet::default());
        while let Some((Op::Write, [earlier, at, value])) = words.view(array) {
            if at == index {
                array = words.filled(index.width(), value);
                break;
            }
            let cell = self.cell(at);
            if !cell.is_apart(&wanted) && written.insert(at) {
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
        words.read(
            writes
                .into_iter()
                .fold(array, |array, (_, _, at, value)| words.write(array, at, value)),
            index,
        )
    }
}
