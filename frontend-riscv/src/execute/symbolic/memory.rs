//! Memory in symbolic execution. An address with few values picks among scalars; any other
//! address goes to an array.

use std::ops::{Range, RangeInclusive};

use std::rc::Rc;

use binary::ranges::RangeSet;
use btor2::word::{Interval, Word, Words, little_endian, mask};

use super::constants::with_constants;
use super::space::{Space, join};
use super::table::look_up;
use crate::execute::refinement::Refinements;
use crate::machine::{Access, Context, Provenance, Shadow, Value};
use crate::words::PathCondition;

/// The most addresses for which an access to variables is a choice among scalars.
const MAX_CHOICES: usize = 256;
/// The same for constants, where a choice costs only a few gates.
const MAX_TABLE_ENTRIES: usize = 4096;

/// The position of the space that has all addresses outside the [`areas`].
const REST: usize = 2;

/// The stack, what starts with zeros, and the rest. The stack is apart so that what the caller's
/// pointers do never burdens it.
#[derive(Clone)]
pub struct Memory {
    spaces: [Space; REST + 1],
    /// The addresses in the stack that belong to the rest.
    exposed: Rc<RangeSet>,
}

/// Where the bytes of an access may lie.
struct Reach {
    range: RangeInclusive<u64>,
    spaces: [bool; REST + 1],
}

impl Memory {
    /// `bytes` is the array that it starts as.
    pub fn new(context: Context, bytes: Word, exposed: RangeSet) -> Self {
        let zeros = context.words.filled(context.query.xlen, Word::new(8, 0));
        Self {
            spaces: [bytes, zeros, bytes].map(|bytes| Space::new(context, bytes)),
            exposed: exposed.into(),
        }
    }

    pub fn spaces(&self) -> [&Space; REST + 1] {
        self.spaces.each_ref()
    }

    pub fn spaces_mut(&mut self) -> [&mut Space; REST + 1] {
        self.spaces.each_mut()
    }

    /// What was written right at `address`, if that is still a scalar.
    pub fn cell(&self, context: Context, address: u64) -> Option<Word> {
        self.spaces[self.space_of(context, address)].cells.get(&address).map(|it| it.word)
    }

    pub fn cell_count(&self) -> usize {
        self.spaces.iter().map(|space| space.cells.len()).sum()
    }

    /// All that the caller can see, as one array.
    pub fn public(&self, context: Context) -> Word {
        self.spaces[REST].flushed(context, 0..=u64::MAX).arrays.word
    }

    /// Makes that array `bytes`, in which every pointer counts as the caller's.
    pub fn set_public(&mut self, bytes: Word) {
        self.spaces[REST].reset(bytes);
    }

    pub fn first_contents(&self, words: &Words, address: Word, size: u32) -> Word {
        let byte = |at| words.read(self.spaces[REST].first_bytes(), words.offset(address, at));
        words.join((0..size.into()).map(byte))
    }

    pub fn pointers(&self) -> Option<Vec<(u64, Shadow)>> {
        let cells = self.spaces.iter().flat_map(|space| space.cells.iter());
        let pointers = cells.map(|(&address, cell)| (address, cell.shadow));
        (!self.spaces.iter().any(Space::hides_shadows)).then(|| pointers.collect())
    }

    pub fn read(
        &self,
        context: Context,
        refinements: &Refinements,
        facts: &PathCondition,
        access: Access,
    ) -> Value {
        let (words, query, size) = (context.words, context.query, access.size.into());
        if let Some(address) = access.address.known() {
            return self.load(context, address, size);
        }
        let is_table = |addresses: &Vec<u64>| {
            self.are_scalars(context, addresses)
                || addresses.iter().all(|&address| query.constant.contains(address))
        };
        match facts.values(words, access.address, MAX_TABLE_ENTRIES).filter(is_table) {
            Some(none) if none.is_empty() => Value::plain(Word::new(8 * access.size, 0)),
            Some(addresses) => look_up(words, facts, access.address, &addresses, &|at| {
                self.load(context, at, size)
            }),
            None => self.read_anywhere(context, refinements, facts, access),
        }
    }

