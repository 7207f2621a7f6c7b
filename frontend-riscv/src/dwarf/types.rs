//! Source types. What a pointer points to and what a record holds are read only when asked for.

use std::sync::Arc;

use gimli::AttributeValue;

use super::{DebugInfo, Entry, EntryId};
use crate::float::Format;

/// How many qualifiers, aliases, pointers and arrays may wrap each other.
const MAX_NESTING: u32 = 24;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Type {
    pub name: String,
    /// In bytes; 0 if it is not known.
    pub size: u64,
    /// Whether it is `const` and not `volatile`.
    pub is_constant: bool,
    /// Whether it is a C++ reference, which has the shape of a pointer.
    pub is_reference: bool,
    /// Whether it is a vector of GNU C, which has the shape of an array.
    pub is_vector: bool,
    pub shape: Shape,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    Void,
    Boolean,
    Integer {
        is_signed: bool,
    },
    Float,
    Pointer(Arc<Type>),
    Array(Arc<Type>),
    /// A struct, a class or a union.
    Record(EntryId),
    Other,
}

/// A field of a record.
pub struct Member {
    /// Absent for a base class and for an anonymous struct or union.
    pub name: Option<String>,
    pub of: Type,
    pub first_bit: u64,
    /// The width of a bit-field.
    pub bits: Option<u64>,
}

impl Type {
    pub fn new(name: impl Into<String>, size: u64, shape: Shape) -> Self {
        let (is_constant, is_reference, is_vector) = Default::default();
        Self { name: name.into(), size, is_constant, is_reference, is_vector, shape }
    }

    pub fn void() -> Self {
        Self::new("void", 0, Shape::Void)
    }

    pub fn integer(size: u64, is_signed: bool) -> Self {
        let name = format!("{}int{}_t", if is_signed { "" } else { "u" }, 8 * size);
        Self::new(name, size, Shape::Integer { is_signed })
    }

    pub fn float(format: Format) -> Self {
        Self::new(["float", "double"][format as usize], (format.bits() / 8).into(), Shape::Float)
    }

    /// The format of a `float` or a `double`.
    pub fn format(&self) -> Option<Format> {
        Format::of_size(self.size).filter(|_| self.shape == Shape::Float)
    }

    pub fn pointer(self, size: u64) -> Self {
        let gap = if self.name.ends_with('*') { "" } else { " " };
        Self::new(format!("{}{gap}*", self.name), size, Shape::Pointer(self.into()))
    }

    /// Whether this is a whole number or a pointer that fits 64 bits.
    pub fn is_scalar(&self) -> bool {
        matches!(self.shape, Shape::Boolean | Shape::Integer { .. } | Shape::Pointer(_))
            && [1, 2, 4, 8].contains(&self.size)
    }

    /// Whether this is more than a number.
    pub fn may_hold_address(&self) -> bool {
        !matches!(self.shape, Shape::Void | Shape::Boolean | Shape::Integer { .. } | Shape::Float)
    }

    pub fn is_signed(&self) -> bool {
        self.shape == Shape::Integer { is_signed: true }
    }

    /// The width of a scalar.
    pub fn bits(&self) -> u32 {
        8 * self.size as u32
    }
}

