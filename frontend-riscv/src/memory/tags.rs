//! Gives each value that an instruction computes its [`Provenance`] and its [`Object`].
//!
//! A pointer plus a number, or masked, shifted or taken apart, keeps its object. The difference of
//! two pointers has none.

use binary::elf::{Linking, SymbolKind};
use binary::isa::{Alu, Instruction, LOWER_REACH, Operand, Register, Width};
use btor2::word::Word;

use super::devices::looks_like_device;
use crate::machine::{Cpu, Kind, Object, Provenance, Shadow, Value};

/// How far outside its object a word still counts as a pointer to it, and not as a hash or a byte.
const SLACK: u64 = 4096;
/// Every block of the heap is aligned to this, so a smaller mask leaves nothing of an address.
pub const ALIGNMENT: u64 = 16;

pub fn compute(cpu: &Cpu, alu: Alu, width: Width, a: Value, b: Value) -> Value {
    let (words, inexact) = (cpu.words, Provenance::INEXACT_IMAGE);
    let word = alu.apply(words, width, a.word, b.word);
    let mut provenance = Provenance::of_result(words, alu, width, a.provenance, b.provenance);
    // Masks and moduli such as 0xffff look like addresses, but what they leave seldom does.
    if matches!(alu, Alu::And | Alu::Andn | Alu::Rem | Alu::Remu)
        && inexact.is_in(words, provenance) != Word::FALSE
    {
        provenance =
            words.ite(cpu.is_mapped(word), provenance, words.unless(provenance, inexact.word()));
    }
    let objects = [a, b].map(|operand| operand.shadow.object(words));
    let shadow = match objects {
        [None, None] => Shadow::NONE,
        _ => {
            let [x, y] = objects.map(|it| it.unwrap_or(Object::none(cpu.query.xlen)));
            Shadow::of(words, object_of_result(cpu, alu, word, [(a, x), (b, y)]))
        }
    };
    Value { word, provenance, shadow }
}

fn object_of_result(cpu: &Cpu, alu: Alu, result: Word, operands: [(Value, Object); 2]) -> Object {
    let (words, none, [(a, x), (b, y)]) = (cpu.words, Object::none(cpu.query.xlen), operands);
    let ite = |condition, then, otherwise| Object::ite(words, condition, then, otherwise);
    match alu {
        Alu::Slt | Alu::Sltu => none,
        // So `a ^ b ^ a` is `b` again, as a list with one link for both ways needs.
        Alu::Xor => x.zip(y, |x, y| words.xor(x, y)),
        Alu::Sub if y.kind.is_zero() => x,
        Alu::Sub => {
            // An optimiser may reach one array by its distance from another.
            let is_distance = words.unless(words.differ(x.start, y.start), cpu.is_literal().into());
            let is_mixed = words.or(is_distance, x.is(words, Kind::MIXED));
            ite(is_pointer(cpu, b.word, y), ite(is_mixed, mixed(cpu), none), x)
        }
        Alu::CzeroEqz | Alu::CzeroNez => ite(words.is(result, 0), none, x),
        Alu::Min | Alu::Minu | Alu::Max | Alu::Maxu => ite(words.equal(result, a.word), x, y),
        Alu::And => {
            let is_small = |mask: Word| words.less(mask, mask.like(ALIGNMENT));
            let masks = [(a.word, y), (b.word, x)].into_iter().filter(|(_, it)| !it.kind.is_zero());
            let is_number = words.any(masks.map(|(mask, _)| is_small(mask)));
            ite(is_number, none, either(cpu, operands))
        }
        _ => either(cpu, operands),
    }
}

