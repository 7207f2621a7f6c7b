//! A symbolic state as a [`Machine`].

use std::collections::BTreeMap;
use std::sync::Arc;

use binary::FrameExtent;
use binary::isa::Register;
use btor2::word::{Interval, Word, Words};

use super::cursors::Cursors;

use super::objects::Objects;
use super::{Position, State};
use crate::effective_types::TypedAccess;
use crate::execute::refinement::{Incompleteness, Refinements, Site};
use crate::machine::{
    Access, Channel, Context, EntryState, Exposure, Leak, Machine, Shadow, Stop, Unmodelled, Value,
};

/// One for each value of a byte.
const MAX_LISTED: usize = 256;

/// The conditions under which the runs of one side stop.
#[derive(Clone, Default)]
pub struct Stops {
    pub goals: Vec<Word>,
    pub incomplete: Vec<(Incompleteness, Word)>,
    pub endings: Vec<Ending>,
    /// Only in a comparison, and not those that surely lie in the stack.
    pub accesses: Vec<PathAccess>,
    /// These only in a proof on the product program.
    pub types: Vec<PathType>,
    pub copies: Vec<PathCopy>,
    pub leaks: Vec<Leak>,
}

/// A call of `memcpy`.
#[derive(Clone, Copy)]
pub struct PathCopy {
    pub addresses: [Word; 2],
    pub size: u32,
    pub path: Word,
}

/// An access of the source whose type is known, or any other write.
#[derive(Clone, Copy)]
pub struct PathType {
    pub address: Word,
    pub access: TypedAccess,
    pub path: Word,
    /// Whether it is a write that is announced, and not yet made.
    is_pending: bool,
}

/// A load, or a store with its value.
#[derive(Clone, Copy)]
pub struct PathAccess {
    pub access: Access,
    pub stored: Option<Value>,
    pub loaded: Option<Word>,
    /// The condition of its path.
    pub path: Word,
    /// Whether its address is a pointer parameter and an offset.
    pub is_by_parameter: bool,
}

#[derive(Clone)]
pub struct Ending {
    /// Whether a run ends here.
    pub happens: Word,
    /// A weaker condition that still tells this ending from the later ones.
    pub selector: Word,
    pub seen: Vec<Word>,
}

pub struct SymbolicMachine<'a> {
    pub context: Context<'a>,
    pub refinements: &'a Refinements,
    pub state: &'a mut State,
    pub position: &'a Position,
    /// Absent while the call is set up.
    pub entry: Option<&'a EntryState>,
    pub site: Site,
    /// The condition of the state's path.
    pub path: Word,
    pub bound: Option<usize>,
    pub stops: &'a mut Stops,
    pub objects: &'a mut Objects,
    pub cursors: Option<&'a mut Cursors>,
}

impl Stops {
    /// Adds the findings of runs that start where `condition` holds.
    pub fn extend_if(&mut self, words: &Words, condition: Word, other: Self) {
        let both = |word| words.and(condition, word);
        self.goals.extend(other.goals.into_iter().map(both));
        self.incomplete
            .extend(other.incomplete.into_iter().map(|(cause, word)| (cause, both(word))));
        self.endings.extend(other.endings.into_iter().map(|Ending { happens, selector, seen }| {
            Ending { happens: both(happens), selector: both(selector), seen }
        }));
    }

    /// One condition for each cause that can arise.
    pub fn incomplete_by_cause(&self, words: &Words) -> BTreeMap<Incompleteness, Word> {
        let mut causes = BTreeMap::new();
        for &(cause, happens) in self.incomplete.iter().filter(|it| it.1 != Word::FALSE) {
            causes.entry(cause).and_modify(|all| *all = words.or(*all, happens)).or_insert(happens);
        }
        causes
    }
}

