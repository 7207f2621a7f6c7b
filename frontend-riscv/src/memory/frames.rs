//! The locals of an ELF file whose address leaves a function. Only DWARF says how far they reach.
//!
//! For a proof, one side starts a little further down the stack, so that both have these at the
//! same addresses. Nothing else is translated, so each side runs as it would on a machine.

use std::ops::Range;

use binary::FrameVariable;
use binary::abi::STACK_ALIGNMENT;
use binary::isa::Alu;
use binary::ranges::RangeSet;
use btor2::word::Word;

use crate::machine::{Cpu, Exposure, Provenance, Unmodelled, Value};

/// Of a larger variable, no byte is taken for a `bool`.
const MAX_MASKED: u64 = 1 << 12;

/// A byte at or after a pointer that a callee gets.
pub struct LocalByte {
    pub address: Word,
    /// Whether it is part of the local that the pointer leads to.
    pub is_handed: Word,
    /// The bits that its type lets it have.
    pub mask: Word,
}

fn each_variable(cpu: &Cpu, mut visit: impl FnMut(&FrameVariable)) {
    for frame in cpu.machine.frames() {
        cpu.side.frame_variables(frame).iter().for_each(&mut visit);
    }
}

/// The bytes at these `addresses`, for a callee that gets `pointer`.
pub fn handed_bytes(
    cpu: &Cpu,
    is_local: Word,
    pointer: Word,
    addresses: impl Iterator<Item = Word>,
) -> Vec<LocalByte> {
    let (words, mut meant, mut flags) = (cpu.words, Vec::new(), RangeSet::default());
    each_variable(cpu, |FrameVariable { range, of, .. }| {
        let is_meant = words.and(is_local, cpu.touches(pointer, 1, range));
        if is_meant != Word::FALSE {
            let masks = cpu.side.program.debug.value_masks(of, of.size.min(MAX_MASKED));
            let bools = range.clone().zip(masks).filter(|&(_, mask)| mask == 1);
            flags.extend(bools.map(|(at, _)| at..at + 1));
            meant.push((is_meant, range.clone()));
        }
    });
    let byte = |address| {
        let holds = |it: &(Word, Range<u64>)| words.and(it.0, cpu.touches(address, 1, &it.1));
        let [flag, any] = [1, u8::MAX].map(|it| Word::new(8, it.into()));
        let mask = words.ite(cpu.touches(address, 1, &flags), flag, any);
        LocalByte { address, is_handed: words.any(meant.iter().map(holds)), mask }
    };
    addresses.map(byte).collect()
}

/// The pointers to locals through which a callee can only get at what is shared.
pub fn shared_pointers(cpu: &Cpu, exposure: &Exposure) -> RangeSet {
    let copies = cpu.query.layout.stack_pointer..u64::MAX;
    let mut pointers = RangeSet::from_iter(exposure.closure().within(copies));
    each_variable(cpu, |FrameVariable { range, reach, .. }| {
        if exposure.ranges.covers(reach.start, reach.end - 1) {
            pointers.insert(range.clone());
        }
    });
    pointers
}

/// How far apart the frames of two ELF files are moved.
fn shift(cpu: &Cpu) -> u64 {
    let exposure = cpu.machine.exposure().filter(|_| !cpu.query.sides[0].is_source);
    exposure.map_or(0, |it| it.depths[0] + it.depths[1])
}

/// Hears that the caller can see `value` where `condition` holds. If that is made from the address of
/// a local, it may be the same for both only because one of them has moved.
pub fn show(cpu: &mut Cpu, condition: Word, value: Value) {
    if shift(cpu) > 0 {
        let is_local = Provenance::STACK.is_in(cpu.words, value.provenance);
        cpu.doubt_if(cpu.words.and(condition, is_local), Unmodelled::LocalAddress);
    }
}

/// A compiler may count on the alignment of `sp`, as when it adds by `or`.
pub fn check_alignment(cpu: &mut Cpu, alu: Alu, operands: [Value; 2]) {
    let is_bitwise = matches!(alu, Alu::And | Alu::Andn | Alu::Or | Alu::Xor | Alu::Bset);
    if is_bitwise && !shift(cpu).is_multiple_of(STACK_ALIGNMENT) {
        operands.into_iter().for_each(|it| show(cpu, Word::TRUE, it));
    }
}
