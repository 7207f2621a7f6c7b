//! What the IR of a source says, and neither its machine code nor its DWARF does.

mod calls;
mod statics;
mod types;

use std::collections::BTreeSet;

use super::llvm::{Module, syntax};
use super::target::Target;
use crate::effective_types::EffectiveTypes;
use crate::prototype::CallSites;

pub struct SourceFacts {
    pub calls: CallSites,
    pub types: EffectiveTypes,
    /// The static variables that are only ever accessed by name.
    pub unaddressed: BTreeSet<String>,
    /// The weak functions that the file defines.
    pub replaceable: BTreeSet<String>,
}

impl SourceFacts {
    pub fn of(module: &Module, target: &Target) -> Self {
        let weak = module.functions.iter().filter(|it| syntax::has_word(&it.header, "weak"));
        Self {
            calls: calls::sites(module, target),
            types: types::paths(module),
            unaddressed: statics::unaddressed(module),
            replaceable: weak.map(|it| it.name()[1..].into()).collect(),
        }
    }
}