impl SymbolicMachine<'_> {
    /// Ends the runs for which `condition` holds, and says which of them count.
    fn take(&mut self, condition: Word) -> Word {
        let (words, state) = (self.context.words, &mut *self.state);
        let mut taken = words.and(words.and(self.path, state.alive), condition);
        if let Some(bound) = self.bound.filter(|&bound| bound < state.most_steps) {
            taken = words.unless(taken, words.less(state.steps.like(bound as u64), state.steps));
        }
        state.alive = words.unless(state.alive, condition);
        state.facts.sets.iter_mut().for_each(|sets| sets.assume(words, words.not(condition)));
        taken
    }

    fn note_access(&mut self, access: Access, stored: Option<Value>, loaded: Option<Word>) {
        let query = self.context.query;
        self.cursors.iter_mut().for_each(|it| it.note_address(self.context.words, access.address));
        // The probe is no access of the program's, so no rule keeps it off anything.
        let is_probe = stored.is_none() && self.entry.is_some_and(|it| it.probe == access.address);
        if !query.is_comparison() || is_probe {
            return;
        }
        let is_local = access.is_foreign == Word::FALSE && self.is_private(access.address);
        let is_by_parameter =
            self.entry.is_some_and(|it| it.is_by_parameter(self.context.words, access.address));
        let made = PathAccess { access, stored, loaded, path: self.path, is_by_parameter };
        if stored.is_some() && self.context.side.is_source {
            let is_announced = |it: &PathType| it.is_pending && it.address == access.address;
            if !self.stops.types.last().is_some_and(is_announced) {
                self.note_type(access.address, TypedAccess::untyped_write(access.size));
            }
            self.stops
                .types
                .last_mut()
                .into_iter()
                .filter(|it| it.address == access.address)
                .for_each(|it| it.is_pending = false);
        }
        self.stops.accesses.extend((!is_local).then_some(made));
    }

    fn is_private(&self, address: Word) -> bool {
        let (stack, (first, last)) =
            (&self.context.query.layout.stack, self.bounds(address).unsigned());
        let is_shared =
            self.refinements.exposure.as_ref().is_some_and(|it| it.ranges.meets(first, last));
        stack.contains(&first) && stack.contains(&last) && !is_shared
    }

    pub fn mark_incomplete(&mut self, condition: Word, cause: Incompleteness) {
        let taken = self.take(condition);
        self.stops.incomplete.push((cause, taken));
    }
}

