//! The types by which a source accesses memory. C lets only some of them meet (C11 6.5p7).
//!
//! They are clang's tags for type-based alias analysis, and the rule is that of LLVM's language
//! reference, under "TBAA Metadata".

use rustc_hash::FxHashMap;

/// For each tag, the types that hold the access with its offset in each, from the outermost struct to `char`.
#[derive(Default)]
pub struct EffectiveTypes(pub FxHashMap<u64, Vec<(u64, u64)>>);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct TypedAccess {
    pub tag: u64,
    pub size: u32,
    pub is_write: bool,
    pub is_aligned: bool,
}

impl TypedAccess {
    pub const MAX_SIZE: u32 = 31;

    /// One such as `memcpy` makes, after which its bytes may have any type.
    pub fn untyped_write(size: u32) -> Self {
        Self { tag: u64::MAX, size, is_write: true, is_aligned: false }
    }

    /// The operand of its annotation.
    pub fn code(self) -> u64 {
        self.tag << 7
            | u64::from(self.size) << 2
            | u64::from(self.is_aligned) << 1
            | u64::from(self.is_write)
    }

    pub fn from_code(code: u64) -> Self {
        Self {
            tag: code >> 7,
            size: (code >> 2) as u32 & Self::MAX_SIZE,
            is_aligned: code & 2 == 2,
            is_write: code & 1 == 1,
        }
    }
}

impl EffectiveTypes {
    /// Whether an optimiser may take the two not to touch the same byte. C says so only of a read and
    /// the last write before it, since a write may give allocated memory a new type.
    pub fn conflict(&self, a: TypedAccess, b: TypedAccess) -> bool {
        let (Some(first), Some(second)) = (self.0.get(&a.tag), self.0.get(&b.tag)) else {
            return false;
        };
        (a.is_write || b.is_write) && !first.contains(&second[0]) && !second.contains(&first[0])
    }

    /// Whether the two go to members of one type of struct.
    pub fn are_of_one_struct(&self, a: TypedAccess, b: TypedAccess) -> bool {
        let outermost = |it: TypedAccess| Some(self.0.get(&it.tag)?[0].0);
        outermost(a).is_some_and(|it| outermost(b) == Some(it))
    }
}
