//! Object files: lays out their sections, and gives an address to each symbol that they lack.

use object::{
    File, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SectionIndex,
    SymbolIndex, SymbolSection, elf,
};
use rustc_hash::FxHashMap;

use super::relocate::{Addresses, relocate};
use super::{
    DebugSections, Home, Image, Linking, References, Segment, Symbol, SymbolKind, Symbols, damaged,
    debug_sections, has_flag,
};
use crate::ranges::extent;

/// Where linkers put a program, which keeps null pointers clear of it.
const BASE: u64 = 0x1_0000;
/// The room for an undefined symbol, whose size only another file knows.
pub const IMPORT_SIZE: u64 = 0x1_0000;
/// The most space between two such rooms. An access that overruns one lands there and is noticed.
/// It is no round number, so that common masks do not look like addresses.
const MAX_IMPORT_GAP: u64 = 0xfb_0000;
/// Code reaches only so far with `lui` and `auipc`.
const END: u64 = 0x7000_0000;

pub fn load(file: &File, image: &mut Image) -> Result<DebugSections, String> {
    image.linking = Linking::Relocatable;
    let (mut free, word_size) = (BASE, u64::from(image.xlen / 8));
    let mut allocate = |size: u64, alignment: u64| {
        let start = free.next_multiple_of(alignment.clamp(1, IMPORT_SIZE));
        free = start.saturating_add(size);
        (free <= END).then_some(start).ok_or_else(|| "the sections are too large".to_owned())
    };
    let is_loaded = |section: &object::Section| {
        has_flag(section, elf::SHF_ALLOC) && !has_flag(section, elf::SHF_TLS)
    };
    let mut sections = FxHashMap::default();
    for section in file.sections().filter(is_loaded) {
        sections.insert(section.index(), allocate(section.size(), section.align())?);
    }
    let table_size = word_size * (file.symbols().count() as u64 + 1);
    let table = allocate(table_size, word_size)?;
    let mut placed = FxHashMap::default();
    for symbol in file.symbols().filter(|symbol| symbol.section() == SymbolSection::Common) {
        placed.insert(symbol.index(), allocate(symbol.size(), 16)?);
    }
    image.mapped.insert(BASE..free);
    placed.extend(place_imports(file, free, image)?);
    let (symbols, named) = place_symbols(file, &sections, &placed);
    image.symbols = Symbols::new(named);
    image.keeps_local_symbols = true;

    let place = |section: &object::Section, offset: u64| {
        Some(Home::Address(sections.get(&section.index())?.wrapping_add(offset)))
    };
    image.references = References::read(file, place, |it| symbols.get(it.index().0).copied());

    let addresses = Addresses { symbols, table, word_size };
    let mut unknown = Vec::new();
    for section in file.sections().filter(is_loaded) {
        let address = sections[&section.index()];
        let mut bytes = section.data().map_err(damaged)?.to_vec();
        unknown.extend(relocate(&section, address, &mut bytes, &addresses)?);
        image.segments.push(Segment { address, size: section.size(), bytes });
        image.classify(&section, address);
        for (offset, is_weak) in import_references(file, &section) {
            let place = address.wrapping_add(offset);
            if image.code.contains(place) {
                image.import_references.insert(extent(place, 1));
                image.weak_references.extend(is_weak.then(|| extent(place, 1)));
            } else if is_weak {
                unknown.push(extent(place, word_size));
            }
        }
    }
    image.segments.push(Segment {
        address: table,
        size: table_size,
        bytes: addresses.table_bytes(),
    });
    image.constant.insert(extent(table, table_size));
    image.initialised = image.segments.iter().map(Segment::range).collect();
    let weak = file.symbols().filter(|symbol| symbol.is_weak() && symbol.is_undefined());
    unknown
        .extend(weak.map(|symbol| extent(table + word_size * symbol.index().0 as u64, word_size)));
    unknown.into_iter().for_each(|range| image.forget(range));
    Ok(debug_sections(file, |section, bytes| relocate(section, 0, bytes, &addresses).map(drop)))
}

/// The offsets at which `section` holds the address of an undefined symbol, each with whether the
/// linker may leave that null. Calls and references through the table do not count.
fn import_references(file: &File, section: &object::Section) -> impl Iterator<Item = (u64, bool)> {
    section.relocations().filter_map(|(offset, relocation)| {
        let RelocationTarget::Symbol(index) = relocation.target() else { return None };
        let RelocationFlags::Elf { r_type } = relocation.flags() else { return None };
        let is_indirect =
            matches!(r_type, elf::R_RISCV_CALL | elf::R_RISCV_CALL_PLT | elf::R_RISCV_GOT_HI20);
        let symbol = file.symbol_by_index(index).ok()?;
        (!is_indirect && symbol.is_undefined()).then(|| (offset, symbol.is_weak()))
    })
}

/// Spreads the undefined symbols over the addresses from `free` on.
fn place_imports(
    file: &File,
    free: u64,
    image: &mut Image,
) -> Result<Vec<(SymbolIndex, u64)>, String> {
    let imports = || file.symbols().filter(|symbol| symbol.section() == SymbolSection::Undefined);
    let (start, count) = (free.next_multiple_of(16), imports().count() as u64);
    let stride = ((END - start) / (count + 1) / 16 * 16).min(MAX_IMPORT_GAP + IMPORT_SIZE);
    if count == 0 {
        return Ok(Vec::new());
    } else if stride < 2 * IMPORT_SIZE {
        return Err("there are too many undefined symbols".into());
    }
    // The address just past the file's last object is still the file's.
    image.import_area = start + 16..start + (count + 1) * stride;
    let placed: Vec<_> =
        imports().zip(1..).map(|(symbol, nth)| (symbol.index(), start + nth * stride)).collect();
    image.mapped.extend(placed.iter().map(|&(_, address)| extent(address, IMPORT_SIZE)));
    Ok(placed)
}

/// The address of every symbol by its index, and the symbols that have a name.
fn place_symbols(
    file: &File,
    sections: &FxHashMap<SectionIndex, u64>,
    placed: &FxHashMap<SymbolIndex, u64>,
) -> (Vec<u64>, Vec<Symbol>) {
    let (mut addresses, mut named) = (Vec::new(), Vec::new());
    for symbol in file.symbols() {
        let address = match symbol.section() {
            SymbolSection::Section(index) => {
                sections.get(&index).unwrap_or(&0).wrapping_add(symbol.address())
            }
            SymbolSection::Undefined | SymbolSection::Common => placed[&symbol.index()],
            _ => symbol.address(),
        };
        let SymbolIndex(index) = symbol.index();
        addresses.resize(index, 0);
        addresses.push(address);
        named.extend(Symbol::new(&symbol, address).and_then(|symbol| match symbol.kind {
            SymbolKind::Import => Some(Symbol { size: IMPORT_SIZE, ..symbol }),
            SymbolKind::ThreadLocal => None,
            _ => Some(symbol),
        }));
    }
    (addresses, named)
}