impl Machine for SymbolicMachine<'_> {
    fn register(&self, register: Register) -> Value {
        self.state.registers[register.index()]
    }

    fn set_register(&mut self, register: Register, value: Value) {
        self.state.registers[register.index()] = value;
    }

    fn read(&mut self, access: Access) -> Value {
        let value =
            self.state.memory.read(self.context, self.refinements, &self.state.facts, access);
        self.note_access(access, None, Some(value.word));
        self.cursors.iter_mut().for_each(|it| it.note_load(value.word));
        value
    }

    fn write(&mut self, access: Access, value: Value) {
        self.note_access(access, Some(value), None);
        let Context { query, side, .. } = self.context;
        let board = query.process().and_then(|it| it.runtime.board.as_ref());
        let is_variable = |at: &u64| {
            board.is_some_and(|it| {
                it.variables.contains(*at) || side.program.image.initialised.contains(*at)
            }) && !query.layout.stack.contains(at)
        };
        self.state.last_store =
            access.address.known().filter(is_variable).unwrap_or(self.state.last_store);
        self.state.memory.write(self.context, &self.state.facts, access, value);
    }

    fn first_contents(&mut self, address: Word, size: u32) -> Word {
        self.state.memory.first_contents(self.context.words, address, size)
    }

    fn pointers(&self) -> Option<Vec<(u64, Shadow)>> {
        self.state.memory.pointers()
    }

    fn doubt_if(&mut self, condition: Word, cause: Unmodelled) {
        let words = self.context.words;
        let condition = self.state.facts.decided(words, condition);
        let happens = words.and(words.and(self.path, self.state.alive), condition);
        self.stops.incomplete.push((Incompleteness::Doubt(self.site, cause), happens));
    }

    fn stop_if(&mut self, condition: Word, stop: Stop) {
        let words = self.context.words;
        let condition = self.state.facts.decided(words, condition);
        let taken = self.take(condition);
        match stop {
            Stop::Goal => self.stops.goals.push(taken),
            Stop::Failed(_) | Stop::Needs(_) => {
                self.stops.goals.push(taken);
                self.state.facts.assume(words, words.not(condition));
            }
            Stop::Unassumed => self.state.facts.assume(words, words.not(condition)),
            Stop::Excluded => {}
            Stop::Unmodelled(cause) if self.refinements.exposure.is_some() => {
                self.stops.incomplete.push((Incompleteness::Doubt(self.site, cause), taken));
            }
            Stop::Unmodelled(_) => self.stops.incomplete.push((Incompleteness::Unmodelled, taken)),
            Stop::Ended(seen) => {
                let selector = words.and(self.path, condition);
                self.stops.endings.push(Ending { happens: taken, selector, seen });
            }
        }
    }

    fn bounds(&self, word: Word) -> Interval {
        self.state.facts.range(self.context.words, word)
    }

    /// An index without known bounds would put every return address and counter in doubt. So the
    /// access is taken to stay in its array, and the model is asked whether it does.
    fn confine(&mut self, address: Value, size: u32) {
        let Context { words, side, .. } = self.context;
        if address.word.known().is_some() || address.is_foreign(words) != Word::FALSE {
            return;
        }
        // Exact sets know better than a guess, as for the table of a `switch`.
        if self.cursors.is_some() && self.values(address.word, MAX_LISTED).is_some() {
            return;
        }
        let (base, size) = (words.constant_part(address.word), u64::from(size));
        let sp = self.register(Register::SP).word.known();
        // `a[i - 1]` starts from before its array, and a walk backwards from after it.
        let mut near = [base, base.wrapping_add(size), base.wrapping_sub(size)].into_iter();
        let object = near.find_map(|at| self.objects.holding(&side.program, self.position, sp, at));
        let Some(object) = object.filter(|object| object.end - object.start >= size) else {
            return;
        };
        let inside = Interval::between(address.word.width(), object.start, object.end - size);
        self.confine_to(address.word, inside);
    }

    fn confine_to(&mut self, address: Word, inside: Interval) {
        let words = self.context.words;
        if !self.refinements.escaping.contains(&self.site)
            && inside.hull(self.bounds(address)) != inside
        {
            let escapes =
                self.state.facts.decided(words, words.not(words.is_within(address, inside)));
            self.mark_incomplete(escapes, Incompleteness::Escape(self.site));
            self.state.facts.confine(words, address, inside);
        }
    }

    fn values(&self, word: Word, limit: usize) -> Option<Vec<u64>> {
        self.state.facts.values(self.context.words, word, limit)
    }

    fn note_type(&mut self, address: Word, access: TypedAccess) {
        if self.refinements.exposure.is_some() && !self.is_private(address) {
            self.stops.types.push(PathType {
                address,
                access,
                path: self.path,
                is_pending: access.is_write,
            });
        }
    }

    fn note_copy(&mut self, addresses: [Word; 2], size: u32) {
        if size > 0 && !addresses.iter().any(|&it| self.is_private(it)) {
            self.stops.copies.push(PathCopy { addresses, size, path: self.path });
        }
    }

    fn exposure(&self) -> Option<Arc<Exposure>> {
        self.refinements.exposure.clone()
    }

    fn note_leak(&mut self, channel: Channel, value: Value) {
        let leaks = self.leaks(channel, value);
        self.stops.leaks.extend(leaks);
    }

    fn frames(&self) -> Vec<FrameExtent> {
        let sp = self.register(Register::SP).word.known();
        let depths = 0..=self.position.callers.len();
        depths.filter_map(|depth| self.position.stack_frame(sp, depth)).collect()
    }

    fn call_sites(&self) -> Vec<u64> {
        self.position.callers.iter().map(|it| it.pc).collect()
    }

    fn has_stopped(&self) -> bool {
        self.state.alive == Word::FALSE
    }
}