/// The object of the operand that is the pointer.
fn either(cpu: &Cpu, [(a, x), (b, y)]: [(Value, Object); 2]) -> Object {
    let (words, none) = (cpu.words, Object::none(cpu.query.xlen));
    let ite = |condition, then, otherwise| Object::ite(words, condition, then, otherwise);
    // What is added to an address without an object is only an index, whatever it was made from.
    let beside = |object, other: Value| match Provenance::OWN.is_in(words, other.provenance) {
        Word::FALSE => object,
        is_own => {
            let is_address = words.or(cpu.is_mapped(other.word), cpu.touches_stack(other.word, 1));
            ite(words.and(is_own, is_address), none, object)
        }
    };
    if y.kind.is_zero() {
        return beside(x, b);
    } else if x.kind.is_zero() {
        return beside(y, a);
    }
    let [is_first, is_second] = [is_pointer(cpu, a.word, x), is_pointer(cpu, b.word, y)];
    let are_two = words.and(words.and(is_first, is_second), words.differ(x.start, y.start));
    let is_mixed = words.any([are_two, x.is(words, Kind::MIXED), y.is(words, Kind::MIXED)]);
    let both = ite(is_mixed, mixed(cpu), ite(words.unless(is_second, is_first), y, x));
    ite(x.exists(words), ite(y.exists(words), both, beside(x, b)), beside(y, a))
}

fn mixed(cpu: &Cpu) -> Object {
    Object::new(Kind::MIXED, cpu.word(0), cpu.word(0))
}

/// Whether `word` is an address in or near its `object`.
pub fn is_pointer(cpu: &Cpu, word: Word, object: Object) -> Word {
    let words = cpu.words;
    let offset = words.offset(words.subtract(word, object.start), SLACK);
    words
        .and(object.is(words, Kind::REAL), words.less(offset, words.offset(object.size, 2 * SLACK)))
}

impl Cpu<'_> {
    /// Whether the present instruction does with pointers just what its source says.
    fn is_literal(&self) -> bool {
        let program = &self.side.program;
        program.image.annotated.contains(&self.pc) || program.image.patches.contains_key(&self.pc)
    }
}

/// The linker shortens the address of data near 0 to a `li`, which may as well be a number.
pub fn of_small(cpu: &Cpu, value: u64) -> Provenance {
    let image = &cpu.side.program.image;
    let is_data = value != 0
        && image.linking == Linking::Fixed
        && image.mapped.contains(value)
        && image.symbols.at(value).is_none_or(|symbol| symbol.kind != SymbolKind::Function);
    if is_data { Provenance::INEXACT_IMAGE } else { Provenance::NONE }
}

/// `lui` starts an address if the twelve bits that follow can reach into the file.
pub fn of_upper(cpu: &Cpu, pc: u64, value: u64) -> Provenance {
    let image = &cpu.side.program.image;
    let (first, last) = (value.saturating_sub(LOWER_REACH), value.saturating_add(LOWER_REACH - 1));
    let is_number = !image.mapped.meets(first, last) && !image.import_references.contains(pc);
    let is_judged = cpu.query.process().is_some() && image.annotated.contains(&pc);
    if is_judged {
        // Such code reaches its own objects by `auipc`, and says itself which accesses are volatile.
        Provenance::NONE
    } else if is_number || image.linking == Linking::PositionIndependent {
        of_constant(cpu, value)
    } else {
        Provenance::IMAGE
    }
}

/// On RV64, `li` and `slli` make a constant that `lui` cannot.
pub fn of_shifted(cpu: &Cpu, source: Register, distance: i64) -> Provenance {
    let image = &cpu.side.program.image;
    let loaded = [2, 4].into_iter().find_map(|length| {
        let before = image.instruction(cpu.pc.checked_sub(length)?)?;
        match before.instruction {
            Instruction::Compute {
                rd,
                rs1: Register::ZERO,
                operand: Operand::Immediate(it),
                ..
            } if rd == source && before.length == length => Some(it),
            _ => None,
        }
    });
    let is_judged = cpu.query.process().is_some() && image.annotated.contains(&cpu.pc);
    let constant = loaded.filter(|_| !is_judged).map(|it| (it as u64) << distance);
    constant.map_or(Provenance::NONE, |it| of_constant(cpu, it))
}

fn of_constant(cpu: &Cpu, value: u64) -> Provenance {
    let has_devices = cpu.query.process().is_none_or(|process| process.runtime.has_devices);
    let is_device = has_devices && looks_like_device(cpu, cpu.word(value)) == Word::TRUE;
    if is_device { Provenance::DEVICE } else { Provenance::NONE }
}
