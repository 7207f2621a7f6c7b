//! The checks of each load and store.
//!
//! Globals and heap blocks are valid by their address. The stack is valid from `sp` up, except
//! where code that was compiled with AddressSanitizer has marked the gaps between its objects.

use std::ops::Range;
use std::slice;

use crate::isa::Register;
use crate::machine::{Cpu, Unmodelled, Value};
use crate::process::{Check, Fault, SHADOW_OFFSET};
use crate::ranges::extent;
use crate::words::{Interval, Word};

/// How many bytes of the stack one byte of the shadow describes.
const GRANULE: u64 = 8;
/// How far the marks around a stack object are looked for.
const MAX_OBJECT_GRANULES: u64 = 1024;
/// The marks before the first object of a frame and after its last. Between frames lies no object.
const FIRST_GAP: u64 = 0xf1;
const LAST_GAP: u64 = 0xf3;

impl Cpu<'_> {
    pub(in crate::machine) fn checked_load(&mut self, address: Word, size: u32) -> Value {
        let words = self.words;
        let is_word_wise = self.process().runtime.word_wise.contains(self.pc);
        if is_word_wise && size == self.setting.word_size() {
            let is_aligned = words.is(words.slice(address, 0, size.ilog2()), 0);
            self.guard(address, 1, false);
            self.only_if(words.not(is_aligned), |cpu| cpu.guard(address, size, false));
        } else {
            self.guard(address, size, false);
        }
        self.confine(address, size);
        Value::plain(self.peek(address, size))
    }

    pub(in crate::machine) fn checked_store(&mut self, address: Word, word: Word) {
        self.guard(address, word.width() / 8, true);
        self.confine(address, word.width() / 8);
        self.poke(address, word);
    }

    pub(super) fn guard(&mut self, address: Word, size: u32, is_write: bool) {
        let (words, process) = (self.words, self.process());
        let fault = |check| Fault::access(check, is_write, address);
        let is_null = self.touches(address, 1, process.null_page.ranges());
        self.fail_if(is_null, fault(Check::NullPointer));
        let is_elsewhere = self.touches(address, size, process.runtime.elsewhere.ranges());
        self.give_up_if(is_elsewhere, Unmodelled::Elsewhere);
        if is_write {
            let is_protected = self.touches(address, size, self.setting.protected.ranges());
            let starts_inside = self.touches(address, 1, self.setting.protected.ranges());
            self.fail_if(starts_inside, fault(Check::WriteToConstant));
            self.fail_if(is_protected, fault(Check::OutOfBounds));
        }
        let (is_in_block, is_live) = self.block_access(address, size);
        self.fail_if(words.unless(is_in_block, is_live), fault(Check::UseAfterFree));
        let valid = [
            is_in_block,
            self.lies_in(address, size, process.statics.ranges()),
            self.is_live_stack(address, size),
            self.is_handed_out(address, size),
            self.is_runtimes_own(address, size, is_write),
        ];
        self.fail_if(words.not(words.any(valid)), fault(Check::OutOfBounds));
    }

    /// Whether all `size` bytes at `address` lie in one of the `ranges`.
    pub(super) fn lies_in(&self, address: Word, size: u32, ranges: &[Range<u64>]) -> Word {
        let (first, last) = self.machine.bounds(address).unsigned();
        let near = ranges[ranges.partition_point(|range| range.end <= first)..].iter();
        let starts = near
            .take_while(|range| range.start <= last)
            .filter_map(|range| Some(range.start..range.end.checked_sub(u64::from(size) - 1)?));
        self.touches(address, 1, &starts.filter(|range| !range.is_empty()).collect::<Vec<_>>())
    }

    fn is_live_stack(&mut self, address: Word, size: u32) -> Word {
        let (words, runtime) = (self.words, self.process().runtime);
        let is_stack = self.lies_in(address, size, slice::from_ref(&self.setting.layout.stack));
        if is_stack == Word::FALSE {
            return is_stack;
        }
        let is_dead = words.less(address, self.machine.register(Register::SP).word);
        let is_live = words.unless(is_stack, is_dead);
        // Instrumented code writes its own records into the gaps, and has its accesses probed.
        if runtime.instrumented.is_empty() || runtime.instrumented.contains(&self.pc) {
            return is_live;
        }
        let ends = [0, size - 1].map(|at| self.is_poisoned(words.offset(address, at.into())));
        words.unless(is_live, words.any(ends))
    }

    /// A mark of 0 leaves a granule valid, 1 to 7 that many bytes of it, and a negative one none.
    fn is_poisoned(&mut self, address: Word) -> Word {
        let words = self.words;
        let mark = self.peek(self.shadow(address), 1);
        let position = words.zero_extend(words.slice(address, 0, GRANULE.ilog2()), 8);
        words.not(words.or(words.is(mark, 0), words.signed_less(position, mark)))
    }

    /// The address of the mark for an `address` on the stack.
    pub(super) fn shadow(&self, address: Word) -> Word {
        let stack = &self.setting.layout.stack;
        let (offset, low) =
            (self.words.offset(address, stack.start.wrapping_neg()), GRANULE.ilog2());
        let granule = self.words.slice(offset, low, (stack.end - stack.start).ilog2() + 1 - low);
        self.row(SHADOW_OFFSET + stack.start / GRANULE, granule, 1)
    }

    /// Whether `brk` has given the program these bytes.
    fn is_handed_out(&mut self, address: Word, size: u32) -> Word {
        let (words, data) = (self.words, &self.process().map.data);
        match self.lies_in(address, size, slice::from_ref(data)) {
            Word::FALSE => Word::FALSE,
            is_data => {
                let end = words.offset(address, u64::from(size).wrapping_sub(data.start));
                words.unless(is_data, words.less(self.booked(crate::process::Entry::DataSize), end))
            }
        }
    }

    /// The library reads the input, and compiled code keeps the shadow.
    fn is_runtimes_own(&self, address: Word, size: u32, is_write: bool) -> Word {
        let (process, stack) = (self.process(), &self.setting.layout.stack);
        let own = if process.runtime.library.contains(&self.pc) {
            (!is_write).then_some(process.map.input.start..process.map.chance.start)
        } else {
            let shadow =
                extent(SHADOW_OFFSET + stack.start / GRANULE, (stack.end - stack.start) / GRANULE);
            (!process.runtime.instrumented.is_empty()).then_some(shadow)
        };
        self.lies_in(address, size, own.as_slice())
    }

    /// Tells the machine which object an address that is not known is likely to stay in.
    fn confine(&mut self, address: Word, size: u32) {
        if address.known().is_some() || self.active != Word::TRUE || self.is_entering {
            return;
        }
        let (base, length) = (self.words.constant_part(address), u64::from(size));
        let mut near = [base, base.wrapping_add(length), base.wrapping_sub(length)].into_iter();
        let object = self.block_around(base).or_else(|| near.find_map(|at| self.marked_object(at)));
        match object.filter(|object| object.end - object.start >= length) {
            Some(Range { start, end }) => self
                .machine
                .confine_to(address, Interval::between(address.width(), start, end - length)),
            None => self.machine.confine(Value::plain(address), size),
        }
    }

    /// The object on the stack that holds `address`, if it has marks on both sides.
    pub(super) fn marked_object(&mut self, address: u64) -> Option<Range<u64>> {
        let stack = &self.setting.layout.stack;
        if self.process().runtime.instrumented.is_empty() {
            return None;
        }
        let mut mark = |at: u64| {
            stack.contains(&at).then(|| self.peek(self.shadow(self.word(at)), 1).known())?
        };
        let granule = address - address % GRANULE;
        let mut edge = |first: u64, stride: u64| {
            let granules =
                (0..MAX_OBJECT_GRANULES).map(|n| first.wrapping_add(n.wrapping_mul(stride)));
            granules.map_while(|at| Some((at, mark(at)?))).find(|&(_, mark)| mark != 0)
        };
        let (last, bytes) = edge(granule, GRANULE)?;
        let end = last + if bytes < GRANULE { bytes } else { 0 };
        let (before, opening) = edge(granule.wrapping_sub(GRANULE), GRANULE.wrapping_neg())?;
        (address < end && opening != LAST_GAP && bytes != FIRST_GAP)
            .then_some(before + GRANULE..end)
    }
}
