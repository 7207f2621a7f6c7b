//! Loads and stores, with what a question assumes of them.

use std::ops::Range;
use std::slice;

use super::{Access, Cpu, Origin, Stop, Unmodelled, Value};
use crate::words::{Interval, Word, mask};

impl Cpu<'_> {
    pub fn load(&mut self, address: Value, size: u32) -> Value {
        let (words, setting) = (self.words, self.setting);
        if setting.process().is_some() {
            return self.checked_load(address.word, size);
        }
        let access = self.access(address, size);
        let value = self.machine.read(access);
        let is_callers = value.is_foreign(words);
        let value = self.part(value);
        if size < 4 || access.is_foreign == Word::TRUE {
            return value;
        }
        // Memory comes from the caller, but not an address that the file itself has put there.
        let is_fixed = words
            .unless(self.touches(access.address, 1, setting.fixed.ranges()), access.is_foreign);
        if is_fixed == Word::FALSE {
            return value;
        }
        let is_address = match value.word.width() {
            width if width < setting.xlen => {
                self.is_mapped(words.zero_extend(value.word, setting.xlen))
            }
            _ => words.any(self.whole_words(value).map(|part| self.is_mapped(part.word))),
        };
        let is_own = words.and(words.and(is_fixed, is_address), is_callers);
        Value { origin: words.ite(is_own, Origin::IMAGE.word(), value.origin), ..value }
    }

    pub(super) fn store(&mut self, address: Value, value: Value) {
        let words = self.words;
        if self.setting.process().is_some() {
            return self.checked_store(address.word, value.word);
        }
        let access = self.access(address, value.word.width() / 8);
        let is_protected =
            self.touches(access.address, access.size, self.setting.protected.ranges());
        self.exclude(access.is_foreign, is_protected, Unmodelled::WriteToConstant);
        self.give_up_if(words.unless(is_protected, access.is_foreign), Unmodelled::WriteToConstant);

        let is_private = words.unless(self.touches_stack(access.address, 1), access.is_foreign);
        if value.word.width() >= self.setting.xlen {
            let moved = |part| words.differ(self.shared_pointer(part), part.word);
            let moves = words.any(self.whole_words(value).map(moved));
            self.give_up_if(words.unless(moves, is_private), Unmodelled::AddressInComparison);
        }
        let value = self.part(value);
        // Whether two pointers alias must not decide whose pointer a later load gives.
        let public = words.or(value.origin, Origin::CALLER.word());
        self.machine
            .write(access, Value { origin: words.ite(is_private, value.origin, public), ..value });
    }

    /// The parts of `value` that could be addresses. On RV32, a double has room for two.
    fn whole_words(&self, value: Value) -> impl Iterator<Item = Value> {
        let xlen = self.setting.xlen;
        (0..value.word.width() / xlen)
            .map(move |at| value.map(|word| self.words.slice(word, at * xlen, xlen)))
    }

    /// Ends the runs in which a pointer of the caller's leads where none may.
    fn access(&mut self, address: Value, size: u32) -> Access {
        let (words, setting) = (self.words, self.setting);
        let is_foreign = address.is_foreign(words);
        let is_doubtful = address.is_doubtful(words);
        if words.or(is_foreign, is_doubtful) != Word::FALSE {
            // Not by the bounds of this path: `memmove` compares a caller's pointer with a local.
            let in_stack = match self.touches_stack(address.word, size) {
                Word::TRUE => {
                    let stack = slice::from_ref(&setting.layout.stack);
                    self.touches_given(
                        words.knowledge(address.word).interval,
                        address.word,
                        size,
                        stack,
                    )
                }
                in_stack => in_stack,
            };
            let in_constants = self.touches(address.word, size, setting.barred.ranges());
            for is_barred in [in_stack, in_constants] {
                self.exclude(is_foreign, is_barred, Unmodelled::UnclearPointer);
            }
            if is_doubtful != Word::FALSE {
                let is_stray =
                    words.unless(words.or(in_stack, in_constants), self.is_mapped(address.word));
                self.give_up_if(words.and(is_doubtful, is_stray), Unmodelled::UnclearPointer);
            }
            if let Some(usable) = &setting.usable {
                let ends = [0, size - 1].map(|at| {
                    self.touches(words.offset(address.word, at.into()), 1, usable.ranges())
                });
                self.stop_if(words.unless(is_foreign, words.and(ends[0], ends[1])), Stop::Excluded);
            }
        }
        if is_foreign != Word::TRUE {
            self.check_import_room(address, size);
            let is_unclear = self.touches(address.word, size, self.side.unclear.ranges());
            let cause = match self.side.program.seams {
                Some(_) => Unmodelled::UnsharedVariable,
                None => Unmodelled::UnclearVariable,
            };
            self.give_up_if(words.unless(is_unclear, is_foreign), cause);
        }
        let address = if is_foreign == Word::TRUE {
            address.word
        } else {
            words.ite(is_foreign, address.word, self.shared(address.word))
        };
        Access { address, size, is_foreign }
    }

    /// Ends the runs in which a pointer of the caller's is barred. One that can lead nowhere else
    /// is no free choice of the caller's, so to drop its runs could prove anything. On numbers
    /// that is every barred pointer, which lets a replay name the `cause`.
    pub(super) fn exclude(&mut self, is_foreign: Word, is_barred: Word, cause: Unmodelled) {
        if is_barred == Word::TRUE && !self.is_entering {
            self.give_up_if(is_foreign, cause);
        } else {
            self.stop_if(self.words.and(is_foreign, is_barred), Stop::Excluded);
        }
    }

    /// What is narrower than a register is no exact address.
    pub(crate) fn part(&self, value: Value) -> Value {
        if value.word.width() < self.setting.xlen { value.blurred(self.words) } else { value }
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

    /// Whether `address` lies in this side's file.
    pub(super) fn is_mapped(&self, address: Word) -> Word {
        self.touches(address, 1, self.side.program.image.mapped.ranges())
    }

    pub(super) fn touches_stack(&self, address: Word, size: u32) -> Word {
        self.touches(address, size, slice::from_ref(&self.setting.layout.stack))
    }

    /// Whether one of the `size` bytes at `address` lies in one of the `ranges`.
    pub(super) fn touches(&self, address: Word, size: u32, ranges: &[Range<u64>]) -> Word {
        self.touches_given(self.machine.bounds(address), address, size, ranges)
    }

    fn touches_given(
        &self,
        bounds: Interval,
        address: Word,
        size: u32,
        ranges: &[Range<u64>],
    ) -> Word {
        let width = address.width();
        // A program may have a segment for each of its globals.
        let (least, greatest) = bounds.unsigned();
        let is_wrapping = greatest > mask(width) - u64::from(size);
        let ranges = &ranges[ranges.partition_point(|range| !is_wrapping && range.end <= least)..];
        let ranges = &ranges
            [..ranges.partition_point(|range| range.start <= greatest.saturating_add(size.into()))];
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
