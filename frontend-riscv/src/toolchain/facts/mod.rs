//! What the IR of a source says, and neither its machine code nor its DWARF does.

mod calls;
mod statics;
mod types;

use std::collections::BTreeSet;

use super::llvm::Module;
use super::target::Target;
use crate::effective_types::EffectiveTypes;
use crate::prototype::CallSites;

pub struct SourceFacts {
    pub calls: CallSites,
    pub types: EffectiveTypes,
    /// The static variables that are only ever accessed by name.
    pub unaddressed: BTreeSet<String>,
}

impl SourceFacts {
    pub fn of(module: &Module, target: &Target) -> Self {
        Self {
            calls: calls::sites(module, target),
            types: types::paths(module),
            unaddressed: statics::unaddressed(module),
        }
    }
}
