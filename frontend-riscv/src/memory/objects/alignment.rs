//! A variable has only the alignment of its type, whatever one build happens to give it.
//!
//! rotor's own build gives each just that much, so the address of an object shows what it promises.
//! A wider access is then misaligned in some build, unless the program has looked at the address, as
//! one does that aligns a pointer itself.

use binary::isa::Alu;
use btor2::Op;
use btor2::word::Word;

use crate::environment::{Counter, WIDEST_ACCESS};
use crate::machine::{Cpu, Kind, Object, Value};

/// Notes the objects of which a computation may show the low bits of the address.
pub fn note_computation(cpu: &mut Cpu, alu: Alu, [a, b]: [Value; 2]) {
    use Alu::*;
    let (words, is_own) =
        (cpu.words, cpu.query.process().is_some_and(|it| it.runtime.own.contains(&cpu.pc)));
    let objects = [a, b].map(|it| it.shadow.object(words));
    let shown = match (alu, objects) {
        _ if !is_own => return,
        (Sub, [None, negated]) => [None, negated],
        (Add | Sub | Sh1add | Sh2add | Sh3add | Slt | Sltu | Xor | CzeroEqz | CzeroNez, _) => {
            return;
        }
        _ => objects,
    };
    for object in shown.into_iter().flatten() {
        let is_loose = is_less_aligned(cpu, object, WIDEST_ACCESS);
        if is_loose != Word::FALSE {
            let (seen, bit) = (cpu.counter(Counter::Inspected), filter_bit(cpu, object));
            cpu.set_counter(
                Counter::Inspected,
                words.or(seen, words.ite(is_loose, bit, bit.like(0))),
            );
        }
    }
}

/// Whether an access of `size` bytes is misaligned, or is aligned only by chance.
pub fn is_misaligned(cpu: &mut Cpu, object: Object, address: Word, size: u32) -> Word {
    let words = cpu.words;
    let is_off = words.not(words.is(words.slice(address, 0, size.ilog2()), 0));
    match is_less_aligned(cpu, object, size.into()) {
        Word::FALSE => is_off,
        is_loose => {
            let is_unseen =
                words.is(words.and(cpu.counter(Counter::Inspected), filter_bit(cpu, object)), 0);
            words.or(is_off, words.and(is_loose, is_unseen))
        }
    }
}

fn is_less_aligned(cpu: &Cpu, object: Object, size: u64) -> Word {
    let words = cpu.words;
    let is_variable = words.unless(object.is(words, Kind::REAL), object.is(words, Kind::HEAP));
    cpu.settled(words.unless(is_variable, words.is(words.slice(object.start, 0, size.ilog2()), 0)))
}

fn filter_bit(cpu: &Cpu, object: Object) -> Word {
    let (words, bits) = (cpu.words, cpu.query.xlen.ilog2());
    let [low, high] = [1, 1 + bits].map(|at| words.slice(object.start, at, bits));
    words.binary(Op::Sll, cpu.word(1), words.zero_extend(words.xor(low, high), cpu.query.xlen))
}
