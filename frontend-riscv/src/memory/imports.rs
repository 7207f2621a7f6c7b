//! An object file's undefined symbols get addresses that rotor makes up. A run that depends on
//! those is not modelled.

use binary::elf::IMPORT_SIZE;
use btor2::word::{Interval, Word};

use crate::machine::{Cpu, Provenance, Unmodelled, Value};

/// Gives up on an access that leaves the room of an import.
pub fn check_import_room(cpu: &mut Cpu, address: Value, size: u32) {
    let words = cpu.words;
    let is_import = is_among_imports(cpu, address);
    if is_import != Word::FALSE {
        let ends = [0, size - 1].map(|at| cpu.is_mapped(words.offset(address.word, at.into())));
        let is_outside = words.unless(is_import, words.and(ends[0], ends[1]));
        cpu.give_up_if(is_outside, Unmodelled::OutsideImport);
    }
}

/// Gives up on comparing or subtracting the addresses of two imports, such as the bounds of
/// a section.
pub fn check_import_distance(cpu: &mut Cpu, a: Value, b: Value) {
    let words = cpu.words;
    let is_import = |value: Value| match is_among_imports(cpu, value) {
        Word::FALSE => Word::FALSE,
        // A number may look like an address and still lie between the rooms.
        is_among => words.and(is_among, cpu.is_mapped(value.word)),
    };
    let are_imports = words.and(is_import(a), is_import(b));
    if are_imports != Word::FALSE {
        let near = Interval::new(a.word.width(), 0, (2 * IMPORT_SIZE).into());
        let distance = words.binary(btor2::Op::Sub, words.offset(a.word, IMPORT_SIZE), b.word);
        let is_far = words.unless(are_imports, words.is_within(distance, near));
        cpu.give_up_if(is_far, Unmodelled::ImportDistance);
    }
}

fn is_among_imports(cpu: &Cpu, value: Value) -> Word {
    let area = &cpu.side.program.image.import_area;
    if area.is_empty() {
        return Word::FALSE;
    }
    match Provenance::ANY_IMAGE.is_in(cpu.words, value.provenance) {
        Word::FALSE => Word::FALSE,
        is_own => cpu.words.and(is_own, cpu.touches(value.word, 1, area)),
    }
}
