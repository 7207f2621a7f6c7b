//! Bounds the pointers in constant initialisers that have decayed from an array in a struct,
//! or from a row.
//!
//! clang folds such a pointer to a symbol and an offset, so DWARF has to say what lies there.

use std::ops::Range;

use binary::dwarf::{DebugInfo, Shape, Type};
use binary::elf::Home;
use binary::ranges::extent;

use super::mentions::Mention;
use crate::Program;

/// `may_mention` says whether the source may name a variable in some way.
pub fn bound_members(
    program: &mut Program,
    may_mention: impl Fn(&str, fn(&Mention) -> bool) -> bool,
) {
    let (image, debug) = (&program.image, &program.debug);
    let pointers = image.references.in_data.iter().filter_map(|(&cell, &referent)| {
        let (Home::Address(at), Home::Address(start)) = (cell, referent?.home) else { return None };
        let (variable, offset) = (debug.static_at(start)?, image.word(at).checked_sub(start)?);
        let array = |may_be_struct, is_row| {
            array_at(debug, variable.declared_type(), offset, may_be_struct, is_row)
        };
        let (outer, inner, row) = (array(true, false), array(false, false), array(false, true));
        // The start of a row may also be reached from the whole, or be the end of the row before.
        if row != inner
            && !may_mention(&variable.name()?, |it| it.has_ampersand() || it.has_offset())
        {
            return Some((cell, row?));
        }
        // A struct and its first member have one address, but only `&` gives that of the struct.
        let is_inner = inner != outer && !may_mention(&variable.name()?, |it| it.has_ampersand());
        Some((cell, if is_inner { inner } else { outer }?))
    });
    let members = pointers.collect();
    program.image.references.members = members;
}

/// The innermost array in a struct that a pointer at `offset` is sure to have decayed from.
/// If it `is_row`, a row other than the first counts too.
fn array_at(
    debug: &DebugInfo,
    mut of: Type,
    offset: u64,
    may_be_struct: bool,
    is_row: bool,
) -> Option<Range<u64>> {
    let (mut start, mut found) = (0, None);
    loop {
        match of.shape {
            Shape::Record(record) if offset > start || !may_be_struct => {
                let members = debug.members(record).into_iter();
                let members = Vec::from_iter(
                    members.map(|it| (extent(start + it.first_bit / 8, it.of.size), it.of)),
                );
                let mut holders = members.iter().filter(|(bytes, _)| bytes.contains(&offset));
                let (Some((bytes, member)), None) = (holders.next(), holders.next()) else {
                    return found;
                };
                if matches!(&member.shape, Shape::Array(element) if element.size < member.size) {
                    // It may as well be the end of the array before.
                    let before = members
                        .iter()
                        .find(|(it, of)| it.end == offset && matches!(of.shape, Shape::Array(_)));
                    found = Some(before.map_or(bytes.start, |it| it.0.start)..bytes.end);
                }
                (start, of) = (bytes.start, member.clone());
            }
            Shape::Array(element)
                if element.size > 0 && !(offset - start).is_multiple_of(element.size) =>
            {
                (start, of) = (offset - (offset - start) % element.size, Type::clone(&element));
            }
            Shape::Array(row) if is_row && offset > start && offset - start < of.size => {
                let is_innermost =
                    matches!(&row.shape, Shape::Array(it) if !matches!(it.shape, Shape::Array(_)));
                return is_innermost.then(|| extent(offset, row.size)).or(found);
            }
            _ => return found,
        }
    }
}
