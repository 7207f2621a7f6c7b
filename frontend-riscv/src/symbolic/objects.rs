//! Finds the array or record that an address is meant to stay in. It is only ever a guess.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Position;
use crate::Program;
use crate::dwarf::Shape;
use crate::elf::SymbolKind;
use crate::ranges::extent;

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
        let bottoms = position.frames().skip(1).map(|callee| callee.top).chain([sp]);
        let key = position.frames().zip(bottoms).find_map(|(frame, bottom)| {
            Some([frame.pc, bottom?, frame.top?])
                .filter(|&[_, bottom, top]| (bottom..top).contains(&address))
        })?;
        let objects = self.0.entry(key).or_insert_with(|| in_frame(program, key));
        objects
            .iter()
            .filter(|object| object.contains(&address))
            .max_by_key(|object| object.end - object.start)
            .cloned()
    }
}

fn in_frame(program: &Program, [pc, sp, top]: [u64; 3]) -> Vec<Range<u64>> {
    let activations = program.debug.activations(pc);
    let variables = activations.iter().flat_map(|activation| &activation.variables);
    let object = variables.filter_map(|variable| {
        let (of, function) = (variable.declared_type(), &activations[0].function);
        let address = variable.stack_address(function, pc, sp, top)?;
        matches!(of.shape, Shape::Array(_) | Shape::Record(_)).then(|| extent(address, of.size))
    });
    object.collect()
}
