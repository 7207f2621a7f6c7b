//! Loads and stores, with what a question assumes of them.

use std::ops::Range;
use std::slice;

use super::{Access, Cpu, Origin, Stop, Unmodelled, Value};
use crate::words::{Interval, Word, mask};

impl Cpu<'_> {
    pub fn load(&mut self, address: Value, size: u32) -> Value {
        let (words, setting) = (self.words, self.setting);
        let access = self.access(address, size);
        let value = self.machine.read(access);
        if size < 4 || access.is_foreign == Word::TRUE {
            return value;
        }
        // Memory comes from the caller, but not an address that the file itself has put there.
        let is_fixed = words
            .unless(self.touches(access.address, 1, setting.fixed.ranges()), access.is_foreign);
        if is_fixed == Word::FALSE {
            return value;
        }
        let widened = words.zero_extend(value.word, setting.xlen);
        let is_address = self.touches(widened, 1, self.side.program.image.mapped.ranges());
        let is_own = words.and(words.and(is_fixed, is_address), value.is_foreign(words));
        Value { origin: words.ite(is_own, Origin::IMAGE.word(), value.origin), ..value }
    }

    pub(super) fn store(&mut self, address: Value, value: Value) {
        let words = self.words;
        let access = self.access(address, value.word.width() / 8);
        let is_protected =
            self.touches(access.address, access.size, self.setting.protected.ranges());
        self.stop_if(words.and(is_protected, access.is_foreign), Stop::Excluded);
        self.give_up_if(words.unless(is_protected, access.is_foreign), Unmodelled::WriteToConstant);

        let is_private = words.unless(self.touches_stack(access.address, 1), access.is_foreign);
        if value.word.width() == self.setting.xlen {
            let moves = words.differ(self.shared_pointer(value), value.word);
            self.give_up_if(words.unless(moves, is_private), Unmodelled::AddressInComparison);
        }
        // Whether two pointers alias must not decide whose pointer a later load gives.
        let public = words.or(value.origin, Origin::CALLER.word());
        self.machine
            .write(access, Value { origin: words.ite(is_private, value.origin, public), ..value });
    }

    /// Ends the runs in which a pointer of the caller's leads where none may.
    fn access(&mut self, address: Value, size: u32) -> Access {
        let (words, setting) = (self.words, self.setting);
        let is_foreign = address.is_foreign(words);
        if is_foreign != Word::FALSE {
            let mut is_barred = self.touches_stack(address.word, size);
            if setting.sides.len() > 1 {
                is_barred = words
                    .or(is_barred, self.touches(address.word, size, setting.constant.ranges()));
            }
            if let Some(usable) = &setting.usable {
                let ends = [0, size - 1].map(|at| {
                    self.touches(words.offset(address.word, at.into()), 1, usable.ranges())
                });
                is_barred = words.or(is_barred, words.not(words.and(ends[0], ends[1])));
            }
            self.stop_if(words.and(is_foreign, is_barred), Stop::Excluded);
        }
        let address = if is_foreign == Word::TRUE {
            address.word
        } else {
            words.ite(is_foreign, address.word, self.shared(address.word))
        };
        Access { address, size, is_foreign }
    }

    /// `value` as the other side would have it, if it is an address in this side's file.
    pub(super) fn shared_pointer(&self, value: Value) -> Word {
        let is_address = Origin::IMAGE.is_in(self.words, value.origin);
        if is_address == Word::FALSE {
            return value.word;
        }
        self.words.ite(is_address, self.shared(value.word), value.word)
    }

    fn shared(&self, address: Word) -> Word {
        let (first, last) = self.machine.bounds(address).unsigned();
        self.side.translation.moves(first, last).iter().fold(
            address,
            |others, (range, distance)| {
                let is_inside = self.touches(address, 1, slice::from_ref(range));
                self.words.ite(is_inside, self.words.offset(address, *distance), others)
            },
        )
    }

    pub(super) fn touches_stack(&self, address: Word, size: u32) -> Word {
        self.touches(address, size, slice::from_ref(&self.setting.layout.stack))
    }

    /// Whether one of the `size` bytes at `address` lies in one of the `ranges`.
    pub(super) fn touches(&self, address: Word, size: u32, ranges: &[Range<u64>]) -> Word {
        let (bounds, width) = (self.machine.bounds(address), address.width());
        self.words.any(ranges.iter().map(|range| {
            let first = range.start.wrapping_sub(u64::from(size) - 1) & mask(width);
            let starts = Interval::between(width, first, range.end - 1);
            match starts.meet(bounds) {
                None => Word::FALSE,
                Some(_) if starts.hull(bounds) == starts => Word::TRUE,
                Some(_) => self.words.is_within(address, starts),
            }
        }))
    }
}
