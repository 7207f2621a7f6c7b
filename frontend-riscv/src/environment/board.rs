//! Tells a bare-metal image from a hosted program, and finds its stack and its RAM.
//!
//! An ELF file keeps no `MEMORY` command of its linker script. But start-up code sets `sp` to the
//! top of the stack, and the variables lie below that.

use std::ops::Range;

use binary::cfg::{direct_target, successors};
use binary::elf::{Image, Linking, Symbol, SymbolKind};
use binary::isa::{CsrKind, Instruction, Operand, Register};
use binary::ranges::{RangeSet, extent};
use btor2::word::{Word, Words};
use rustc_hash::FxHashSet;

use super::Chip;
use super::map::MAX_STACK_SIZE;

/// How far start-up code is followed in search of its stack.
const MAX_START_UP: usize = 4096;
/// What RAM is taken to be aligned to, where nothing shows its start.
const RAM_ALIGNMENT: u64 = 1 << 20;
/// Memories that differ in the address bits from this one up are different ones.
const REGION_BITS: u32 = 28;
/// The entry and the first `sp` that picolibc's script has if it is told of no chip.
const PLACEHOLDER_MAP: (u64, u64) = (0x1000_0000, 0x2000_8000);

/// What an image that runs from reset has around it.
pub struct Board {
    /// From as low as it can grow up to the first `sp`.
    pub stack: Option<Range<u64>>,
    pub ram: RangeSet,
    /// What may as well be RAM as a device.
    pub unsure: RangeSet,
    /// The word through which a program tells a simulator its exit status.
    pub tohost: Option<u64>,
}

type Constants = [Option<Word>; Register::INTEGERS];

/// What start-up code does before it first uses a stack.
#[derive(Default)]
struct StartUp {
    stack_top: Option<u64>,
    sets_stack: bool,
    inherits_stack: bool,
    is_privileged: bool,
}

impl Board {
    /// `None` if the program is hosted.
    pub fn find(image: &Image, chip: &Chip, has_libc: bool) -> Option<Self> {
        let start_up = StartUp::of(image);
        let has_placeholder_map =
            start_up.stack_top.is_some_and(|top| (image.entry, top) == PLACEHOLDER_MAP);
        let is_semihosted = image.symbols.named("sys_semihost").is_some();
        let has_host = has_libc && !chip.is_described() && (has_placeholder_map || is_semihosted);
        let is_bare = start_up.sets_stack || start_up.is_privileged && !start_up.inherits_stack;
        if !image.is_raw && (image.linking != Linking::Fixed || !is_bare || has_host) {
            return None;
        }
        let mut ram: RangeSet = chip.ram.iter().cloned().collect();
        let (top, mut unsure) = (start_up.stack_top.filter(|&top| top > 0), RangeSet::default());
        if let Some(top) = top.filter(|_| ram.is_empty()) {
            ram.insert(first_of_ram(image, top)..top);
            unsure.extend(
                image.is_raw.then(|| top..top.saturating_add(RAM_ALIGNMENT) & !(RAM_ALIGNMENT - 1)),
            );
        }
        let bank = |top: u64| {
            ram.touching(top - 1, top - 1).chain(image.writable.touching(top - 1, top - 1)).next()
        };
        let stack = top.and_then(|top| Some(stack_floor(image, top).max(bank(top)?.start)..top));
        let stack = stack.filter(|it| !it.is_empty());
        let unsure = unsure.without(image.mapped.ranges());
        Some(Self { stack, ram, unsure, tohost: image.address_of("tohost") })
    }
}

/// The lowest writable section of the memory that has the stack.
fn first_of_ram(image: &Image, top: u64) -> u64 {
    let sections = image.sections.iter().filter(|it| it.is_writable).map(|it| it.range.start);
    let near = sections.filter(|&at| at < top && (at ^ (top - 1)) >> REGION_BITS == 0);
    near.min().unwrap_or((top - 1) & !(RAM_ALIGNMENT - 1))
}

