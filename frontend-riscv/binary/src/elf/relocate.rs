//! Applies the relocations of an object file, as the RISC-V psABI defines them.

use std::ops::Range;

use btor2::word::little_endian;
use object::{ObjectSection, RelocationFlags, RelocationTarget, elf};
use rustc_hash::FxHashMap;

use super::damaged;
use crate::isa::Layout;
use crate::ranges::extent;

/// Where everything was put.
pub struct Addresses {
    /// By symbol index.
    pub symbols: Vec<u64>,
    /// A global offset table with one word for each symbol.
    pub table: u64,
    pub word_size: u64,
}

impl Addresses {
    pub fn table_bytes(&self) -> Vec<u8> {
        let word = |address: &u64| address.to_le_bytes().into_iter().take(self.word_size as usize);
        self.symbols.iter().flat_map(word).collect()
    }
}

/// Patches the `bytes` of a section at `base`, and returns the addresses that it cannot patch.
pub fn relocate(
    section: &object::Section,
    base: u64,
    bytes: &mut [u8],
    addresses: &Addresses,
) -> Result<Vec<Range<u64>>, String> {
    let mut entries = Vec::new();
    // The lower half of an offset names the instruction that has its upper half.
    let mut offsets = FxHashMap::default();
    for (offset, relocation) in section.relocations() {
        let RelocationFlags::Elf { r_type } = relocation.flags() else { continue };
        let index =
            if let RelocationTarget::Symbol(index) = relocation.target() { index.0 } else { 0 };
        let symbol = match addresses.symbols.get(index) {
            _ if r_type == elf::R_RISCV_GOT_HI20 => {
                addresses.table + addresses.word_size * index as u64
            }
            Some(&address) => address,
            None => return Err(damaged("a relocation names no symbol")),
        };
        let (place, value) =
            (base.wrapping_add(offset), symbol.wrapping_add_signed(relocation.addend()));
        if matches!(r_type, elf::R_RISCV_GOT_HI20 | elf::R_RISCV_PCREL_HI20) {
            offsets.insert(place, value.wrapping_sub(place));
        }
        entries.push((r_type, offset, place, value));
    }
    let mut unknown = Vec::new();
    for (kind, offset, place, value) in entries {
        let rest = bytes.get_mut(offset as usize..);
        let rest = rest.ok_or_else(|| damaged("a relocation lies outside its section"))?;
        if patch(kind, rest, value, value.wrapping_sub(place), offsets.get(&value)).is_none() {
            unknown.push(extent(place, addresses.word_size));
        }
    }
    Ok(unknown)
}

fn patch(
    kind: elf::RelocationType,
    bytes: &mut [u8],
    value: u64,
    distance: u64,
    paired: Option<&u64>,
) -> Option<()> {
    // The lower half is signed, so the upper half rounds.
    let upper = |value: u64| value.wrapping_add(0x800);
    match kind {
        elf::R_RISCV_NONE | elf::R_RISCV_RELAX | elf::R_RISCV_ALIGN => Some(()),
        elf::R_RISCV_SET8 => update(bytes, 1, |_| value),
        elf::R_RISCV_SET16 => update(bytes, 2, |_| value),
        elf::R_RISCV_32 | elf::R_RISCV_SET32 => update(bytes, 4, |_| value),
        elf::R_RISCV_64 => update(bytes, 8, |_| value),
        elf::R_RISCV_32_PCREL | elf::R_RISCV_PLT32 => update(bytes, 4, |_| distance),
        elf::R_RISCV_ADD8 | elf::R_RISCV_ADD16 | elf::R_RISCV_ADD32 | elf::R_RISCV_ADD64 => {
            update(bytes, 1 << (kind.0 - elf::R_RISCV_ADD8.0), |old| old.wrapping_add(value))
        }
        elf::R_RISCV_SUB8 | elf::R_RISCV_SUB16 | elf::R_RISCV_SUB32 | elf::R_RISCV_SUB64 => {
            update(bytes, 1 << (kind.0 - elf::R_RISCV_SUB8.0), |old| old.wrapping_sub(value))
        }
        elf::R_RISCV_SET6 => update(bytes, 1, |old| old & 0xc0 | value & 0x3f),
        elf::R_RISCV_SUB6 => update(bytes, 1, |old| old & 0xc0 | old.wrapping_sub(value) & 0x3f),
        elf::R_RISCV_SET_ULEB128 => update_leb128(bytes, |_| value),
        elf::R_RISCV_SUB_ULEB128 => update_leb128(bytes, |old| old.wrapping_sub(value)),
        elf::R_RISCV_HI20 => immediate(bytes, Layout::U, upper(value)),
        elf::R_RISCV_LO12_I => immediate(bytes, Layout::I, value),
        elf::R_RISCV_LO12_S => immediate(bytes, Layout::S, value),
        elf::R_RISCV_PCREL_HI20 | elf::R_RISCV_GOT_HI20 => {
            immediate(bytes, Layout::U, upper(distance))
        }
        elf::R_RISCV_PCREL_LO12_I => immediate(bytes, Layout::I, *paired?),
        elf::R_RISCV_PCREL_LO12_S => immediate(bytes, Layout::S, *paired?),
        elf::R_RISCV_CALL | elf::R_RISCV_CALL_PLT => {
            immediate(bytes, Layout::U, upper(distance))?;
            immediate(bytes.get_mut(4..)?, Layout::I, distance)
        }
        elf::R_RISCV_BRANCH => jump(bytes, Layout::B, distance),
        elf::R_RISCV_JAL => jump(bytes, Layout::J, distance),
        elf::R_RISCV_RVC_BRANCH => jump(bytes, Layout::CB, distance),
        elf::R_RISCV_RVC_JUMP => jump(bytes, Layout::CJ, distance),
        _ => None,
    }
}

fn update(bytes: &mut [u8], size: usize, change: impl FnOnce(u64) -> u64) -> Option<()> {
    let place = bytes.get_mut(..size)?;
    let old = little_endian(place.iter().copied());
    place.copy_from_slice(&change(old).to_le_bytes()[..size]);
    Some(())
}

fn immediate(bytes: &mut [u8], layout: Layout, value: u64) -> Option<()> {
    let length = crate::isa::length((*bytes.first()?).into()) as usize;
    update(bytes, length, |bits| layout.replace(bits as u32, value as i64).into())
}

/// Fails if the jump does not reach that far.
fn jump(bytes: &mut [u8], layout: Layout, distance: u64) -> Option<()> {
    let reaches = layout.signed(layout.replace(0, distance as i64)) == distance as i64;
    immediate(bytes, layout, distance).filter(|()| reaches)
}

/// Keeps the length of the number.
fn update_leb128(bytes: &mut [u8], change: impl FnOnce(u64) -> u64) -> Option<()> {
    let last = bytes.iter().position(|byte| byte & 0x80 == 0)?;
    let place = &mut bytes[..=last];
    let mut rest =
        change(place.iter().rev().fold(0, |number, &byte| number << 7 | u64::from(byte & 0x7f)));
    for byte in place {
        *byte = *byte & 0x80 | rest as u8 & 0x7f;
        rest >>= 7;
    }
    Some(())
}
