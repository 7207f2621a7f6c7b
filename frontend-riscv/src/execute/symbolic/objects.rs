//! Finds the array or record that an address is meant to stay in. It is only ever a guess.

use std::ops::Range;

use binary::FrameExtent;
use binary::elf::SymbolKind;
use rustc_hash::FxHashMap;

use super::Position;
use crate::Program;

/// The arrays and records of each stack frame that was looked at.
#[derive(Default)]
pub struct Objects(FxHashMap<FrameExtent, Vec<Range<u64>>>);

impl Objects {
    /// The largest object that holds `address`.
    pub fn holding(
        &mut self,
        program: &Program,
        position: &Position,
        sp: Option<u64>,
        address: u64,
    ) -> Option<Range<u64>> {
        let is_object = |symbol: &&binary::elf::Symbol| {
            matches!(symbol.kind, SymbolKind::Object | SymbolKind::Import)
        };
        if let Some(symbol) = program.image.symbols.at(address).filter(is_object) {
            return Some(symbol.range());
        }
        let mut frames =
            (0..=position.callers.len()).filter_map(|depth| position.stack_frame(sp, depth));
        let frame = frames.find(|frame| frame.contains(address))?;
        let objects = self.0.entry(frame).or_insert_with(|| program.frame_objects(frame));
        objects
            .iter()
            .filter(|object| object.contains(&address))
            .max_by_key(|object| object.end - object.start)
            .cloned()
    }
}
