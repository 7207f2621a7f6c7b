//! Holds an index to the array that it is added to, even if it comes to another object.
//!
//! Machine code does not say what a pointer was made from. But where the start of an array and an
//! index are added, and the next instructions use the sum as an address, it is plain enough.

use std::ops::Range;

use binary::FrameExtent;
use binary::cfg::direct_target;
use binary::elf::{Image, SymbolKind};
use binary::isa::{Alu, Instruction, Operand, Register, Width};
use btor2::word::Word;

use super::marked_object;
use crate::environment::{Check, Fault, Intrinsic, Runtime};
use crate::machine::Cpu;

/// How many instructions after a sum are searched for its use.
const LOOKAHEAD: usize = 16;
/// How many arrays one pointer is taken to choose among.
const MAX_BASES: usize = 16;
/// In a larger frame, offsets do not fit an instruction, and are added as indices are.
const MAX_FRAME_SIZE: u64 = 2032;
/// A symbol that is no larger may be a scalar, and a biased base often points to one.
const MAX_SCALAR_SIZE: u64 = 8;

/// An access that is sure to be made at `offset` from a sum.
#[derive(Clone, Copy)]
pub struct Use {
    pub offset: i64,
    pub size: u32,
    pub is_write: bool,
}

/// Where the search for a use keeps a copy of the sum.
#[derive(Clone, Copy, PartialEq)]
enum Holder {
    Register(Register),
    Slot(Register, i64),
}

/// Looks at `add sum, a, b`.
pub fn check_sum(cpu: &mut Cpu, sum: Register, [a, b]: [Register; 2], next: u64) {
    let (process, image) = (cpu.process(), &cpu.side.program.image);
    if !process.follows_indices || process.runtime.word_wise.contains(cpu.pc) {
        return;
    }
    let Some(access) = find_use(image, &process.runtime, sum, next) else { return };
    let Some(FrameExtent { sp, top, .. }) = cpu.machine.frame(0) else { return };
    if top.wrapping_sub(sp) > MAX_FRAME_SIZE {
        return;
    }
    for (base, index) in [(a, b), (b, a)] {
        let [pointer, distance] = [base, index].map(|register| cpu.machine.register(register).word);
        let is_frame_base =
            base == Register::SP || base == Register::FP && pointer.known() == Some(top);
        if !is_frame_base {
            check_index(cpu, pointer, distance, access);
        } else if let Some(bias) = bias_of(cpu, index)
            && process.runtime.instrumented.is_empty()
        {
            // gcc adds a part of an array's place in the frame to the index.
            let start = cpu.words.offset(pointer, (bias + access.offset) as u64);
            let distance = cpu.words.offset(distance, bias.wrapping_neg() as u64);
            check_index(cpu, start, distance, Use { offset: 0, ..access });
        }
    }
}

/// The constant that the instruction before this one has added to `register`.
fn bias_of(cpu: &Cpu, register: Register) -> Option<i64> {
    let image = &cpu.side.program.image;
    [4, 2].into_iter().find_map(|length| {
        let before =
            image.instruction(cpu.pc.checked_sub(length)?).filter(|at| at.length == length)?;
        let (rd, rs1, bias) = addition(before.instruction)?;
        (rd == register && rs1 != Register::ZERO && bias != 0 && bias % 16 == 0).then_some(bias)
    })
}

pub fn check_index(cpu: &mut Cpu, pointer: Word, index: Word, access: Use) {
    let words = cpu.words;
    let address = words.offset(words.add(pointer, index), access.offset as u64);
    for base in cpu.machine.values(pointer, MAX_BASES).into_iter().flatten() {
        let Some(objects) = objects_meant(cpu, base, access.offset) else { continue };
        let is_inside =
            words.any(objects.iter().map(|object| cpu.lies_in(address, access.size, object)));
        let is_near = if cpu.query.layout.stack.contains(&base) {
            cpu.touches_stack(address, 1)
        } else {
            // In a file at a low address, it may be the index that looks like an array.
            words.unless(cpu.is_mapped(address), cpu.is_mapped(index))
        };
        let strays = words.unless(words.and(words.is(pointer, base), is_near), is_inside);
        cpu.fail_if(strays, Fault::access(Check::OutOfBounds, access.is_write, address));
    }
}

