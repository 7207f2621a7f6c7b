//! What it takes to run an image without its loader, and to add code to it.

use btor2::word::little_endian;
use rustc_hash::FxHashMap;

use super::{Image, SymbolKind};
use crate::isa::{Decoded, Instruction};
use crate::ranges::{RangeSet, extent};

const PATCH_LENGTH: u64 = 4;
/// The space between the file and the library.
const GAP: u64 = 1 << 16;
const MAX_CONSTRUCTORS: usize = 4096;

impl Image {
    pub fn address_of(&self, name: &str) -> Option<u64> {
        let symbol = self.symbols.named(name).filter(|symbol| symbol.kind != SymbolKind::Import);
        symbol.map(|symbol| symbol.address)
    }

    /// Start-up code fills in data that is constant from `main` on.
    pub fn leave_to_start_up(&mut self) {
        let data = self.writable.clone().without(self.code.ranges());
        data.ranges().for_each(|range| self.constant.remove(range));
    }

    /// Where code that rotor adds can start.
    pub fn free_address(&self) -> u64 {
        self.mapped.span().end.saturating_add(GAP) & !3
    }

    pub fn patch(&mut self, address: u64, instruction: Instruction) {
        self.code.insert(extent(address, PATCH_LENGTH));
        self.patches.insert(address, Decoded { instruction, length: PATCH_LENGTH });
    }

    /// Where the calls of each function go, with whether another file defines it.
    pub fn entries_by_name(&self) -> FxHashMap<&str, Vec<(u64, bool)>> {
        /// How far into an entry of the PLT its jump is.
        const JUMP_OFFSET: u64 = 8;
        let symbols = self.symbols.iter().filter_map(|symbol| {
            let is_import = symbol.kind == SymbolKind::Import;
            (is_import || self.code.contains(symbol.address))
                .then_some((&symbol.name[..], (symbol.address, is_import)))
        });
        let code = self.code.ranges().filter(|_| !self.import_slots.is_empty());
        let stubs = code.flat_map(|range| range.step_by(4));
        let stubs =
            stubs.filter_map(|at| Some((self.import_called_at(at + JUMP_OFFSET)?, (at, true))));
        let mut entries = FxHashMap::<_, Vec<_>>::default();
        for (name, entry) in symbols.chain(stubs) {
            // A sanitizer's handler that must not return has this added to its name.
            let handler = name.strip_suffix("_abort").filter(|_| name.starts_with("__ubsan"));
            entries.entry(handler.unwrap_or(name)).or_default().push(entry);
        }
        entries
    }

    /// What has to run before `main`.
    pub fn constructors(&self) -> Vec<u64> {
        let between = |stem: &str| {
            let [start, end] =
                ["start", "end"].map(|end| self.address_of(&format!("__{stem}_{end}")));
            Some(start?..end?)
        };
        let by_symbols = ["preinit_array", "init_array"].into_iter().filter_map(between);
        let tables: RangeSet = by_symbols.chain(self.constructor_tables.iter().cloned()).collect();
        let size = u64::from(self.xlen / 8);
        let word = |at: u64| little_endian((at..at + size).map(|at| self.byte(at)));
        let slots = tables.ranges().flat_map(|table| table.step_by(size as usize));
        // glibc's own start sets up the tables of <ctype.h>.
        self.address_of("__ctype_init")
            .into_iter()
            .chain(slots.take(MAX_CONSTRUCTORS).map(word))
            .collect()
    }
}
