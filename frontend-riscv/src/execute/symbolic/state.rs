//! The state of all the runs that have come to one place in one way.

use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

use binary::isa::Register;
use binary::ranges::RangeSet;
use btor2::word::{Lifetime, Substitution, Word};
use runtime::tunable;

use super::memory::Memory;
use super::path::{Path, Paths};
use crate::environment::{Counter, Process};
use crate::machine::{Context, Value};
use crate::query::Query;
use crate::words::{PathCondition, ValueSets};

tunable! {
    /// From this many blocks on, runs merge whatever they have allocated.
    MAX_GROUPS: "riscv.heap-groups" = 64, 0..=1 << 16;
}

/// A lock whose count may be greater is left as it is.
const MAX_LIFETIMES: u64 = 1 << 24;

#[derive(Clone)]
pub struct State {
    pub registers: [Value; Register::COUNT],
    pub memory: Memory,
    pub path: Path,
    /// Whether a run on this path has not stopped.
    pub alive: Word,
    /// What holds of the runs on this path that have not stopped.
    pub facts: PathCondition,
    /// How many instructions have run. It is kept up only under a bound.
    pub steps: Word,
    /// How many bytes of input, counted in the order of their first use, branches have come to.
    pub progress: usize,
    /// In an image, the address of the last store to a variable.
    pub last_store: u64,
    pub fewest_steps: usize,
    pub most_steps: usize,
    /// Whether a zero that merges with a pointer is a null pointer, which the run never follows.
    pub has_null: bool,
}

/// Hears of each place in which a merge chooses, with its result and what it chooses from.
pub type NoteMerge<'a> = dyn FnMut(Place, Word, [Word; 2]) + 'a;

/// Where a state keeps a word.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    Register(Register),
    /// This far from `sp` at entry.
    Stack(i64),
    Global(u64),
    Array,
}

impl Place {
    pub fn is_in_float_unit(self) -> bool {
        matches!(self, Self::Register(register) if register.is_in_float_unit())
    }

    /// Whether it counts the lifetimes of a place on the stack.
    fn is_lock(self, query: &Query) -> bool {
        let (Self::Global(address), Some(Process { map, .. })) = (self, query.process()) else {
            return false;
        };
        (map.locks.start + map.local_locks()..map.locks.end).contains(&address)
    }

    /// A lock that is closed on two paths only has to be past the keys of both.
    fn shared_lock(self, Context { words, query, .. }: Context, counts: [Word; 2]) -> Option<Word> {
        let past = |count: Word| {
            let (bits, last) = (words.known_bits(count), words.range(count).unsigned().1);
            (words.lifetime(count) == Lifetime::Run
                && (bits.ones | bits.open) & 1 == 0
                && last < MAX_LIFETIMES)
                .then(|| last.next_multiple_of(2))
        };
        self.is_lock(query).then(|| Some(counts[0].like(past(counts[0])?.max(past(counts[1])?))))?
    }

    /// Whether value sets should know it. Counts that differ by path would only multiply the rows.
    fn is_column(self, query: &Query) -> bool {
        match self {
            Self::Register(register) => register.index() < Register::INTEGERS,
            _ => !self.is_lock(query),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Register(register) => register.fmt(out),
            Self::Stack(offset) => write!(out, "stack[{offset}]"),
            Self::Global(address) => write!(out, "memory[{address:#x}]"),
            Self::Array => out.write_str("array"),
        }
    }
}

impl State {
    /// A state whose registers have yet to be set.
    pub fn new(context: Context, memory: Word, exposed: RangeSet) -> Self {
        Self {
            registers: [Value::plain(Word::FALSE); Register::COUNT],
            memory: Memory::new(context, memory, exposed),
            path: Path::ROOT,
            alive: Word::TRUE,
            facts: PathCondition::default(),
            steps: Word::new(32, 0),
            progress: 0,
            last_store: 0,
            fewest_steps: 0,
            most_steps: 0,
            has_null: false,
        }
    }

    /// Runs that have allocated different numbers of blocks do not merge, as every later block would
    /// then lie at one of several addresses (Kuznetsov et al., PLDI 2012).
    pub fn heap_shape(&self, context: Context) -> u64 {
        let Some(Process { map, .. }) = context.query.process() else { return 0 };
        let size = context.query.word_size().into();
        let blocks = self.memory.load(context, map.counter(Counter::Blocks), size).word;
        blocks.known().unwrap_or(u64::MAX).min(MAX_GROUPS.get())
    }

