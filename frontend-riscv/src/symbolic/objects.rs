//! Finds the array or record that an address is meant to stay in. It is only ever a guess.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Position;
use crate::Program;
use crate::elf::SymbolKind;

/// The arrays and records of each stack frame that was looked at, by `pc`, `sp` and top.
#[derive(Default)]
pub struct Objects(FxHashMap<[u64; 3], Vec<Range<u64>>>);

impl Objects {
    /// The largest object that holds `address`.
    pub fn holding(
        &mut self,
        program: &Program,
        position: &Position,
        sp: Option<u64>,
        address: u64,
    ) -> Option<Range<u64>> {
        let is_object = |symbol: &&crate::elf::Symbol| {
            matches!(symbol.kind, SymbolKind::Object | SymbolKind::Import)
        };
        if let Some(symbol) = program.image.symbols.at(address).filter(is_object) {
            return Some(symbol.range());
        }
        let mut frames =
            (0..=position.callers.len()).filter_map(|depth| position.stack_frame(sp, depth));
        let key = frames.find(|&[_, sp, top]| (sp..top).contains(&address))?;
        let objects = self.0.entry(key).or_insert_with(|| program.frame_objects(key));
        objects
            .iter()
            .filter(|object| object.contains(&address))
            .max_by_key(|object| object.end - object.start)
            .cloned()
    }
}
