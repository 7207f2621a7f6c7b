//! Points an object file's uses of its own symbols at given addresses.

use std::collections::BTreeSet;

use object::{
    File, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SectionFlags,
    SymbolKind, elf,
};

use super::files::parse;

/// The relocations that jump to a function, and so do not let its address out.
const JUMPS: [elf::RelocationType; 6] = [
    elf::R_RISCV_CALL,
    elf::R_RISCV_CALL_PLT,
    elf::R_RISCV_JAL,
    elf::R_RISCV_BRANCH,
    elf::R_RISCV_RVC_JUMP,
    elf::R_RISCV_RVC_BRANCH,
];

/// Something of an object file whose address is used.
pub enum Used<'a> {
    Symbol(&'a str),
    /// A string with its final zero.
    Literal(&'a [u8]),
}

/// The functions whose address the program gets to see.
pub fn escaping_functions(object: &[u8]) -> Result<BTreeSet<String>, String> {
    let file = parse(object)?;
    let uses = file.sections().flat_map(|section| uses(&file, &section));
    let functions = uses.filter(|(_, symbol)| symbol.kind() == SymbolKind::Text);
    Ok(functions.filter_map(|(_, symbol)| symbol.name().ok().map(String::from)).collect())
}

/// `object`, with the address that `bound` gives in place of its own. Calls stay as they are.
pub fn bind(object: &[u8], bound: impl Fn(Used) -> Option<u64>) -> Result<Vec<u8>, String> {
    let (file, mut patched) = (parse(object)?, object.to_vec());
    // An entry is three words: the place, the symbol above the type, and the addend.
    let (size, type_size) = if file.is_64() { (8, 4) } else { (4, 1) };
    for section in file.sections() {
        let table = file
            .sections()
            .find(|table| relocated_section(&file, table) == Some(section.index().0));
        let Some((start, _)) = table.and_then(|table| table.file_range()) else { continue };
        let addends: Vec<i64> = section.relocations().map(|(_, entry)| entry.addend()).collect();
        for (position, symbol) in uses(&file, &section) {
            let used = literal(&file, &symbol).map(Used::Literal);
            let used = used.or_else(|| symbol.name().ok().map(Used::Symbol));
            let Some(address) = used.and_then(&bound) else { continue };
            let entry = &mut patched[start as usize + 3 * size * position..][..3 * size];
            entry[size + type_size..2 * size].fill(0);
            let addend = address.wrapping_add_signed(addends[position]).to_le_bytes();
            entry[2 * size..].copy_from_slice(&addend[..size]);
        }
    }
    Ok(patched)
}

/// The relocations of `section` that give an address, by position and with their symbols. DWARF
/// has to go on describing each function where it is.
fn uses<'a>(
    file: &'a File,
    section: &object::Section<'a, '_>,
) -> Vec<(usize, object::Symbol<'a, 'a>)> {
    let name = section.name().unwrap_or_default();
    let describes = name.starts_with(".debug") || name == ".eh_frame";
    let address_use = |(position, (_, relocation)): (usize, (u64, object::Relocation))| {
        let (RelocationTarget::Symbol(index), RelocationFlags::Elf { r_type }) =
            (relocation.target(), relocation.flags())
        else {
            return None;
        };
        let symbol = file.symbol_by_index(index).ok()?;
        let is_kept = JUMPS.contains(&r_type) || describes && symbol.kind() != SymbolKind::Data;
        (!is_kept && !symbol.is_undefined()).then_some((position, symbol))
    };
    section.relocations().enumerate().filter_map(address_use).collect()
}

/// The index of the section that `table` holds the relocations of.
fn relocated_section(file: &File, table: &object::Section) -> Option<usize> {
    use object::read::elf::SectionHeader;
    let (kind, index) = match file {
        File::Elf32(file) => {
            let header = file.elf_section_table().section(table.index()).ok()?;
            (header.sh_type(file.endian()), header.sh_info(file.endian()))
        }
        File::Elf64(file) => {
            let header = file.elf_section_table().section(table.index()).ok()?;
            (header.sh_type(file.endian()), header.sh_info(file.endian()))
        }
        _ => return None,
    };
    (kind == elf::SHT_RELA).then_some(index as usize)
}

fn literal<'a>(file: &File<'a>, symbol: &object::Symbol) -> Option<&'a [u8]> {
    let section = file.section_by_index(symbol.section_index()?).ok()?;
    let SectionFlags::Elf { sh_flags, .. } = section.flags() else { return None };
    if !sh_flags.contains(elf::SHF_STRINGS) || !section.name().ok()?.contains(".str1.") {
        return None;
    }
    let rest = section.data().ok()?.get(symbol.address() as usize..)?;
    Some(&rest[..=rest.iter().position(|&byte| byte == 0)?])
}
