//! An object file's undefined symbols get addresses that rotor makes up. A run that depends on
//! those is not modelled.

use std::slice;

use super::{Cpu, Origin, Unmodelled, Value};
use crate::elf::IMPORT_SIZE;
use crate::words::{Interval, Word};

impl Cpu<'_> {
    /// Gives up on an access that leaves the room of an import.
    pub(super) fn check_import_room(&mut self, address: Value, size: u32) {
        let words = self.words;
        let is_import = self.is_among_imports(address);
        if is_import != Word::FALSE {
            let ends =
                [0, size - 1].map(|at| self.is_mapped(words.offset(address.word, at.into())));
            let is_outside = words.unless(is_import, words.and(ends[0], ends[1]));
            self.give_up_if(is_outside, Unmodelled::OutsideImport);
        }
    }

    /// Gives up on comparing or subtracting the addresses of two imports, such as the bounds of
    /// a section.
    pub(super) fn check_import_distance(&mut self, a: Value, b: Value) {
        let words = self.words;
        let is_import = |value: Value| match self.is_among_imports(value) {
            Word::FALSE => Word::FALSE,
            // A number may look like an address and still lie between the rooms.
            is_among => words.and(is_among, self.is_mapped(value.word)),
        };
        let are_imports = words.and(is_import(a), is_import(b));
        if are_imports != Word::FALSE {
            let near = Interval::new(a.word.width(), 0, (2 * IMPORT_SIZE).into());
            let distance = words.binary(btor2::Op::Sub, words.offset(a.word, IMPORT_SIZE), b.word);
            let is_far = words.unless(are_imports, words.is_within(distance, near));
            self.give_up_if(is_far, Unmodelled::ImportDistance);
        }
    }

    fn is_among_imports(&self, value: Value) -> Word {
        let area = &self.side.program.image.import_area;
        if area.is_empty() {
            return Word::FALSE;
        }
        match Origin::ANY_IMAGE.is_in(self.words, value.origin) {
            Word::FALSE => Word::FALSE,
            is_own => self.words.and(is_own, self.touches(value.word, 1, slice::from_ref(area))),
        }
    }
}
