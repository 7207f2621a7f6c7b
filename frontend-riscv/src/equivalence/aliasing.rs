//! The overlaps between accesses that a question may rule out, as C does.

use std::collections::BTreeSet;

use btor2::Op;
use btor2::word::{Word, Words};

use super::graph::{CutPoint, Product};
use crate::execute::symbolic::{PathAccess, PathType};
use crate::question::Separation;

/// The pairs grow with the square of this.
const MAX_ACCESSES: usize = 96;

/// For each two accesses of a step that are assumed to be apart, that they are.
pub fn separations(product: &Product, point: &CutPoint) -> Vec<Word> {
    let (words, separation) = (product.words, product.query.separation);
    let accesses = &point.accesses[..point.accesses.len().min(MAX_ACCESSES)];
    let pairs =
        accesses.iter().enumerate().flat_map(|(at, a)| accesses[..at].iter().map(move |b| [a, b]));
    let is_apart = |pair: &[&PathAccess; 2]| {
        let [a, b] = pair.map(|made| Address::of(words, made.access.address));
        let [size, other_size] = pair.map(|made| made.access.size);
        let are_fields = a.is_field && b.is_field && a.offset != b.offset;
        pair.iter().any(|made| made.stored.is_some())
            && pair.iter().any(|made| made.access.is_foreign == Word::TRUE)
            && !a.pointers.iter().any(|pointer| b.pointers.contains(pointer))
            && match separation {
                Separation::None => false,
                Separation::ByType => {
                    size.min(other_size) > 1 && (size != other_size || are_fields)
                }
                Separation::ByPointer => true,
            }
    };
    let extent = |it: &PathAccess| (it.path, it.access.address, it.access.size);
    pairs.filter(is_apart).map(|pair| misses(words, pair.map(extent))).collect()
}

/// That no two `accesses` overlap if their types forbid it. Those through one pointer are left to
/// overlap, as compilers see that and allow for it.
pub fn keeps_types(product: &Product, accesses: &[PathType]) -> Word {
    let (words, types, mut seen) =
        (product.words, &product.query.sides[0].program.types, BTreeSet::new());
    let distinct = accesses.iter().filter(|it| seen.insert((it.address, it.access, it.path)));
    let accesses = Vec::from_iter(distinct.take(MAX_ACCESSES));
    let pairs = accesses
        .iter()
        .enumerate()
        .flat_map(|(at, &a)| accesses[..at].iter().map(move |&b| [a, b]));
    let conflicting = pairs.filter(|[a, b]| {
        types.conflict(a.access, b.access) && words.subtract(a.address, b.address).known().is_none()
    });
    words.all(
        conflicting.map(|pair| misses(words, pair.map(|it| (it.path, it.address, it.access.size)))),
    )
}

/// That two accesses, each with its path, its address and its size, do not overlap.
fn misses(
    words: &Words,
    [(path, a, size), (other_path, b, other_size)]: [(Word, Word, u32); 2],
) -> Word {
    let distances = 1 - i64::from(size)..other_size.into();
    let meets = distances.map(|by| words.equal(a, words.offset(b, by as u64)));
    words.not(words.all([path, other_path, words.any(meets)]))
}

/// An address as a sum.
struct Address {
    /// The terms that are neither extended nor scaled.
    pointers: Vec<Word>,
    offset: u64,
    /// Whether it is one pointer plus a constant.
    is_field: bool,
}

impl Address {
    fn of(words: &Words, address: Word) -> Self {
        let (mut pending, mut pointers, mut indices) = (vec![address], Vec::new(), 0);
        while let Some(word) = pending.pop() {
            match words.view(word) {
                Some((Op::Add | Op::Sub, [a, b, _])) => pending.extend([a, b]),
                Some((Op::Sext(_) | Op::Mul, _)) => indices += 1,
                Some((Op::Concat, [a, b, _])) if a.known().or(b.known()).is_some() => indices += 1,
                Some(_) => pointers.push(word),
                None => {}
            }
        }
        Self {
            is_field: pointers.len() == 1 && indices == 0,
            offset: words.constant_part(address),
            pointers,
        }
    }
}