/// The objects that an access at `offset` from `base` and an index may be meant for.
fn objects_meant(cpu: &mut Cpu, base: u64, offset: i64) -> Option<Vec<Range<u64>>> {
    // An optimiser may fold a part of the index into the base, and so move that off its array.
    // Such a base is seldom the very start of another.
    let runtime = &cpu.process().runtime;
    let is_plain = runtime.library.contains(&cpu.pc) || runtime.unoptimised.contains(&cpu.pc);
    let may_be_inside = is_plain && offset == 0;
    // One global may be reached from the start of another.
    let arrays = [base, base.wrapping_add_signed(offset)]
        .map(|at| array_holding(cpu, at).filter(|array| array.start == at || may_be_inside));
    let mut objects: Vec<_> = arrays.into_iter().flatten().collect();
    objects.first()?;
    // The start of one object may be the end of another, from which an index goes back.
    objects.extend(object_holding(cpu, base.wrapping_sub(1)));
    // Or the base is only a place in the frame, and the offset leads to a field.
    objects.extend(object_holding(cpu, base.wrapping_add_signed(offset)));
    Some(objects)
}

fn array_holding(cpu: &mut Cpu, address: u64) -> Option<Range<u64>> {
    let is_local = cpu.query.layout.stack.contains(&address);
    object_holding(cpu, address)
        .filter(|object| is_local || object.end - object.start > MAX_SCALAR_SIZE)
}

fn object_holding(cpu: &mut Cpu, address: u64) -> Option<Range<u64>> {
    let program = &cpu.side.program;
    // Where rotor has laid out the globals, no index comes from one to another.
    if !cpu.process().runtime.instrumented.is_empty() {
        return marked_object(cpu, address);
    } else if program.image.mapped.contains(address) {
        let symbol = program.image.symbols.at(address)?;
        return (symbol.kind == SymbolKind::Object).then(|| symbol.range());
    } else if !cpu.query.layout.stack.contains(&address) {
        return None;
    }
    let mut frames = (0..).map_while(|depth| cpu.machine.frame(depth));
    let frame = frames.find(|frame| frame.contains(address))?;
    // Objects of different blocks may share their place, so all of them count as one.
    let mut objects =
        program.frame_objects(frame).into_iter().filter(|object| object.contains(&address));
    let first = objects.next()?;
    Some(objects.fold(first, |all, other| all.start.min(other.start)..all.end.max(other.end)))
}

/// The parts of an `addi`, or of a `mv` in either form.
fn addition(instruction: Instruction) -> Option<(Register, Register, i64)> {
    let Instruction::Compute { alu: Alu::Add, width: Width::Full, rd, rs1, operand } = instruction
    else {
        return None;
    };
    match operand {
        Operand::Immediate(value) => Some((rd, rs1, value)),
        Operand::Register(source) if rs1 == Register::ZERO => Some((rd, source, 0)),
        _ => None,
    }
}

/// The first access through `sum` in the straight code from `pc` on.
fn find_use(image: &Image, runtime: &Runtime, sum: Register, mut pc: u64) -> Option<Use> {
    let mut copies = vec![(Holder::Register(sum), 0)];
    for _ in 0..LOOKAHEAD {
        let decoded = image.instruction(pc)?;
        let held =
            |holder| copies.iter().find(|&&(other, _)| other == holder).map(|&(_, offset)| offset);
        let in_register = |register| held(Holder::Register(register));
        let (target, copy) = match decoded.instruction {
            Instruction::Load { base, offset, size, .. }
            | Instruction::Store { base, offset, size, .. }
                if in_register(base).is_some() =>
            {
                let is_write = matches!(decoded.instruction, Instruction::Store { .. });
                return Some(Use { offset: in_register(base)? + offset, size, is_write });
            }
            Instruction::Load { rd, base, offset, .. } => {
                (Holder::Register(rd), held(Holder::Slot(base, offset)))
            }
            Instruction::Store { source, base, offset, .. } => {
                (Holder::Slot(base, offset), in_register(source))
            }
            Instruction::Auipc { .. } | Instruction::Jal { .. } => {
                return probe(
                    image,
                    runtime,
                    direct_target(image, pc)?,
                    in_register(Register::A0)?,
                );
            }
            computation @ (Instruction::Compute { rd, .. } | Instruction::Lui { rd, .. }) => {
                let moved = addition(computation)
                    .and_then(|(_, source, more)| Some(in_register(source)? + more));
                (Holder::Register(rd), moved)
            }
            Instruction::Float(float) => (Holder::Register(float.rd), None),
            _ => return None,
        };
        copies.retain(|&(holder, _)| holder != target);
        copies.extend(copy.map(|offset| (target, offset)));
        pc += decoded.length;
    }
    None
}

/// The access that a sanitizer's function at `function` asks about.
fn probe(image: &Image, runtime: &Runtime, function: u64, offset: i64) -> Option<Use> {
    let body = direct_target(image, function).filter(|_| image.patches.contains_key(&function))?;
    let Instruction::Custom(number) = image.instruction_at(body)? else {
        return None;
    };
    let Intrinsic::Probe { size, is_write } = runtime.intrinsics[number] else { return None };
    Some(Use { offset, size, is_write })
}
