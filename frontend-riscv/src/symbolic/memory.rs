//! Memory in symbolic execution. An address with few values picks among scalars; any other
//! address goes to an array.

use std::ops::RangeInclusive;

use super::space::{Space, join};
use super::table::{look_up, with_constants};
use crate::lessons::Lessons;
use crate::machine::{Access, Context, Origin, Value};
use crate::words::{Facts, Interval, Word, mask};

/// The most addresses for which an access to variables is a choice among scalars.
const MAX_CHOICES: usize = 256;
/// The same for constants, where a choice costs only a few gates.
const MAX_TABLE_ENTRIES: usize = 4096;

/// The stack is apart, so that what the caller's pointers do never burdens it.
#[derive(Clone)]
pub struct Memory {
    pub stack: Space,
    pub rest: Space,
}

/// Where the bytes of an access may lie.
struct Reach {
    range: RangeInclusive<u64>,
    stack: bool,
    rest: bool,
}

impl Memory {
    pub fn spaces(&self) -> [&Space; 2] {
        [&self.stack, &self.rest]
    }

    pub fn read(
        &self,
        context: Context,
        lessons: &Lessons,
        facts: &Facts,
        access: Access,
    ) -> Value {
        let (words, setting, size) = (context.words, context.setting, access.size.into());
        if let Some(address) = access.address.known() {
            return self.load(context, address, size);
        }
        let is_table = |addresses: &Vec<u64>| {
            addresses.len() <= MAX_CHOICES
                || addresses.iter().all(|&address| setting.constant.contains(address))
        };
        match facts.values(words, access.address, MAX_TABLE_ENTRIES).filter(is_table) {
            Some(none) if none.is_empty() => Value::plain(Word::new(8 * access.size, 0)),
            Some(addresses) => look_up(words, facts, access.address, &addresses, &|at| {
                self.load(context, at, size)
            }),
            None => self.read_anywhere(context, lessons, facts, access),
        }
    }

    fn read_anywhere(
        &self,
        context: Context,
        lessons: &Lessons,
        facts: &Facts,
        access: Access,
    ) -> Value {
        let (words, stack) = (context.words, &context.setting.layout.stack);
        let reach = Reach::new(context, facts, access);
        let flushed = |space: &Space| space.flushed(context, reach.range.clone());
        let (own, rest) = (reach.stack.then(|| flushed(&self.stack)), flushed(&self.rest));
        let interval = |first, last| Interval::between(access.address.width(), first, last);
        let byte = |offset| {
            let address = words.offset(access.address, offset);
            let bounds = interval(*reach.range.start(), *reach.range.end());
            let outside = rest
                .read(words, address)
                .map(|byte| with_constants(context, lessons, address, bounds, byte));
            let Some(own) = &own else { return outside };
            let is_own = if reach.rest {
                words.is_within(address, interval(stack.start, stack.end - 1))
            } else {
                Word::TRUE
            };
            Value::ite(words, is_own, own.read(words, address), outside)
        };
        join(words, &(0..access.size.into()).map(byte).collect::<Vec<_>>())
    }

    pub fn write(&mut self, context: Context, facts: &Facts, access: Access, value: Value) {
        let words = context.words;
        match facts.values(words, access.address, MAX_CHOICES).as_deref() {
            Some(&[address]) => self.store(context, address, value),
            Some(addresses) => {
                for &address in addresses {
                    let old = self.load(context, address, access.size.into());
                    self.store(
                        context,
                        address,
                        Value::ite(words, words.is(access.address, address), value, old),
                    );
                }
            }
            None => {
                // A byte that lands in the wrong space is never read from there.
                let reach = Reach::new(context, facts, access);
                for (space, is_hit) in
                    [(&mut self.stack, reach.stack), (&mut self.rest, reach.rest)]
                {
                    if is_hit {
                        *space = space.flushed(context, reach.range.clone());
                        space.write(words, access.address, value);
                    }
                }
            }
        }
    }

    fn load(&self, context: Context, address: u64, size: u64) -> Value {
        let setting = context.setting;
        if !is_in_one_piece(context, address, size) {
            let byte =
                |offset| self.load(context, address.wrapping_add(offset) & mask(setting.xlen), 1);
            join(context.words, &(0..size).map(byte).collect::<Vec<_>>())
        } else if setting.constant.contains(address) {
            let bytes = (address..address + size).rev().map(|at| u64::from(setting.fixed_byte(at)));
            Value::new(
                Word::new(8 * size as u32, bytes.fold(0, |high, byte| high << 8 | byte)),
                Origin::CALLER,
            )
        } else if setting.layout.stack.contains(&address) {
            self.stack.load(context, address, size)
        } else {
            self.rest.load(context, address, size)
        }
    }

    fn store(&mut self, context: Context, address: u64, value: Value) {
        let (words, setting) = (context.words, context.setting);
        let size = value.word.width() / 8;
        if !is_in_one_piece(context, address, size.into()) {
            for offset in 0..size {
                let at = address.wrapping_add(offset.into()) & mask(setting.xlen);
                self.store(context, at, value.map(|word| words.slice(word, 8 * offset, 8)));
            }
        } else if setting.layout.stack.contains(&address) {
            self.stack.store(words, address, value);
        } else if !setting.constant.contains(address) {
            self.rest.store(words, address, value);
        }
    }
}

/// Whether the bytes are all stack, all constants or all neither, and do not wrap around.
fn is_in_one_piece(Context { setting, .. }: Context, address: u64, size: u64) -> bool {
    let (stack, constant) = (&setting.layout.stack, &setting.constant);
    address.checked_add(size - 1).filter(|&last| last <= mask(setting.xlen)).is_some_and(|last| {
        stack.contains(&address) == stack.contains(&last)
            && (constant.touching(address, last).is_empty() || constant.covers(address, last))
    })
}

impl Reach {
    fn new(context: Context, facts: &Facts, access: Access) -> Self {
        let starts = facts.knowledge(context.words, access.address).interval;
        let (first, last) =
            starts.plus(Interval::new(starts.width, 0, (access.size - 1).into())).unsigned();
        let stack = &context.setting.layout.stack;
        Self {
            range: first..=last,
            stack: access.is_foreign != Word::TRUE && first < stack.end && last >= stack.start,
            rest: first < stack.start || last >= stack.end,
        }
    }
}
