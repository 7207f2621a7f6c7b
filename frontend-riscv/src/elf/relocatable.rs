//! Object files: lays out their sections, and gives an address to each symbol that they lack.

use rustc_hash::FxHashMap;

use object::{
    File, Object, ObjectSection, ObjectSymbol, SectionIndex, SymbolIndex, SymbolSection, elf,
};

use super::relocate::{Addresses, relocate};
use super::{
    DebugSections, Image, Linking, Segment, Symbol, SymbolKind, Symbols, damaged, debug_sections,
    has_flag,
};
use crate::ranges::extent;

/// Where linkers put a program, which keeps null pointers clear of it.
const BASE: u64 = 0x1_0000;
/// The room for an undefined symbol, whose size only another file knows.
const IMPORT_SIZE: u64 = 0x1_0000;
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
    let (symbols, named) = place_symbols(file, &sections, &mut allocate)?;
    image.symbols = Symbols::new(named);
    image.keeps_local_symbols = true;
    image.mapped.insert(BASE..free);

    let addresses = Addresses { symbols, table, word_size };
    let mut unknown = Vec::new();
    for section in file.sections().filter(is_loaded) {
        let address = sections[&section.index()];
        let mut bytes = section.data().map_err(damaged)?.to_vec();
        unknown.extend(relocate(&section, address, &mut bytes, &addresses)?);
        image.segments.push(Segment { address, size: section.size(), bytes });
        image.classify(&section, address);
    }
    image.segments.push(Segment {
        address: table,
        size: table_size,
        bytes: addresses.table_bytes(),
    });
    image.constant.insert(extent(table, table_size));
    image.initialised = image.segments.iter().map(Segment::range).collect();
    unknown.into_iter().for_each(|range| image.forget(range));
    Ok(debug_sections(file, |section, bytes| relocate(section, 0, bytes, &addresses).map(drop)))
}

/// The address of every symbol by its index, and the symbols that have a name.
fn place_symbols(
    file: &File,
    sections: &FxHashMap<SectionIndex, u64>,
    allocate: &mut impl FnMut(u64, u64) -> Result<u64, String>,
) -> Result<(Vec<u64>, Vec<Symbol>), String> {
    let (mut addresses, mut named) = (Vec::new(), Vec::new());
    for symbol in file.symbols() {
        let address = match symbol.section() {
            SymbolSection::Section(index) => {
                sections.get(&index).unwrap_or(&0).wrapping_add(symbol.address())
            }
            SymbolSection::Undefined => allocate(IMPORT_SIZE, 16)?,
            SymbolSection::Common => allocate(symbol.size(), 16)?,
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
    Ok((addresses, named))
}
