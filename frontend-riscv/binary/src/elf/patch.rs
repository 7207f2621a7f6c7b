//! What it takes to run an image without its loader, and to add code to it.

use std::ops::Range;

use btor2::word::little_endian;
use rustc_hash::FxHashMap;

use super::{Home, Image, Segment, Symbol, SymbolKind, demangle};
use crate::isa::{Decoded, Instruction};
use crate::ranges::{RangeSet, extent};

const PATCH_LENGTH: u64 = 4;
/// The space between the file and the library.
const GAP: u64 = 1 << 16;
const MAX_CONSTRUCTORS: usize = 4096;
/// The symbol of a `#[panic_handler]`.
const PANIC: &str = "rust_begin_unwind";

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

    /// Puts the first values of variables into ROM, where start-up code looks for them.
    pub fn load_stored_copies(&mut self) {
        for (copy, home) in std::mem::take(&mut self.stored_copies) {
            let size = copy.end - copy.start;
            let bytes = extent(home, size).map(|at| self.byte(at)).collect();
            if !self.initialised.meets(copy.start, copy.end - 1) {
                let position = self.segments.partition_point(|it| it.address < copy.start);
                self.segments.insert(position, Segment { address: copy.start, size, bytes });
                [&mut self.initialised, &mut self.mapped, &mut self.constant]
                    .into_iter()
                    .for_each(|set| set.insert(copy.clone()));
            }
            self.sections.push(super::Section {
                name: String::new(),
                range: extent(home, size),
                is_writable: true,
            });
            self.writable.insert(extent(home, size));
        }
    }

    /// The memory that a program may write although it can be run: all that is writable, but for
    /// the functions and constants that have sections of their own.
    pub fn rewritable(&self) -> RangeSet {
        let functions: RangeSet = self.symbols.functions().map(Symbol::range).collect();
        let unnamed_code = self.code.clone().without(functions.ranges());
        let variables = self.sections.iter().filter(|it| it.is_writable).map(|it| it.range.clone());
        let kept = self.constant.clone().without(unnamed_code.ranges().chain(variables));
        self.writable.clone().without(kept.ranges())
    }

    /// Whether the code has a `fence.i`, without which it cannot count on running what it stores.
    pub fn fences_instructions(&self) -> bool {
        const FENCE_I: [u8; 4] = 0x100f_u32.to_le_bytes();
        let mut words = self.segments.iter().flat_map(|it| (it.address..).zip(it.bytes.windows(4)));
        words.any(|(at, word)| word == FENCE_I && at % 2 == 0 && self.code.contains(at))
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
            let alias = handler.or(is_panic(name).then_some(PANIC));
            entries.entry(alias.unwrap_or(name)).or_default().push(entry);
        }
        entries
    }

    /// What has to run before `main`.
    pub fn constructors(&self) -> Vec<u64> {
        let listed = self.listed(&["preinit_array", "init_array"], &self.constructor_tables);
        // glibc's own start sets up the tables of <ctype.h>.
        self.address_of("__ctype_init").into_iter().chain(listed).collect()
    }

    /// What has to run at `exit`, in that order.
    pub fn destructors(&self) -> Vec<u64> {
        self.listed(&["fini_array"], &self.destructor_tables).into_iter().rev().collect()
    }

    /// The functions in `sections`, and in the tables whose ends have symbols with these `stems`.
    fn listed(&self, stems: &[&str], sections: &[Range<u64>]) -> Vec<u64> {
        let between = |stem: &&str| {
            let [start, end] =
                ["start", "end"].map(|end| self.address_of(&format!("__{stem}_{end}")));
            Some(start?..end?)
        };
        let tables: RangeSet =
            stems.iter().filter_map(between).chain(sections.iter().cloned()).collect();
        let slots = tables.ranges().flat_map(|table| table.step_by(self.xlen as usize / 8));
        slots.take(MAX_CONSTRUCTORS).map(|slot| self.word(slot)).collect()
    }

    /// The word at `address` at load time.
    pub fn word(&self, address: u64) -> u64 {
        little_endian(extent(address, (self.xlen / 8).into()).map(|at| self.byte(at)))
    }

    /// The same for a word that may be thread-local.
    pub fn word_at(&self, home: Home) -> u64 {
        let byte = |at: u64| self.thread_data.bytes.get(at as usize).copied().unwrap_or(0);
        match home {
            Home::Address(at) => self.word(at),
            Home::Thread(at) => little_endian(extent(at, (self.xlen / 8).into()).map(byte)),
        }
    }
}

/// Whether a function of Rust's runtime starts a panic. An object file has none of their bodies.
fn is_panic(symbol: &str) -> bool {
    const CRATES: [&str; 3] = ["core::", "alloc::", "std::"];
    const STARTS: [&str; 3] = ["panic_", "begin_panic", "capacity_overflow"];
    const ENDS: [&str; 3] = ["_fail", "_failed", "::panic"];
    let is_rust = symbol.starts_with("_R") || symbol.starts_with("_ZN") && symbol.ends_with('E');
    let may_be = is_rust && ["panic", "fail", "overflow"].iter().any(|it| symbol.contains(it));
    let starts_panic = |path: String| {
        let path = path.split("::<").next().unwrap_or_default();
        let name = path.rsplit("::").next().unwrap_or_default();
        CRATES.iter().any(|it| path.starts_with(it))
            && (STARTS.iter().any(|it| name.starts_with(it))
                || ENDS.iter().any(|it| path.ends_with(it)))
    };
    symbol.ends_with(PANIC) || may_be && starts_panic(demangle(symbol, false))
}
