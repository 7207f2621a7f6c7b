//! The overlaps between accesses that a question may rule out, as C does.

use btor2::Op;

use super::graph::{Product, Station};
use crate::question::Separation;
use crate::symbolic::Touch;
use crate::words::{Word, Words};

/// The pairs grow with the square of this.
const MAX_TOUCHES: usize = 96;

/// For each two accesses of a step that are assumed to be apart, that they are.
pub fn separations(product: &Product, station: &Station) -> Vec<Word> {
    let (words, separation) = (product.words, product.setting.separation);
    let touches = &station.touches[..station.touches.len().min(MAX_TOUCHES)];
    let pairs =
        touches.iter().enumerate().flat_map(|(at, a)| touches[..at].iter().map(move |b| [a, b]));
    let is_apart = |pair: &[&Touch; 2]| {
        let [a, b] = pair.map(|touch| Address::of(words, touch.access.address));
        let [size, other_size] = pair.map(|touch| touch.access.size);
        let are_fields = a.is_field && b.is_field && a.offset != b.offset;
        pair.iter().any(|touch| touch.stored.is_some())
            && pair.iter().any(|touch| touch.access.is_foreign == Word::TRUE)
            && !a.pointers.iter().any(|pointer| b.pointers.contains(pointer))
            && match separation {
                Separation::None => false,
                Separation::ByType => {
                    size.min(other_size) > 1 && (size != other_size || are_fields)
                }
                Separation::ByPointer => true,
            }
    };
    let misses = |[a, b]: [&Touch; 2]| {
        let distances = 1 - i64::from(a.access.size)..b.access.size.into();
        let meets = distances
            .map(|by| words.equal(a.access.address, words.offset(b.access.address, by as u64)));
        words.not(words.all([a.path, b.path, words.any(meets)]))
    };
    pairs.filter(is_apart).map(misses).collect()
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