    fn read_anywhere(
        &self,
        context: Context,
        refinements: &Refinements,
        facts: &PathCondition,
        access: Access,
    ) -> Value {
        let (words, reach) = (context.words, self.reach(context, facts, access));
        let flushed = |index: usize| self.spaces[index].flushed(context, reach.range.clone());
        let reached = (0..REST).filter(|&index| reach.spaces[index]);
        let apart: Vec<_> = reached.map(|index| (areas(context)[index], flushed(index))).collect();
        let rest = flushed(REST);
        let interval = |first, last| Interval::between(access.address.width(), first, last);
        let byte = |offset| {
            let address = words.offset(access.address, offset);
            let bounds = interval(*reach.range.start(), *reach.range.end());
            let outside = rest
                .read(words, address)
                .map(|byte| with_constants(context, refinements, address, bounds, byte));
            apart.iter().fold(outside, |outside, (area, space)| {
                let is_inside = match reach.spaces[REST] {
                    true => {
                        let is_in = |it: &Range<u64>| {
                            words.is_within(address, interval(it.start, it.end - 1))
                        };
                        words.unless(
                            is_in(area),
                            words.any(self.exposed.ranges().map(|it| is_in(&it))),
                        )
                    }
                    false => Word::TRUE,
                };
                Value::ite(words, is_inside, space.read(words, address), outside)
            })
        };
        join(words, &(0..access.size.into()).map(byte).collect::<Vec<_>>())
    }

    pub fn write(&mut self, context: Context, facts: &PathCondition, access: Access, value: Value) {
        let words = context.words;
        let addresses = facts.values(words, access.address, MAX_CHOICES);
        match addresses.filter(|addresses| self.are_scalars(context, addresses)).as_deref() {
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
                let reach = self.reach(context, facts, access);
                for (space, is_hit) in self.spaces.iter_mut().zip(reach.spaces) {
                    if is_hit {
                        *space = space.flushed(context, reach.range.clone());
                        space.write(words, access.address, value);
                    }
                }
            }
        }
    }

    pub fn load(&self, context: Context, address: u64, size: u64) -> Value {
        let query = context.query;
        if !self.is_in_one_piece(context, address, size) {
            let byte =
                |offset| self.load(context, address.wrapping_add(offset) & mask(query.xlen), 1);
            join(context.words, &(0..size).map(byte).collect::<Vec<_>>())
        } else if query.constant.contains(address) {
            let number = little_endian((address..address + size).map(|at| query.fixed_byte(at)));
            Value::new(Word::new(8 * size as u32, number), Provenance::CALLER)
        } else {
            self.spaces[self.space_of(context, address)].load(context, address, size)
        }
    }

    fn store(&mut self, context: Context, address: u64, value: Value) {
        let (words, query) = (context.words, context.query);
        let size = value.word.width() / 8;
        if !self.is_in_one_piece(context, address, size.into()) {
            for offset in 0..size {
                let at = address.wrapping_add(offset.into()) & mask(query.xlen);
                self.store(context, at, value.map(|word| words.slice(word, 8 * offset, 8)));
            }
        } else if !query.constant.contains(address) {
            // Start-up code writes to each variable what it holds already, and cells slow every merge.
            let index = self.space_of(context, address);
            let space = &mut self.spaces[index];
            if !query.is_about_image() || !space.starts_with(context, address, value) {
                space.store(words, address, value);
            }
        }
    }

    /// Two functions know different things of an index, so only an array gives both the same term.
    fn are_scalars(&self, context: Context, addresses: &[u64]) -> bool {
        let query = context.query;
        let is_shared = |&address: &u64| {
            self.space_of(context, address) == REST && !query.fixed.contains(address)
        };
        let is_array =
            query.is_comparison() && addresses.len() > 1 && addresses.iter().all(is_shared);
        addresses.len() <= MAX_CHOICES && !is_array
    }

    fn space_of(&self, context: Context, address: u64) -> usize {
        let area = areas(context).iter().position(|area| area.contains(&address));
        area.filter(|_| !self.exposed.contains(address)).unwrap_or(REST)
    }

    /// Whether the bytes are in one space, are all constants or none, and do not wrap around.
    fn is_in_one_piece(&self, context: Context, address: u64, size: u64) -> bool {
        let (xlen, constant) = (context.query.xlen, &context.query.constant);
        address.checked_add(size - 1).filter(|&last| last <= mask(xlen)).is_some_and(|last| {
            self.space_of(context, address) == self.space_of(context, last)
                && [constant, &self.exposed]
                    .iter()
                    .all(|it| !it.meets(address, last) || it.covers(address, last))
        })
    }

    fn reach(&self, context: Context, facts: &PathCondition, access: Access) -> Reach {
        let starts = facts.range(context.words, access.address);
        let (first, last) =
            starts.plus(Interval::new(starts.width, 0, (access.size - 1).into())).unsigned();
        let [stack, cleared] = areas(context).map(|area| first < area.end && last >= area.start);
        let stack = stack && access.is_foreign != Word::TRUE && !self.exposed.covers(first, last);
        let rest = !areas(context).iter().any(|area| area.start <= first && last < area.end)
            || self.exposed.meets(first, last);
        Reach { range: first..=last, spaces: [stack, cleared, rest] }
    }
}

/// The addresses of each space but the last, which has all others.
fn areas<'a>(context: Context<'a>) -> [&'a Range<u64>; REST] {
    [&context.query.layout.stack, &context.query.layout.cleared]
}
