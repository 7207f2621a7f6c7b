//! The overlaps between accesses that a question may rule out, as C does.

use btor2::Op;
use btor2::word::{Word, Words};

use engine::invariants::{Access, Class};

use super::graph::{CutPoint, Product};
use crate::execute::symbolic::PathAccess;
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
    let plain = |it: &PathAccess| Access {
        happens: it.path,
        start: it.access.address,
        size: it.access.size,
        is_aligned: false,
        class: Class::default(),
    };
    pairs.filter(is_apart).map(|[a, b]| plain(a).misses(words, plain(b))).collect()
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
