//! What a declaration says of a function or a variable, beside the shape of its type.

use super::types::MAX_NESTING;
use super::{DebugInfo, Entry};
use crate::elf::demangle;

impl DebugInfo {
    /// A function that the program calls and another file defines, if its parameters are listed.
    pub fn declared_function(&self, symbol: &str) -> Option<Entry<'_>> {
        self.entries(&self.index.declared_functions)
            .find(|entry| entry.symbol_name().as_deref() == Some(symbol) && !entry.is_bare())
    }
}

impl Entry<'_> {
    /// The line of the declaration, or zero.
    pub fn declared_line(&self) -> u64 {
        self.number(gimli::DW_AT_decl_line).unwrap_or(0)
    }

    pub fn never_returns(&self) -> bool {
        self.has(gimli::DW_AT_noreturn)
    }

    /// Whether a function of GNU C gets the frame of the one around it.
    pub fn is_nested(&self) -> bool {
        self.has(gimli::DW_AT_static_link)
    }

    /// Whether a function may take more arguments than it lists.
    pub fn is_variadic(&self) -> bool {
        let origin = self.own_reference(gimli::DW_AT_abstract_origin);
        let mut entries = origin.iter().chain([self]);
        entries.any(|entry| !entry.children_tagged(gimli::DW_TAG_unspecified_parameters).is_empty())
    }

    /// Whether it is only a name. So gcc declares its built-in functions, and before version 11 all.
    fn is_bare(&self) -> bool {
        let takes_nothing = |symbol: String| demangle(&symbol, true).contains("()");
        !self.has(gimli::DW_AT_prototyped)
            && self.parameters().is_empty()
            && (self.is_c()
                || self.has(gimli::DW_AT_linkage_name)
                    && !self.symbol_name().is_some_and(takes_nothing))
    }

    /// Whether a function type says what its calls pass. Those in the vtables of clang list nothing.
    pub fn is_prototype(&self) -> bool {
        !self.is_variadic() && (self.has(gimli::DW_AT_prototyped) || !self.parameters().is_empty())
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
}
