//! Gives each value that an instruction computes its [`Provenance`]. Both models read that.

use binary::elf::{Linking, SymbolKind};
use binary::isa::{Alu, LOWER_REACH, Width};
use btor2::word::Word;

use crate::machine::{Cpu, Provenance, Value};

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
    Value { word, provenance }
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
    if is_number || image.linking == Linking::PositionIndependent {
        Provenance::NONE
    } else {
        Provenance::IMAGE
    }
}
