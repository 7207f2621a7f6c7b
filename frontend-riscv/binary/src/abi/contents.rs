//! What a value is made of, as far as the calling convention asks.

use crate::dwarf::{DebugInfo, Shape, Type};

/// A larger argument or result is taken to be anywhere that the caller's pointers may lead.
pub const MAX_COPY_SIZE: u64 = 1024;
/// How many fields, at any depth, a record is searched for.
const MAX_FIELDS: usize = 4096;

/// The scalars in a value.
#[derive(Default)]
pub struct Contents {
    /// For each byte, the bits that are not padding.
    pub mask: Vec<u8>,
    pub alignment: u64,
    /// In the order of their addresses.
    fields: Vec<Field>,
    /// Whether it has an array or a union of no size. Compilers disagree on whether those count.
    has_void_part: bool,
}

/// A scalar at any depth.
pub struct Field {
    pub offset: u64,
    pub of: Type,
    is_bit_field: bool,
    /// In a union or a vector, which the convention does not take apart.
    is_enclosed: bool,
}

impl Contents {
    /// Of a value whose bytes all count.
    pub fn opaque(size: u64) -> Self {
        Self { mask: vec![u8::MAX; size as usize], ..Self::default() }
    }

    /// `None` if there is more to it than plain data.
    pub fn of(debug: &DebugInfo, of: &Type) -> Option<Self> {
        let mut found = Self { mask: vec![0; of.size as usize], ..Self::default() };
        let mut pending = vec![(of.clone(), 0_u64, None, false)];
        for _ in 0..MAX_FIELDS {
            let Some((of, first, width, is_enclosed)) = pending.pop() else {
                found.fields.sort_by_key(|field| field.offset);
                return Some(found);
            };
            let is_union = matches!(of.shape, Shape::Record(record) if debug.is_union(record));
            let is_enclosed = is_enclosed || is_union || of.is_vector;
            found.has_void_part |=
                of.size == 0 && (is_union || matches!(of.shape, Shape::Array(_)));
            if of.is_vector {
                found.alignment = found.alignment.max(of.size);
            }
            match &of.shape {
                Shape::Void => {}
                Shape::Record(record) if debug.is_plain_data(*record) => {
                    pending.extend(debug.members(*record).into_iter().map(|member| {
                        (
                            member.of,
                            first.saturating_add(member.first_bit),
                            member.bits,
                            is_enclosed,
                        )
                    }));
                }
                Shape::Record(_) | Shape::Function(_) | Shape::Other => return None,
                Shape::Array(element) => {
                    let offsets =
                        (0..of.size.min(MAX_COPY_SIZE)).step_by(element.size.max(1) as usize);
                    pending.extend(offsets.map(|at| {
                        (Type::clone(element), first.saturating_add(8 * at), None, is_enclosed)
                    }));
                }
                _ => {
                    let end = first.saturating_add(width.unwrap_or(of.size.saturating_mul(8)));
                    for bit in first..end.min(8 * found.mask.len() as u64) {
                        found.mask[bit as usize / 8] |= 1 << (bit % 8);
                    }
                    found.alignment = found.alignment.max(of.size);
                    let (offset, is_bit_field) = (first / 8, width.is_some());
                    found.fields.push(Field { offset, of, is_bit_field, is_enclosed });
                }
            }
        }
        None
    }

    /// The fields, if each takes a register of its own while there are enough: one or two floats
    /// of up to `float_size` bytes, or one and an integer of up to `word_size`. Otherwise none.
    pub fn separate_fields(&self, float_size: u64, word_size: u64) -> &[Field] {
        let fits = |field: &Field| match field.of.shape {
            _ if field.is_enclosed => false,
            Shape::Float => field.of.size <= float_size,
            Shape::Integer { .. } | Shape::Boolean => {
                field.is_bit_field || field.of.size <= word_size
            }
            _ => false,
        };
        let fields = &self.fields[..];
        if fields.len() <= 2 && fields.iter().all(fits) && fields.iter().any(Field::is_float) {
            fields
        } else {
            &[]
        }
    }

    pub fn has_padding(&self) -> bool {
        self.mask.contains(&0)
    }

    /// Whether the fields explain the layout, packed or not. If they do not, there may be a
    /// bit-field without a name, which DWARF leaves out but the convention counts.
    pub fn is_regular(&self) -> bool {
        let explains = |most_alignment: u64| {
            let aligned = |at: u64, size: u64| at.next_multiple_of(size.clamp(1, most_alignment));
            let end =
                self.fields.iter().try_fold(0, |end, Field { offset, of, is_bit_field, .. }| {
                    (!is_bit_field && of.size > 0 && *offset == aligned(end, of.size))
                        .then(|| offset + of.size)
                });
            end.is_some_and(|end| aligned(end, self.alignment) == self.mask.len() as u64)
        };
        !self.has_void_part && (explains(u64::MAX) || explains(1))
    }
}

impl Field {
    pub fn is_float(&self) -> bool {
        self.of.shape == Shape::Float
    }
}