/// The end of the highest thing below `top` that is neither stack nor heap.
fn stack_floor(image: &Image, top: u64) -> u64 {
    let is_spare = |name: &str| ["stack", "heap"].iter().any(|it| name.to_lowercase().contains(it));
    let sections =
        image.sections.iter().filter(|it| !is_spare(&it.name)).map(|it| it.range.clone());
    let objects =
        image.symbols.iter().filter(|it| it.kind == SymbolKind::Object).map(Symbol::range);
    let raw = image.initialised.ranges().filter(|_| image.sections.is_empty());
    let below = sections.chain(objects).chain(raw).filter(|it| it.start < top && !it.is_empty());
    // What holds the top is the stack itself, or has it inside.
    let limits = below.map(|it| if it.end < top { it.end } else { it.start });
    limits.chain([top.saturating_sub(MAX_STACK_SIZE)]).max().unwrap_or(0)
}

/// Whether the instruction at `pc` adds the low bits to an address that is being put into `sp`.
pub fn completes_stack_address(image: &Image, pc: u64) -> bool {
    [2, 4].into_iter().any(|length| {
        image.instruction(pc.wrapping_sub(length)).is_some_and(|before| {
            before.length == length
                && matches!(
                    before.instruction,
                    Instruction::Lui { rd: Register::SP, .. }
                        | Instruction::Auipc { rd: Register::SP, .. }
                )
        })
    })
}

impl StartUp {
    /// Follows each path from the entry, with the registers that are constant on it.
    fn of(image: &Image) -> Self {
        const SP: usize = Register::SP.index();
        let (mut found, mut seen) = (Self::default(), FxHashSet::default());
        let mut pending = vec![(image.entry, [None; Register::INTEGERS], false)];
        while let Some((pc, mut constants, has_stack)) = pending.pop() {
            let Some(instruction) = image.instruction_at(pc) else { continue };
            if seen.len() == MAX_START_UP || !seen.insert(pc) {
                continue;
            }
            found.is_privileged |= instruction.is_privileged();
            constants[Register::ZERO.index()] = Some(Word::new(image.xlen, 0));
            let ((target, sources), result) =
                (instruction.registers(), evaluate(image, pc, instruction, &constants));
            let (reads, writes) = (sources.contains(&Register::SP), target == Register::SP);
            let sinks =
                result.zip(constants[SP]).is_none_or(|(new, old)| new.number() < old.number());
            let uses_stack = reads && (!writes || sinks && !completes_stack_address(image, pc));
            if reads && !has_stack {
                found.inherits_stack = true;
                continue;
            } else if uses_stack || has_stack && instruction.is_call() {
                return Self { stack_top: constants[SP].map(Word::number), ..found };
            }
            found.sets_stack |= writes;
            constants.get_mut(target.index()).into_iter().for_each(|it| *it = result);
            found.stack_top = constants[SP].map(Word::number).or(found.stack_top);
            let next = successors(image, pc).into_iter().chain(direct_target(image, pc));
            pending.extend(next.map(|next| (next, constants, has_stack || writes)));
        }
        found
    }
}

/// What `instruction` writes to its register, if that is a constant.
fn evaluate(
    image: &Image,
    pc: u64,
    instruction: Instruction,
    constants: &Constants,
) -> Option<Word> {
    let word = |value: u64| Word::new(image.xlen, value);
    Some(match instruction {
        Instruction::Lui { value, .. } => word(value as u64),
        Instruction::Auipc { offset, .. } => word(image.beside(pc, offset)),
        Instruction::Compute { alu, width, rs1, operand, .. } => {
            let b = match operand {
                Operand::Register(register) => constants[register.index()]?,
                Operand::Immediate(value) => word(value as u64),
                Operand::None => word(0),
            };
            alu.apply(&Words::default(), width, constants[rs1.index()]?, b)
        }
        Instruction::Load { base, offset, size, .. } if 8 * size == image.xlen => {
            let cell = extent(image.beside(constants[base.index()]?.number(), offset), size.into());
            word(
                image
                    .initialised
                    .covers(cell.start, cell.end - 1)
                    .then(|| image.word(cell.start))?,
            )
        }
        Instruction::Control(control) if control.csr.kind() == Some(CsrKind::HartId) => word(0),
        _ => return None,
    })
}
