//! Which object each address in the file is meant for, as far as relocations say.
//!
//! An object file has them, and so has a program that was linked with `--emit-relocs`.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use object::{
    File, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SymbolIndex, elf,
};
use rustc_hash::FxHashMap;

use super::{Symbol, SymbolKind, has_flag};

/// The fixed place of a global or static variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Home {
    Address(u64),
    /// At this offset from `tp`.
    Thread(u64),
}

/// A variable or a constant with static storage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Referent {
    pub home: Home,
    pub size: u64,
}

#[derive(Clone, Default)]
pub struct References {
    /// By the address of the `addi`, the load or the store that completes an address.
    pub in_code: FxHashMap<u64, Referent>,
    /// Each word of data that holds an address. That of a function or a label has no referent.
    pub in_data: BTreeMap<Home, Option<Referent>>,
    /// For such a word that has decayed from an array in a struct, the offsets of that array.
    pub members: BTreeMap<Home, Range<u64>>,
    /// Those of them that may as well be meant for something around that array, or beside it.
    pub unsure_members: BTreeSet<Home>,
}

impl Home {
    pub fn address(self, thread_pointer: u64) -> u64 {
        match self {
            Self::Address(address) => address,
            Self::Thread(offset) => thread_pointer.wrapping_add(offset),
        }
    }
}

impl References {
    /// `place` says where a relocation of a section applies, and `address` where a symbol lies.
    pub(super) fn read(
        file: &File,
        place: impl Fn(&object::Section, u64) -> Option<Home>,
        address: impl Fn(&object::Symbol) -> Option<u64>,
    ) -> Self {
        let symbol = |index: SymbolIndex| file.symbol_by_index(index).ok();
        let referent = |index| {
            let raw = symbol(index).filter(|it| !it.is_undefined())?;
            let symbol @ Symbol { address, size, kind, .. } = Symbol::new(&raw, address(&raw)?)?;
            let home = match kind {
                // An anchor of a section has no size.
                _ if size == 0 || symbol.is_table_of_distances() => return None,
                SymbolKind::Object => Home::Address(address),
                SymbolKind::ThreadLocal if file.kind() != object::ObjectKind::Relocatable => {
                    Home::Thread(address)
                }
                _ => return None,
            };
            Some(Referent { home, size })
        };
        let pointer = if file.is_64() { elf::R_RISCV_64 } else { elf::R_RISCV_32 };
        let (mut found, mut uppers, mut lowers) = (Self::default(), FxHashMap::default(), vec![]);
        for section in file.sections().filter(|section| has_flag(section, elf::SHF_ALLOC)) {
            for (offset, relocation) in section.relocations() {
                let (RelocationFlags::Elf { r_type }, RelocationTarget::Symbol(index), Some(home)) =
                    (relocation.flags(), relocation.target(), place(&section, offset))
                else {
                    continue;
                };
                let here = home.address(0);
                match r_type {
                    _ if r_type == pointer => drop(found.in_data.insert(home, referent(index))),
                    elf::R_RISCV_PCREL_HI20 => uppers.extend(referent(index).map(|it| (here, it))),
                    // Its symbol is the instruction that has the upper half.
                    elf::R_RISCV_PCREL_LO12_I | elf::R_RISCV_PCREL_LO12_S => {
                        lowers.extend(symbol(index).and_then(|it| Some((here, address(&it)?))));
                    }
                    elf::R_RISCV_LO12_I
                    | elf::R_RISCV_LO12_S
                    | elf::R_RISCV_TPREL_LO12_I
                    | elf::R_RISCV_TPREL_LO12_S => {
                        found.in_code.extend(referent(index).map(|it| (here, it)));
                    }
                    _ => {}
                }
            }
        }
        let paired = |(lower, upper): (u64, u64)| Some((lower, *uppers.get(&upper)?));
        found.in_code.extend(lowers.into_iter().filter_map(paired));
        found
    }
}
