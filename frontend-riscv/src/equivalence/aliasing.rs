//! The overlaps between accesses that a question may rule out, as C does.

use std::collections::{BTreeMap, BTreeSet};

use btor2::Op;
use btor2::word::{Word, Words, signed};

use engine::invariants::{Access, Class};

use super::graph::{CutPoint, Product};
use crate::execute::symbolic::{PathAccess, PathCopy, PathType, Stops};
use crate::question::Separation;

/// The pairs grow with the square of this.
const MAX_ACCESSES: usize = 96;

/// The classes of accesses that are no types.
const UNADDRESSED: u128 = 1;
const LOCAL: u128 = 2;
/// Each of the first calls of `memcpy` has a class for its target.
const MAX_COPIES: u32 = 16;
const FIRST_COPY: u32 = 2;
const OWN_CLASSES: u32 = FIRST_COPY + MAX_COPIES;
const UNRELATED: Class = Class { group: 0, own: 0, excludes: 0 };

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
        class: UNRELATED,
    };
    pairs.filter(is_apart).map(|[a, b]| plain(a).misses(words, plain(b))).collect()
}

/// The accesses of a step of which some cannot overlap: by their types, as the two ends of a copy,
/// or as one is to a variable that the pointer of the other cannot lead to.
pub fn classified(product: &Product, stops: &Stops) -> Vec<Access> {
    let (query, typed) = (product.query, typed(product, &stops.types));
    let placed = stops.accesses.iter().filter_map(
        |&PathAccess { access, path, is_by_parameter, .. }| {
            let (own, excludes) = match access.address.known() {
                Some(address) if query.unaddressed.contains(address) => (UNADDRESSED, 0),
                Some(address) if query.layout.stack.contains(&address) => (LOCAL, 0),
                None if access.is_foreign == Word::TRUE => {
                    (0, UNADDRESSED | if is_by_parameter { LOCAL } else { 0 })
                }
                _ => return None,
            };
            Some(Access {
                happens: path,
                start: access.address,
                size: access.size,
                is_aligned: false,
                class: Class { own, excludes, ..UNRELATED },
            })
        },
    );
    let placed = Vec::from_iter(placed);
    let copies = stops.copies.iter().zip(FIRST_COPY..OWN_CLASSES).flat_map(
        |(&PathCopy { addresses: [to, from], size, path }, bit)| {
            let happens = product.words.and(path, product.words.differ(to, from));
            [(to, 1 << bit, 0), (from, 0, 1 << bit)].map(|(start, own, excludes)| Access {
                happens,
                start,
                size,
                is_aligned: false,
                class: Class { own, excludes, ..UNRELATED },
            })
        },
    );
    let present = placed.iter().fold(0, |all, it| all | it.class.own);
    let mut seen = BTreeSet::new();
    let all = typed
        .into_iter()
        .chain(copies)
        .chain(placed.into_iter().filter(|it| (it.class.own | it.class.excludes) & present != 0));
    all.filter(|it| seen.insert(*it)).collect()
}

/// Each of the first writes is a class of its own. A read stays off one whose type it may not alias,
/// unless a write between the two can have given the bytes another type.
fn typed(product: &Product, accesses: &[PathType]) -> Vec<Access> {
    let (words, query, types) =
        (product.words, product.query, &product.query.sides[0].program.types);
    let writes = accesses.iter().enumerate().filter(|(_, it)| it.access.is_write);
    let bits =
        BTreeMap::from_iter(writes.map(|it| it.0).zip((OWN_CLASSES..u128::BITS).map(|it| 1 << it)));
    let conflict = |a: &PathType, b: &PathType| types.conflict(a.access, b.access);
    let is_beside = |a: &PathType, b: &PathType| {
        let distance =
            words.subtract(b.address, a.address).known().map(|it| signed(it, query.xlen));
        distance.is_some_and(|it| it >= a.access.size.into() || it <= -i64::from(b.access.size))
    };
    let excluded = |at: usize, own: &PathType| {
        let is_always_apart = |write: &PathType| {
            conflict(write, own)
                && (query.separation == Separation::ByType
                    || types.are_of_one_struct(write.access, own.access))
        };
        let always = bits.iter().filter(|&(&index, _)| is_always_apart(&accesses[index]));
        let (mut excludes, mut retyping) = (always.fold(0, |all, (_, bit)| all | bit), Vec::new());
        let earlier = accesses[..at]
            .iter()
            .enumerate()
            .rev()
            .filter(|(_, it)| it.access.is_write && !own.access.is_write);
        for (index, write) in earlier.take(MAX_ACCESSES) {
            if !conflict(write, own) {
                retyping.extend((!is_beside(write, own)).then_some(write));
            } else if retyping.iter().all(|it| is_beside(write, it)) {
                excludes |= bits.get(&index).unwrap_or(&0);
            }
        }
        excludes
    };
    let access = |(at, it): (usize, &PathType)| Access {
        happens: it.path,
        start: it.address,
        size: it.access.size,
        is_aligned: it.access.is_aligned,
        class: Class {
            own: bits.get(&at).copied().unwrap_or(0),
            excludes: excluded(at, it),
            ..UNRELATED
        },
    };
    accesses.iter().enumerate().map(access).collect()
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
