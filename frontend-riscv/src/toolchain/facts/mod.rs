//! What the IR of a source says, and neither its machine code nor its DWARF does.

mod calls;
mod statics;
mod types;

use std::collections::BTreeSet;

use super::llvm::{Module, syntax};
use super::target::Target;
use crate::effective_types::EffectiveTypes;
use crate::prototype::CallSites;
pub use statics::StaticUses;

pub struct SourceFacts {
    pub calls: CallSites,
    pub types: EffectiveTypes,
    pub statics: StaticUses,
    /// The weak functions that the file defines.
    pub replaceable: BTreeSet<String>,
    /// What is marked `used`, as assembly or a linker script names it.
    pub used: BTreeSet<String>,
}

impl SourceFacts {
    pub fn of(module: &Module, target: &Target) -> Self {
        let weak = module.functions.iter().filter(|it| syntax::has_word(&it.header, "weak"));
        let lists = module
            .lines
            .iter()
            .filter(|it| it.starts_with("@llvm.used ") || it.starts_with("@llvm.compiler.used "));
        Self {
            used: lists
                .flat_map(|it| syntax::words(it).filter_map(|it| it.strip_prefix('@')))
                .map(String::from)
                .collect(),
            calls: calls::sites(module, target),
            types: types::paths(module),
            statics: StaticUses::of(module),
            replaceable: weak.map(|it| it.name()[1..].into()).collect(),
        }
    }
}
