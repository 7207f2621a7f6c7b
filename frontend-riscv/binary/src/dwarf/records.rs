//! What structs, classes and unions hold.

use gimli::AttributeValue;

use super::{DebugInfo, Entry, EntryId, Shape, Type};

/// A field of a record.
pub struct Member {
    /// Absent for a base class and for an anonymous struct or union.
    pub name: Option<String>,
    pub of: Type,
    pub first_bit: u64,
    /// The width of a bit-field.
    pub bits: Option<u64>,
}

impl DebugInfo {
    pub fn members(&self, record: EntryId) -> Vec<Member> {
        let children = self.entry(record).map(|entry| entry.children()).unwrap_or_default();
        children.iter().filter_map(Entry::as_member).collect()
    }

    /// For a slice or a `&str` of Rust, the type of the pointer that comes before its length.
    pub fn slice_pointer(&self, of: &Type) -> Option<Type> {
        let Shape::Record(record) = of.shape else { return None };
        let [pointer, length] = <[Member; 2]>::try_from(self.members(record)).ok()?;
        let names = [&pointer, &length].map(|it| it.name.as_deref());
        let is_slice = of.name.contains('&') && names == [Some("data_ptr"), Some("length")];
        (is_slice && pointer.first_bit == 0).then_some(pointer.of)
    }

    /// The scalars that start at `offset` in an object of the type `of`. A union may have several.
    pub fn parts_at(&self, of: &Type, offset: u64) -> Vec<Type> {
        let (mut parts, mut pending) = (Vec::new(), vec![(of.clone(), offset)]);
        // The limit ends a record that holds itself, in a damaged file.
        for _ in 0..u8::MAX {
            let Some((of, offset)) = pending.pop() else { break };
            let within =
                |part: Type| Type { is_volatile: of.is_volatile || part.is_volatile, ..part };
            match &of.shape {
                Shape::Array(element) if element.size > 0 => {
                    pending.push((within(Type::clone(element)), offset % element.size));
                }
                Shape::Record(record) => {
                    pending.extend(self.members(*record).into_iter().filter_map(|it| {
                        let offset = offset.checked_sub(it.first_bit / 8)?;
                        (offset < it.of.size.max(1)).then(|| (within(it.of), offset))
                    }));
                }
                _ => parts.extend((offset == 0).then_some(of)),
            }
        }
        parts
    }

    /// Whether a record is passed as its fields alone say. C++ passes some classes by reference,
    /// and only clang says which.
    pub fn is_plain_data(&self, record: EntryId) -> bool {
        let defined = self.entry(record).filter(|it| it.own(gimli::DW_AT_declaration).is_none());
        defined.is_some_and(|entry| match entry.own(gimli::DW_AT_calling_convention) {
            Some(convention) => {
                convention == AttributeValue::CallingConvention(gimli::DW_CC_pass_by_value)
            }
            None => entry.children().iter().all(|child| {
                !matches!(child.tag(), gimli::DW_TAG_subprogram | gimli::DW_TAG_variant_part)
            }),
        })
    }

    /// Whether two types, maybe of different units, mean the same in an expression.
    pub fn are_alike(&self, a: &Type, b: &Type) -> bool {
        let fields = |record| -> Vec<_> {
            let members = self.members(record).into_iter();
            members
                .map(|m| (m.name, m.first_bit, m.bits, m.of.is_signed(), m.of.size, m.of.name))
                .collect()
        };
        a.size == b.size
            && match (&a.shape, &b.shape) {
                (Shape::Pointer(a), Shape::Pointer(b)) | (Shape::Array(a), Shape::Array(b)) => {
                    self.are_alike(a, b)
                }
                (&Shape::Record(a), &Shape::Record(b)) => fields(a) == fields(b),
                (a, b) => a == b,
            }
    }

    pub fn is_union(&self, record: EntryId) -> bool {
        self.entry(record).is_some_and(|entry| entry.tag() == gimli::DW_TAG_union_type)
    }
}

impl Entry<'_> {
    fn as_member(&self) -> Option<Member> {
        let is_data = matches!(self.tag(), gimli::DW_TAG_member | gimli::DW_TAG_inheritance);
        if !is_data || self.has(gimli::DW_AT_declaration) {
            return None;
        }
        let (of, bits) = (self.declared_type(), self.number(gimli::DW_AT_bit_size));
        let place = gimli::DW_AT_data_member_location;
        let byte = if self.has(place) { self.number(place)? } else { 0 };
        // Before DWARF 4, a bit-field counts from the top of its storage.
        let from_top = self.number(gimli::DW_AT_bit_offset).map(|above| {
            let storage = self.number(gimli::DW_AT_byte_size).unwrap_or(of.size);
            storage.wrapping_mul(8).wrapping_sub(above).wrapping_sub(bits.unwrap_or(0))
        });
        let bit = self.number(gimli::DW_AT_data_bit_offset).or(from_top).unwrap_or(0);
        Some(Member {
            name: self.name(),
            of,
            first_bit: byte.checked_mul(8)?.checked_add(bit)?,
            bits,
        })
    }
}
