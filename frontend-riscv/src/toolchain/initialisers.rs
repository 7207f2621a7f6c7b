//! Bounds the pointers in static initialisers that have decayed from an array in a struct, or from
//! a row.
//!
//! The file has only a symbol and an offset for each. The source says which array is meant, and
//! DWARF where that lies.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use binary::dwarf::{DebugInfo, Shape, Type};
use binary::elf::Home;
use binary::ranges::extent;

use super::folding::{Address, Initialiser};
use crate::Program;

/// An array in a variable.
struct Array {
    /// What a pointer to it may touch, as offsets.
    bytes: Range<u64>,
    /// As in [`Address::array`].
    place: (usize, String),
    /// Whether it is a member that no record or array shares its start with.
    stands_alone: bool,
}

/// Only pointers into the variables with these `symbols` count, which leaves out the library's.
pub fn bound_members(
    program: &mut Program,
    symbols: &BTreeSet<String>,
    initialisers: &[Initialiser],
) {
    let (image, debug) = (&program.image, &program.debug);
    let variables = BTreeMap::from_iter(debug.statics());
    let mut groups = BTreeMap::<_, Vec<Home>>::new();
    for (&cell, referent) in &image.references.in_data {
        let Some(Home::Address(target)) = referent.map(|it| it.home) else { continue };
        if image.symbols.starting_at(target).any(|it| symbols.contains(&it.name)) {
            let holder = variables.range(..=cell).next_back().filter(|(home, it)| {
                cell.address(0).wrapping_sub(home.address(0)) < it.declared_type().size
            });
            groups.entry((holder.map(|it| *it.0), target)).or_default().push(cell);
        }
    }
    let (mut members, mut unsure) = (BTreeMap::new(), BTreeSet::new());
    for ((holder, target), cells) in groups {
        let Some(variable) = debug.static_at(target) else { continue };
        let names = holder.and_then(|it| variables[&it].name()).zip(variable.name());
        let meant = names.and_then(|(a, b)| addresses(initialisers, &a, &b, cells.len()));
        let arrays_at = |offset| arrays(debug, &variable.declared_type(), offset);
        for (index, cell) in cells.into_iter().enumerate() {
            let offset = image.word_at(cell).wrapping_sub(target);
            let address = meant.as_ref().map(|it| it[index]);
            if let Some((bytes, is_sure)) = bounds(address, offset, arrays_at) {
                members.insert(cell, bytes);
                unsure.extend((!is_sure).then_some(cell));
            }
        }
    }
    let references = &mut program.image.references;
    (references.members, references.unsure_members) = (members, unsure);
}

/// The `count` addresses in `target` that `holder` starts with, if the source shows them all.
fn addresses<'a>(
    initialisers: &'a [Initialiser],
    holder: &str,
    target: &str,
    count: usize,
) -> Option<Vec<&'a Address>> {
    // Other scopes and files may use the same names.
    let mut namesakes = (initialisers.iter().filter(|it| it.variable == holder))
        .map(|it| Vec::from_iter(it.addresses.iter().filter(|it| it.variable == target)))
        .filter(|it| !it.is_empty());
    let first = namesakes.next()?;
    (first.len() == count && namesakes.all(|it| it == first)).then_some(first)
}

/// The bounds of a pointer at `offset`, unless it has those of the whole, and whether they are sure.
fn bounds(
    address: Option<&Address>,
    offset: u64,
    arrays_at: impl Fn(u64) -> Vec<Array>,
) -> Option<(Range<u64>, bool)> {
    let before = || arrays_at(offset.wrapping_sub(1));
    if let Some(Address { array, is_moved, .. }) = address {
        let place = array.as_ref()?;
        let near = is_moved.then(before).into_iter().flatten().chain(arrays_at(offset));
        let found = Vec::from_iter(near.filter(|it| it.place == *place).map(|it| it.bytes));
        if let Some(first) = found.first() {
            return Some((first.clone(), found.iter().all(|it| it == first)));
        }
    }
    let innermost = arrays_at(offset).into_iter().min_by_key(|it| it.bytes.end - it.bytes.start)?;
    let may_be_end = before().iter().any(|it| it.bytes.end == offset);
    Some((innermost.bytes, innermost.stands_alone && !may_be_end && address.is_none()))
}

/// The rows and the members that are arrays, and that hold the byte at `offset` in a `whole`.
fn arrays(debug: &DebugInfo, whole: &Type, offset: u64) -> Vec<Array> {
    let array = |bytes, place, stands_alone| Array { bytes, place, stands_alone };
    let (mut found, mut pending) = (Vec::new(), vec![(whole.clone(), 0, (0, String::new()))]);
    while let Some((of, start, (depth, name))) = pending.pop() {
        match &of.shape {
            _ if !extent(start, of.size).contains(&offset) => {}
            Shape::Array(element) if element.size > 0 => {
                let (start, place) = (offset - (offset - start) % element.size, (depth + 1, name));
                if let Shape::Array(_) = element.shape {
                    found.push(array(extent(start, element.size), place.clone(), false));
                }
                pending.push((Type::clone(element), start, place));
            }
            Shape::Record(record) => {
                let members = debug.members(*record);
                let (count, is_union) = (members.len(), debug.is_union(*record));
                for (index, member) in members.into_iter().enumerate() {
                    let own = extent(start + member.first_bit / 8, member.of.size);
                    let place = (depth, member.name.unwrap_or_default());
                    if let (Shape::Array(it), true) = (&member.of.shape, own.contains(&offset)) {
                        let bytes = match index + 1 == count && it.size == member.of.size {
                            _ if is_union => extent(start, of.size),
                            true => own.start..whole.size,
                            false => own.clone(),
                        };
                        let stands_alone = own.start > start
                            && !matches!(it.shape, Shape::Array(_) | Shape::Record(_));
                        found.push(array(bytes, place.clone(), stands_alone));
                    }
                    pending.push((member.of, own.start, place));
                }
            }
            _ => {}
        }
    }
    found
}