impl Entry<'_> {
    /// The type of a variable, the result of a function, or the meaning of a typedef.
    pub fn declared_type(&self) -> Type {
        self.inner_type(MAX_NESTING)
    }

    fn inner_type(&self, depth: u32) -> Type {
        match self.reference(gimli::DW_AT_type) {
            Some(entry) if depth > 0 => entry.as_type(depth - 1),
            None if !self.has(gimli::DW_AT_type) => Type::void(),
            _ => Type::new("?", 0, Shape::Other),
        }
    }

    fn as_type(&self, depth: u32) -> Type {
        let size = self.number(gimli::DW_AT_byte_size).unwrap_or(0);
        let name = |fallback: &str| self.name().unwrap_or_else(|| fallback.into());
        let qualified = |word: &str, is_constant: fn(&Type) -> bool| {
            let inner = self.inner_type(depth);
            let name = match inner.shape {
                Shape::Pointer(_) => format!("{} {word}", inner.name),
                _ if inner.name.starts_with(word) => inner.name.clone(),
                _ => format!("{word} {}", inner.name),
            };
            Type { name, is_constant: is_constant(&inner), ..inner }
        };
        match self.tag() {
            gimli::DW_TAG_base_type => Type::new(name("?"), size, self.base_shape()),
            gimli::DW_TAG_typedef => Type { name: name("?"), ..self.inner_type(depth) },
            gimli::DW_TAG_const_type => {
                qualified("const", |inner| !inner.name.contains("volatile"))
            }
            gimli::DW_TAG_volatile_type => qualified("volatile", |_| false),
            gimli::DW_TAG_restrict_type | gimli::DW_TAG_atomic_type => self.inner_type(depth),
            gimli::DW_TAG_pointer_type
            | gimli::DW_TAG_reference_type
            | gimli::DW_TAG_rvalue_reference_type => {
                let pointer =
                    self.inner_type(depth).pointer(self.unit().header.address_size().into());
                let is_reference = self.tag() != gimli::DW_TAG_pointer_type;
                Type { name: name(&pointer.name), is_reference, ..pointer }
            }
            gimli::DW_TAG_enumeration_type => {
                let is_signed = self.inner_type(depth).is_signed()
                    || self.base_shape() == Shape::Integer { is_signed: true };
                Type::new(name("enum"), size, Shape::Integer { is_signed })
            }
            gimli::DW_TAG_array_type => self.array_type(depth),
            gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type | gimli::DW_TAG_union_type => {
                Type::new(name("struct"), size, Shape::Record(self.id()))
            }
            gimli::DW_TAG_subroutine_type => Type::new("function", 0, Shape::Other),
            _ => Type::new(name("?"), size, Shape::Other),
        }
    }

    fn base_shape(&self) -> Shape {
        let Some(AttributeValue::Encoding(encoding)) = self.own(gimli::DW_AT_encoding) else {
            return Shape::Other;
        };
        match encoding {
            gimli::DW_ATE_boolean => Shape::Boolean,
            gimli::DW_ATE_float => Shape::Float,
            gimli::DW_ATE_complex_float => {
                let format =
                    self.number(gimli::DW_AT_byte_size).and_then(|size| Format::of_size(size / 2));
                format.map_or(Shape::Other, |format| Shape::Array(Type::float(format).into()))
            }
            gimli::DW_ATE_signed | gimli::DW_ATE_signed_char => Shape::Integer { is_signed: true },
            gimli::DW_ATE_unsigned | gimli::DW_ATE_unsigned_char | gimli::DW_ATE_UTF => {
                Shape::Integer { is_signed: false }
            }
            _ => Shape::Other,
        }
    }

    fn array_type(&self, depth: u32) -> Type {
        let dimensions = self.children_tagged(gimli::DW_TAG_subrange_type);
        let scalar = self.inner_type(depth);
        let (stem, mut suffix) = (scalar.name.clone(), String::new());
        dimensions.iter().take(depth as usize).rev().fold(scalar, |element, dimension| {
            let last =
                || dimension.number(gimli::DW_AT_upper_bound).map(|last| last.wrapping_add(1));
            let count = dimension.number(gimli::DW_AT_count).or_else(last).unwrap_or(0);
            suffix.insert_str(0, &format!("[{count}]"));
            Type {
                name: format!("{stem}{suffix}"),
                size: element.size.saturating_mul(count),
                is_constant: element.is_constant,
                is_reference: false,
                is_vector: self.has(gimli::DW_AT_GNU_vector),
                shape: Shape::Array(element.into()),
            }
        })
    }

    /// Whether a variable is never written to. C++ fills in some `const` objects at run time.
    pub fn is_constant_object(&self) -> bool {
        self.declared_type().is_constant && self.is_c()
    }

    /// Whether a variable, or each of its elements, is `const volatile`.
    pub fn is_const_volatile(&self) -> bool {
        use gimli::{DW_TAG_array_type, DW_TAG_const_type, DW_TAG_typedef, DW_TAG_volatile_type};
        let inner = |entry: &Self| entry.reference(gimli::DW_AT_type);
        let tags = std::iter::successors(inner(self), inner)
            .take(MAX_NESTING as usize)
            .map(|entry| entry.tag());
        let wrappers = [DW_TAG_const_type, DW_TAG_volatile_type, DW_TAG_typedef, DW_TAG_array_type];
        let tags: Vec<_> = tags.take_while(|tag| wrappers.contains(tag)).collect();
        tags.contains(&DW_TAG_const_type) && tags.contains(&DW_TAG_volatile_type)
    }

    /// Whether a function is defined in the old style, in which a `float` comes as a `double`.
    pub fn promotes_arguments(&self) -> bool {
        self.is_c() && !self.has(gimli::DW_AT_prototyped)
    }

    fn is_c(&self) -> bool {
        use gimli::{DW_LANG_C, DW_LANG_C11, DW_LANG_C17, DW_LANG_C89, DW_LANG_C99};
        matches!(
            self.language(),
            Some(DW_LANG_C | DW_LANG_C89 | DW_LANG_C99 | DW_LANG_C11 | DW_LANG_C17)
        )
    }

    /// Whether the description of a variable shows that it is no constant.
    pub fn is_writable_object(&self) -> bool {
        let of = self.declared_type();
        // Rust has no `const` types, and a reference is bound once.
        of.size > 0
            && !of.is_constant
            && !of.is_reference
            && self.language() != Some(gimli::DW_LANG_Rust)
    }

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

impl DebugInfo {
    pub fn members(&self, record: EntryId) -> Vec<Member> {
        let children = self.entry(record).map(|entry| entry.children()).unwrap_or_default();
        children.iter().filter_map(Entry::as_member).collect()
    }

    /// Whether a record is passed as its fields alone say. C++ passes some classes by reference,
    /// and only clang says which.
    pub fn is_plain_data(&self, record: EntryId) -> bool {
        self.entry(record).is_some_and(|entry| match entry.own(gimli::DW_AT_calling_convention) {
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
