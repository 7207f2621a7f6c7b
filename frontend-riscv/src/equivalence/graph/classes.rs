//! The accesses of a source that C keeps apart.

use std::collections::{BTreeMap, BTreeSet};

use btor2::word::{Word, signed};
use engine::invariants::{Access, Class};

use super::Product;
use crate::execute::symbolic::{PathAccess, PathCopy, PathType, Stops};
use crate::question::Separation;

/// How many of the writes before a read are looked at.
const MAX_WRITES: usize = 96;

/// The classes of accesses that are no types.
const UNADDRESSED: u128 = 1;
const LOCAL: u128 = 2;
/// Each of the first calls of `memcpy` has a class for its target.
const MAX_COPIES: u32 = 16;
const FIRST_COPY: u32 = 2;
const OWN_CLASSES: u32 = FIRST_COPY + MAX_COPIES;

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
                class: Class { own, excludes, ..Class::default() },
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
                class: Class { own, excludes, ..Class::default() },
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
        for (index, write) in earlier.take(MAX_WRITES) {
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
            ..Class::default()
        },
    };
    accesses.iter().enumerate().map(access).collect()
}
