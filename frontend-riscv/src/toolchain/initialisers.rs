//! Bounds the pointers in constant initialisers that have decayed from an array in a struct.
//!
//! clang folds such a pointer to a symbol and an offset, so DWARF has to say what lies there.

use std::ops::Range;

use binary::dwarf::{DebugInfo, Shape, Type};
use binary::elf::Home;
use binary::ranges::extent;

use crate::Program;

/// `has_address_taken` says whether the source applies `&` to a variable, or to a part of it.
pub fn bound_members(program: &mut Program, has_address_taken: impl Fn(&str) -> bool) {
    let (image, debug) = (&program.image, &program.debug);
    let pointers = image.references.in_data.iter().filter_map(|(&cell, &referent)| {
        let (Home::Address(at), Home::Address(start)) = (cell, referent?.home) else { return None };
        let (variable, offset) = (debug.static_at(start)?, image.word(at).checked_sub(start)?);
        let array =
            |may_be_struct| array_at(debug, variable.declared_type(), offset, may_be_struct);
        // A struct and its first member have one address, but only `&` gives that of the struct.
        let (inner, outer) = (array(false), array(true));
        let is_inner = inner != outer && !has_address_taken(&variable.name()?);
        Some((cell, if is_inner { inner } else { outer }?))
    });
    let members = pointers.collect();
    program.image.references.members = members;
}

/// The innermost array in a struct that a pointer at `offset` is sure to have decayed from.
fn array_at(
    debug: &DebugInfo,
    mut of: Type,
    offset: u64,
    may_be_struct: bool,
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
            _ => return found,
        }
    }
}

/// Whether preprocessed C has `&` in front of `name`.
pub fn takes_address(text: &str, name: &str) -> bool {
    text.match_indices(name).any(|(at, _)| {
        !text[at + name.len()..].starts_with(|next: char| next.is_alphanumeric() || next == '_')
            && text[..at].trim_end_matches([' ', '\t', '\n', '(']).ends_with('&')
    })
}
