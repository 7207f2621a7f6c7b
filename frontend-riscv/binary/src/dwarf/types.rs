//! Source types. What a record holds is read only when asked for, so that a type may refer to
//! itself.

use std::sync::Arc;

use gimli::AttributeValue;

use super::{Entry, EntryId};
use crate::softfloat::Format;

/// How many qualifiers, aliases, pointers and arrays may wrap each other.
pub(super) const MAX_NESTING: u32 = 24;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Type {
    pub name: String,
    /// In bytes; 0 if it is not known.
    pub size: u64,
    /// Whether it is `const` and not `volatile`.
    pub is_constant: bool,
    /// Whether it, or each of its elements, is `volatile`.
    pub is_volatile: bool,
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
    Function(EntryId),
    Other,
}

impl Type {
    pub fn new(name: impl Into<String>, size: u64, shape: Shape) -> Self {
        let (is_constant, is_volatile, is_reference, is_vector) = Default::default();
        Self { name: name.into(), size, is_constant, is_volatile, is_reference, is_vector, shape }
    }

    pub fn void() -> Self {
        Self::new("void", 0, Shape::Void)
    }

    pub fn integer(size: u64, is_signed: bool) -> Self {
        let name = format!("{}int{}_t", if is_signed { "" } else { "u" }, 8 * size);
        Self::new(name, size, Shape::Integer { is_signed })
    }

    pub fn int() -> Self {
        Self::integer(4, true)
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

    /// The value of this enumeration's constant `name`, with its type. As in C, that is `int` if
    /// the value fits, and otherwise the enumeration's.
    pub fn enumerator(&self, name: &str) -> Option<(u64, Type)> {
        let mut constants = self.children_tagged(gimli::DW_TAG_enumerator).into_iter();
        let value = constants.find(|it| it.name().as_deref() == Some(name))?.constant()?;
        let own = self.as_type(MAX_NESTING);
        let is_huge = own.size == 8 && !own.is_signed() && value.cast_signed() < 0;
        let of = match i32::try_from(value.cast_signed()) {
            Ok(_) if !is_huge => Type::int(),
            _ => Type::integer(if own.size == 4 { 4 } else { 8 }, own.is_signed()),
        };
        Some((value, of))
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
            gimli::DW_TAG_const_type => qualified("const", |inner| !inner.is_volatile),
            gimli::DW_TAG_volatile_type => {
                Type { is_volatile: true, ..qualified("volatile", |_| false) }
            }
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
            gimli::DW_TAG_subroutine_type => Type::new("function", 0, Shape::Function(self.id())),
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
                is_volatile: element.is_volatile,
                is_reference: false,
                is_vector: self.has(gimli::DW_AT_GNU_vector),
                shape: Shape::Array(element.into()),
            }
        })
    }
}
