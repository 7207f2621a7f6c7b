//! Part of memory: scalars for what was written at known addresses, on top of an array.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::rc::Rc;

use btor2::word::{Word, Words, little_endian};

use crate::machine::{Context, Provenance, Shadow, Value};

#[derive(Clone)]
pub struct Space {
    /// By first address. They do not overlap, and none wraps around.
    pub cells: Rc<BTreeMap<u64, Value>>,
    /// An array for the bytes, one for their provenances, and one for each field of their shadows.
    pub arrays: Value,
    /// The same at entry.
    first: Value,
}

fn size(value: Value) -> u64 {
    (value.word.width() / 8).into()
}

impl Space {
    pub fn new(Context { words, query, .. }: Context, bytes: Word) -> Self {
        let provenance = words.filled(query.xlen, Provenance::CALLER.word());
        let blank = Shadow::NONE.fields(words, query.xlen).map(|it| words.filled(query.xlen, it));
        let arrays = Value { word: bytes, provenance, shadow: Shadow::from_fields(words, blank) };
        Self { cells: Rc::default(), arrays, first: arrays }
    }

    pub fn reset(&mut self, bytes: Word) {
        (self.cells, self.arrays) = (Rc::default(), Value { word: bytes, ..self.first });
    }

    pub fn first_bytes(&self) -> Word {
        self.first.word
    }

    /// Whether a pointer with an object may have gone into the array.
    pub fn hides_shadows(&self) -> bool {
        self.arrays.shadow != self.first.shadow
    }

    /// The cells that hold a byte of `range`, the last one first.
    fn overlapping(&self, range: RangeInclusive<u64>) -> impl Iterator<Item = (u64, Value)> {
        let below = self.cells.range(..=*range.end()).rev().map(|(&start, &cell)| (start, cell));
        below.take_while(move |&(start, cell)| start + (size(cell) - 1) >= *range.start())
    }

    pub fn load(&self, context: Context, address: u64, length: u64) -> Value {
        let words = context.words;
        let part = |address: u64, length: u64| {
            let (start, cell) = self.overlapping(address..=address).next()?;
            let low = 8 * (address - start) as u32;
            (address - start + length <= size(cell))
                .then(|| cell.map(|word| words.slice(word, low, 8 * length as u32)))
        };
        part(address, length).unwrap_or_else(|| {
            let byte =
                |address| part(address, 1).unwrap_or_else(|| self.stored_byte(context, address));
            join(words, &(address..=address + (length - 1)).map(byte).collect::<Vec<_>>())
        })
    }

    fn stored_byte(&self, Context { words, query, .. }: Context, address: u64) -> Value {
        let index = Word::new(query.xlen, address);
        let byte = self.read(words, index);
        if query.fixed.contains(address) && byte.word == words.read(self.first.word, index) {
            return byte.map(|word| word.like(query.fixed_byte(address).into()));
        }
        byte
    }

    /// Whether nothing was written at `address`, and the file has the plain number `value` there.
    pub fn starts_with(&self, Context { query, .. }: Context, address: u64, value: Value) -> bool {
        let (last, is_plain) =
            (address + (size(value) - 1), value == Value::new(value.word, Provenance::CALLER));
        is_plain
            && self.arrays == self.first
            && query.fixed.covers(address, last)
            && value.word.known()
                == Some(little_endian((address..=last).map(|at| query.fixed_byte(at))))
            && self.overlapping(address..=last).next().is_none()
    }

    pub fn store(&mut self, words: &Words, address: u64, value: Value) {
        let last = address + (size(value) - 1);
        let hit: Vec<_> = self.overlapping(address..=last).collect();
        let cells = Rc::make_mut(&mut self.cells);
        for (start, cell) in hit {
            let part = |from: u64, length: u64| {
                cell.map(|word| words.slice(word, 8 * from as u32, 8 * length as u32))
            };
            let end = start + (size(cell) - 1);
            cells.remove(&start);
            cells.extend((start < address).then(|| (start, part(0, address - start))));
            cells.extend((end > last).then(|| (last + 1, part(last + 1 - start, end - last))));
        }
        cells.insert(address, value);
    }

    /// A byte of the array, whatever cells lie on top of it.
    pub fn read(&self, words: &Words, index: Word) -> Value {
        let read = |array| words.read(array, index);
        let shadow =
            if self.hides_shadows() { self.arrays.shadow.map(words, read) } else { Shadow::NONE };
        Value { word: read(self.arrays.word), provenance: read(self.arrays.provenance), shadow }
    }

    /// Writes to the array, whatever cells lie on top of it.
    pub fn write(&mut self, words: &Words, address: Word, value: Value) {
        for (offset, byte) in (0..).zip(words.split_bytes(value.word)) {
            let index = words.offset(address, offset);
            self.arrays.word = words.write(self.arrays.word, index, byte);
            self.arrays.provenance = words.write(self.arrays.provenance, index, value.provenance);
            if value.shadow != Shadow::NONE || self.hides_shadows() {
                let (arrays, fields) = (
                    self.arrays.shadow.fields(words, 0),
                    value.shadow.fields(words, index.width()),
                );
                let written = std::array::from_fn(|at| words.write(arrays[at], index, fields[at]));
                self.arrays.shadow = Shadow::from_fields(words, written);
            }
        }
    }

    /// The same memory, with the cells in `range` moved into the array.
    pub fn flushed(&self, context: Context, range: RangeInclusive<u64>) -> Self {
        let mut flushed = self.clone();
        for (start, cell) in self.overlapping(range) {
            Rc::make_mut(&mut flushed.cells).remove(&start);
            flushed.write(context.words, Word::new(context.query.xlen, start), cell);
        }
        flushed
    }

    /// The cells that `combine` makes from the address and the contents of both spaces, wherever
    /// either has a cell.
    pub fn combined_cells(
        &self,
        context: Context,
        other: &Self,
        mut combine: impl FnMut(u64, Value, Value) -> Value,
    ) -> BTreeMap<u64, Value> {
        let extents = |space: &Self| {
            space.cells.iter().map(|(&start, &cell)| (start, size(cell))).collect::<Vec<_>>()
        };
        let (own, theirs) = (extents(self), extents(other));
        if own == theirs {
            let pairs = self.cells.iter().zip(other.cells.values());
            return pairs.map(|((&start, &a), &b)| (start, combine(start, a, b))).collect();
        }
        let edges =
            |&(start, size): &(u64, u64)| [start.into(), u128::from(start) + u128::from(size)];
        let edges: BTreeSet<u128> = own.iter().chain(&theirs).flat_map(edges).collect();
        let pieces = edges
            .iter()
            .zip(edges.iter().skip(1))
            .map(|(&start, &end)| (start as u64, (end - start) as u64));
        pieces
            .filter(|&(start, _)| {
                [self, other].iter().any(|space| space.overlapping(start..=start).next().is_some())
            })
            .map(|(start, size)| {
                (
                    start,
                    combine(
                        start,
                        self.load(context, start, size),
                        other.load(context, start, size),
                    ),
                )
            })
            .collect()
    }
}

/// The value with these bytes, the lowest first.
pub fn join(words: &Words, bytes: &[Value]) -> Value {
    let word = words.join_bytes(&bytes.iter().map(|byte| byte.word).collect::<Vec<_>>());
    Value { word, provenance: Value::provenance_of(words, bytes), shadow: bytes[0].shadow }
}
