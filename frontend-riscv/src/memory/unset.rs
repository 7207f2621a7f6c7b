//! The check `uninitialised-use`: each bit says whether it was ever set, as in Memcheck (Seward and
//! Nethercote, USENIX ATC 2005). To copy an unset bit is no fault. To act on one is.
//!
//! A byte of the stack or the heap that has [`Provenance::CALLER`] was never written.

use binary::isa::{Alu, Test, Width};
use btor2::word::Word;

use crate::environment::{Check, Fault};
use crate::machine::{Access, Cpu, Provenance, Shadow, Value};

pub fn is_tracked(cpu: &Cpu) -> bool {
    cpu.query.process().is_some_and(|process| process.tracks_unset)
}

pub fn read(cpu: &mut Cpu, address: Word, size: u32) -> Value {
    let (words, process) = (cpu.words, cpu.process());
    let (mut bytes, mut masks) = (Vec::new(), Vec::new());
    for address in (0..size.into()).map(|at| words.offset(address, at)) {
        let byte = cpu.machine.read(Access { address, size: 1, is_foreign: Word::FALSE });
        let is_fresh = Provenance::CALLER.is_in(words, byte.provenance);
        let is_unset = words.and(is_fresh, cpu.touches(address, 1, &process.starts_unset));
        let copied = words.slice(byte.shadow.unset(words), 0, 8);
        masks.push(words.ite(is_unset, copied.like(u64::MAX), copied));
        bytes.push(byte);
    }
    let value = Value::join(words, &bytes);
    // Only the bytes up to the end of a string count for code that reads it by words.
    let is_exempt = process.runtime.word_wise.contains(cpu.pc);
    marked(cpu, value, if is_exempt { Word::FALSE } else { words.join(masks) })
}

pub fn write(cpu: &mut Cpu, address: Word, value: Value) {
    let (words, unset) = (cpu.words, value.shadow.unset(cpu.words));
    for (at, word) in (0..).zip(words.split_bytes(value.word)) {
        let byte = marked(cpu, Value { word, ..value }, words.slice(unset, 8 * at, 8));
        cpu.write_if_active(words.offset(address, at.into()), byte);
    }
}

/// `value`, in which these bits are `unset`.
pub fn marked(cpu: &Cpu, value: Value, unset: Word) -> Value {
    if value.shadow == Shadow::NONE && unset.is_zero() {
        return value;
    }
    Value { shadow: value.shadow.with_unset(cpu.words, cpu.query.xlen, unset), ..value }
}

/// The unset bits of `value`, at its width.
pub fn mask(cpu: &Cpu, value: Value) -> Word {
    cpu.words.slice(value.shadow.unset(cpu.words), 0, value.word.width())
}

pub fn is_any(cpu: &Cpu, value: Value) -> Word {
    cpu.words.not(cpu.words.is(mask(cpu, value), 0))
}

/// The unset bits of what `alu` makes of `a` and `b`.
pub fn of_result(cpu: &Cpu, alu: Alu, width: Width, a: Value, b: Value) -> Word {
    let (words, [x, y]) = (cpu.words, [a, b].map(|operand| mask(cpu, operand)));
    let either = words.or(x, y);
    if either.is_zero() {
        return either;
    }
    let all_if = |unset: Word| words.sign_extend(words.not(words.is(unset, 0)), x.width());
    // A bit that is set, and that decides the result, hides the other.
    let unless_decided = |a, b| words.and(either, words.and(words.or(x, a), words.or(y, b)));
    match alu {
        Alu::And => unless_decided(a.word, b.word),
        Alu::Andn => unless_decided(a.word, words.not(b.word)),
        Alu::Or => unless_decided(words.not(a.word), words.not(b.word)),
        Alu::Xor | Alu::Xnor => either,
        Alu::Sll | Alu::Srl | Alu::Sra | Alu::Rol | Alu::Ror | Alu::Bext => {
            words.or(alu.apply(words, width, x, b.word), all_if(y))
        }
        Alu::SextB | Alu::SextH | Alu::ZextH | Alu::Rev8 => alu.apply(words, width, x, b.word),
        Alu::Add if b.word.is_zero() && y.is_zero() => alu.apply(words, width, x, y),
        // A carry only goes up.
        Alu::Add | Alu::Sub | Alu::Mul => {
            let upwards = words.or(either, words.subtract(x.like(0), either));
            // A compiler adds where it knows that no bit is set in both.
            let has_no_carry = words.is(words.and(words.or(x, a.word), words.or(y, b.word)), 0);
            let upwards =
                words.ite(words.and(has_no_carry, (alu == Alu::Add).into()), either, upwards);
            Alu::Add.apply(words, width, upwards, x.like(0))
        }
        Alu::Slt | Alu::Sltu => words.zero_extend(words.not(words.is(either, 0)), x.width()),
        _ => all_if(either),
    }
}

pub fn check_use(cpu: &mut Cpu, value: Value, cause: &'static str) {
    if value.shadow != Shadow::NONE {
        cpu.fail_if(is_any(cpu, value), Fault::new(Check::UninitialisedUse, cause));
    }
}

pub fn check_branch(cpu: &mut Cpu, test: Test, a: Value, b: Value) {
    let words = cpu.words;
    let unset = words.or(mask(cpu, a), mask(cpu, b));
    if unset.is_zero() {
        return;
    }
    let differ_anyway = match test {
        Test::Eq | Test::Ne => {
            words.not(words.is(words.unless(words.xor(a.word, b.word), unset), 0))
        }
        _ => Word::FALSE,
    };
    let fault =
        Fault::new(Check::UninitialisedUse, "a branch depends on a value that was never set");
    cpu.fail_if(words.unless(words.not(words.is(unset, 0)), differ_anyway), fault);
}