    /// Replaces each value by what `combine` makes of it and of its counterpart in `other`.
    /// The arrays of a space count as one value.
    pub fn combine(
        &mut self,
        context: Context,
        other: &Self,
        mut combine: impl FnMut(Place, Value, Value) -> Value,
    ) {
        let has_null = self.has_null;
        let like = |value: Value, other: Value| {
            let is_null = has_null
                && value.word.is_zero()
                && value.provenance.is_zero()
                && other.provenance.known().is_some();
            if is_null { Value { provenance: other.provenance, ..value } } else { value }
        };
        let mut combine = |place, own, theirs| combine(place, like(own, theirs), like(theirs, own));
        for (register, own) in Register::all().into_iter().zip(&mut self.registers) {
            *own = combine(Place::Register(register), *own, other.registers[register.index()]);
        }
        let layout = &context.query.layout;
        let place = |address: u64| match layout.stack.contains(&address) {
            true => Place::Stack(address.wrapping_sub(layout.stack_pointer) as i64),
            false => Place::Global(address),
        };
        for (own, theirs) in self.memory.spaces_mut().into_iter().zip(other.memory.spaces()) {
            own.cells =
                Rc::new(own.combined_cells(context, theirs, |at, a, b| combine(place(at), a, b)));
            own.arrays = combine(Place::Array, own.arrays, theirs.arrays);
        }
    }

    /// Becomes `other` where `condition` fails.
    fn choose(&mut self, context: Context, condition: Word, other: &Self, note: &mut NoteMerge) {
        let words = context.words;
        let is_apart = (self.facts.sets.as_mut().zip(other.facts.sets.as_ref()))
            .is_some_and(|(own, theirs)| !own.unite(words, theirs));
        let mut columns = Vec::new();
        self.combine(context, other, |place, own, theirs| {
            if own == theirs && !is_apart {
                return own;
            } else if let Some(count) = place.shared_lock(context, [own.word, theirs.word]) {
                return Value { word: count, ..own };
            }
            let chosen = Value::ite(words, condition, own, theirs);
            if own.word != theirs.word {
                note(place, chosen.word, [own.word, theirs.word]);
            }
            let is_column = is_apart && place.is_column(context.query);
            columns.extend(is_column.then_some((chosen.word, [own.word, theirs.word])));
            chosen
        });
        if let (true, Some(own), Some(theirs)) = (is_apart, &self.facts.sets, &other.facts.sets) {
            self.adopt(context, ValueSets::regroup(words, [own, theirs], columns));
        }
        self.alive = words.ite(condition, self.alive, other.alive);
        self.facts.merge_intervals(&other.facts);
        self.steps = words.ite(condition, self.steps, other.steps);
        self.fewest_steps = self.fewest_steps.min(other.fewest_steps);
        self.most_steps = self.most_steps.max(other.most_steps);
    }

    /// Sums up what the value sets know, and makes each word only as wide as its values.
    pub fn regroup(&mut self, context: Context) {
        let Some(sets) = self.facts.sets.as_ref().filter(|sets| sets.has_grown()) else { return };
        let cells = self.memory.spaces().into_iter().flat_map(|space| space.cells.iter());
        let cells =
            cells.filter(|&(&at, _)| Place::Global(at).is_column(context.query)).map(|it| it.1);
        let columns = self.registers[..Register::INTEGERS]
            .iter()
            .chain(cells)
            .map(|value| (value.word, [value.word]));
        self.adopt(context, ValueSets::regroup(context.words, [sets], columns.collect()));
    }

    fn adopt(&mut self, context: Context, (sets, narrowed): (ValueSets, Substitution)) {
        self.facts.sets = Some(sets);
        self.substitute(context, &narrowed);
    }

    /// Puts in the `value` that `word` is known to have.
    pub fn settle(&mut self, context: Context, word: Word, value: u64) {
        self.substitute(context, &Substitution::from_iter([(word, word.like(value))]));
    }

    fn substitute(&mut self, context: Context, narrowed: &Substitution) {
        if narrowed.iter().any(|(old, new)| old != new) {
            let narrow = |word| narrowed.get(&word).copied().unwrap_or(word);
            self.combine(context, &self.clone(), |_, value, _| Value {
                shadow: value.shadow.map(context.words, narrow),
                ..value.map(narrow)
            });
        }
    }

    /// One state for all `states`. They climb the tree of paths, and merge where they meet.
    pub fn merge(
        context: Context,
        paths: &mut Paths,
        states: Vec<Self>,
        note: &mut NoteMerge,
    ) -> Option<Self> {
        let words = context.words;
        let parts: Vec<Path> = states.iter().map(|state| state.path).collect();
        let mut climbing: BTreeMap<Path, (Word, Self)> =
            states.into_iter().map(|state| (state.path, (Word::TRUE, state))).collect();
        loop {
            let (path, (mut condition, mut state)) = climbing.pop_last()?;
            if climbing.is_empty() {
                state.path = paths.union(words, path, condition, parts);
                return Some(state);
            }
            let (parent, step) = paths.last_step(path);
            condition = words.and(step, condition);
            if let Some((other_condition, other)) = climbing.remove(&parent) {
                state.choose(context, condition, &other, note);
                condition = words.or(condition, other_condition);
            }
            climbing.insert(parent, (condition, state));
        }
    }
}
