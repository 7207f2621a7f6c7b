//! What a declaration says beside its types.

use super::{DebugInfo, Entry};

impl DebugInfo {
    /// A function that the program calls and another file defines.
    pub fn declared_function(&self, symbol: &str) -> Option<Entry<'_>> {
        self.entries(&self.index.declared_functions)
            .find(|entry| entry.symbol_name().as_deref() == Some(symbol))
    }
}

impl Entry<'_> {
    /// The line and the column of the declaration, or zeros.
    pub fn declared_at(&self) -> [u64; 2] {
        [gimli::DW_AT_decl_line, gimli::DW_AT_decl_column].map(|at| self.number(at).unwrap_or(0))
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
}
