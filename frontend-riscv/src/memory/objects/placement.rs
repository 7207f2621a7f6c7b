//! Where `malloc` puts a block. It promises only alignment, and that live blocks do not overlap.
//!
//! Addresses that are numbers are far cheaper than free ones, and few programs can tell. So a
//! question first gives each block a fixed slot. If a run comes to an instruction whose result
//! would differ elsewhere, the question is asked again with every address that `malloc` may give.

use binary::isa::{Alu, Instruction, Operand, Register, Test};
use btor2::word::Word;

use super::heap::{self, Field};
use super::locks;
use crate::machine::{Cpu, Kind, Need, Object, Stop, Value};
use crate::memory::tags::{ALIGNMENT, is_pointer};

/// How many instructions after an `xor` or a `sub` its test for zero is looked for.
const LOOKAHEAD: usize = 12;

/// An operand with its object.
#[derive(Clone, Copy)]
struct Seen {
    word: Word,
    object: Object,
    is_heap: Word,
}

/// `None` if no block's address is at stake. rotor's library acts alike wherever blocks lie.
fn operands(cpu: &Cpu, values: [Value; 2]) -> Option<[Seen; 2]> {
    let (words, process) = (cpu.words, cpu.query.process()?);
    let objects = values.map(|value| value.shadow.object(words));
    if objects.iter().all(Option::is_none)
        || process.scenario.places_freely
        || process.runtime.library.contains(&cpu.pc)
    {
        return None;
    }
    let seen = [0, 1].map(|at| {
        let object = objects[at].unwrap_or(Object::none(cpu.query.xlen));
        Seen { word: values[at].word, object, is_heap: object.is(words, Kind::HEAP) }
    });
    seen.iter().any(|it| it.is_heap != Word::FALSE).then_some(seen)
}

/// Stops the runs in which a computation shows where a block lies.
pub fn check_computation(cpu: &mut Cpu, alu: Alu, rd: Register, values: [Value; 2], next: u64) {
    let Some(both @ [a, b]) = operands(cpu, values) else { return };
    let words = cpu.words;
    let each = |harmless: &dyn Fn(Seen, Seen) -> Word| {
        words.any([(a, b), (b, a)].map(|(own, other)| match own.is_heap {
            Word::FALSE => Word::FALSE,
            is_heap => words.unless(is_heap, harmless(own, other)),
        }))
    };
    let is_low = |word: Word| words.less(word, word.like(ALIGNMENT));
    let shows = match alu {
        Alu::Add => each(&|own, other| match other.object.exists(words) {
            Word::FALSE => Word::TRUE,
            exists => words.or(words.not(exists), words.unless(points(cpu, own), other.is_heap)),
        }),
        Alu::Sub | Alu::Xor if is_only_tested(cpu, rd, next) => comparison_shows(cpu, both, true),
        Alu::Sub => words.unless(b.is_heap, is_same_block(cpu, both)),
        Alu::Slt | Alu::Sltu => comparison_shows(cpu, both, false),
        Alu::And => each(&|_, mask| words.or(is_low(mask.word), is_low(words.not(mask.word)))),
        Alu::Or | Alu::Andn => each(&|_, mask| is_low(mask.word)),
        Alu::Xor => words.unless(each(&|_, mask| is_low(mask.word)), is_same_block(cpu, both)),
        Alu::Sh1add | Alu::Sh2add | Alu::Sh3add => a.is_heap,
        Alu::CzeroEqz | Alu::CzeroNez => Word::FALSE,
        _ => words.or(a.is_heap, b.is_heap),
    };
    cpu.stop_if(shows, Stop::Needs(Need::Placement));
}

/// The same for a branch.
pub fn check_branch(cpu: &mut Cpu, test: Test, values: [Value; 2]) {
    if let Some(both) = operands(cpu, values) {
        let shows = comparison_shows(cpu, both, matches!(test, Test::Eq | Test::Ne));
        cpu.stop_if(shows, Stop::Needs(Need::Placement));
    }
}

fn comparison_shows(cpu: &mut Cpu, both @ [a, b]: [Seen; 2], is_equality: bool) -> Word {
    let (words, map) = (cpu.words, &cpu.process().map);
    let is_same = is_same_block(cpu, both);
    if is_same == Word::TRUE {
        return Word::FALSE;
    }
    let mut shows = Word::FALSE;
    for (own, other) in [(a, b), (b, a)].into_iter().filter(|(own, _)| own.is_heap != Word::FALSE) {
        let may_be_heap =
            cpu.touches(other.word, 1, &(map.placed.start..map.placed.end.max(map.heap.end)));
        let is_unrelated = words.unless(words.not(other.is_heap), may_be_heap);
        let is_whole = words.or(points(cpu, own), has_failed(cpu, own));
        let mut is_harmless = words.and(is_whole, is_unrelated);
        if is_equality && other.is_heap != Word::FALSE {
            // A null pointer, or one into a live block, equals none into another.
            let [own, other] = [own, other].map(|it| is_distinct(cpu, it));
            is_harmless = words.or(is_harmless, words.and(own, other));
        }
        shows = words.or(shows, words.unless(own.is_heap, is_harmless));
    }
    words.unless(shows, is_same)
}

fn is_same_block(cpu: &Cpu, [a, b]: [Seen; 2]) -> Word {
    cpu.words.equal(a.object.lock, b.object.lock)
}

/// Whether it is a whole pointer, and not a byte of one.
fn points(cpu: &Cpu, Seen { word, object, .. }: Seen) -> Word {
    match cpu.touches(word, 1, &cpu.process().map.heap) {
        Word::TRUE => Word::TRUE,
        _ => is_pointer(cpu, word, object),
    }
}

fn has_failed(cpu: &mut Cpu, seen: Seen) -> Word {
    cpu.words.is(locks::read(cpu, seen.object.lock), heap::FAILED)
}

fn is_distinct(cpu: &mut Cpu, seen @ Seen { word, object, .. }: Seen) -> Word {
    let words = cpu.words;
    let offset = words.subtract(word, object.start);
    let is_inside = words.or(words.less(offset, object.size), words.is(offset, 0));
    let is_live = words.equal(heap::field(cpu, object.lock, Field::State), object.key);
    words.or(words.and(is_inside, is_live), has_failed(cpu, seen))
}

/// Whether the next instruction to read `register` only asks if it is zero.
fn is_only_tested(cpu: &Cpu, register: Register, mut pc: u64) -> bool {
    const ZERO: Register = Register::ZERO;
    for _ in 0..LOOKAHEAD {
        let Some(decoded) = cpu.side.program.image.instruction(pc) else { break };
        let (target, sources) = decoded.instruction.registers();
        match decoded.instruction {
            Instruction::Compute { alu: Alu::Sltu, rs1, operand, .. }
                if sources.contains(&register) =>
            {
                return rs1 == ZERO || operand == Operand::Immediate(1);
            }
            Instruction::Branch { test: Test::Eq | Test::Ne, rs1, rs2: ZERO, .. } => {
                return rs1 == register;
            }
            Instruction::Branch { .. } | Instruction::Jal { .. } | Instruction::Jalr { .. } => {
                break;
            }
            Instruction::Compound(_) | Instruction::Mret => break,
            _ if sources.contains(&register) || target == register => break,
            _ => pc += decoded.length,
        }
    }
    false
}
