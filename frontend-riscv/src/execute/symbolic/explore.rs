//! Runs states in topological order, so that all paths to a place have come before it goes on.

mod transfer;

use std::collections::{BTreeMap, BTreeSet};

use binary::cfg::Cfgs;
use binary::isa::Decoded;
use btor2::word::Word;
use runtime::Budget;

use super::cursors::Cursors;
use super::machine::SymbolicMachine;
use super::objects::Objects;
use super::path::{Path, Paths};
use super::position::Frame;
use super::{Arrival, Exploration, Frontier, Limits, Merging, Position, State};
use crate::execute::refinement::{Incompleteness, Refinements, Site};
use crate::machine::{Context, Cpu, EntryState};
use crate::semantics::{Call, Flow};
use crate::words::ValueSets;

/// How many rounds that every run gets through count as one that some run leaves.
const SURE_ROUNDS_PER_ROUND: u64 = 256;
/// Interrupts in a row at one place are unrolled this much less far than a loop.
const ROUNDS_PER_INTERRUPT: u64 = 8;
/// How far an exploration goes on after it is known that it has to start over.
const SPOILT_WORK: usize = 20_000;
const WORK_PER_NEWS: usize = 20_000;
/// What a new term costs, beside the one unit of an instruction.
const TERM_WORK: usize = 4;
/// How many cells of memory a merge gets through in one unit.
const CELLS_PER_WORK: usize = 8;
/// The edges that diagrams may take for each unit of work. A question about one call gets only a
/// share of that, as it is most often answered in milliseconds without them.
const EDGES_PER_WORK: usize = 4;
const CALL_SHARE: usize = 50;
/// The ticks that a unit of work takes.
const TICKS_PER_WORK: usize = 25;
const TICKS_PER_EDGE: usize = 4;

/// The states that wait at each position, by their progress and then by its key or its location.
type Queue = BTreeMap<(usize, Vec<u64>, Group), (Position, Vec<State>)>;

/// Only states of one group merge.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    Heap(u64),
    Path(Path),
    Cursors(u64, Vec<Option<u64>>),
}

pub struct Explorer<'a> {
    pub context: Context<'a>,
    side: usize,
    refinements: &'a Refinements,
    limits: Limits,
    budget: &'a Budget,
    /// The loop heads at which states are set aside.
    pub cuts: BTreeSet<u64>,
    /// The functions at which they are set aside too, each with whether it returns. A run that
    /// starts at one does so at once.
    pub skipped: BTreeMap<u64, bool>,
    /// It hears of each state that comes to a skipped function or to one of the `intercepted`, and says
    /// whether it has done the work of that.
    pub intercept: &'a dyn Fn(&mut Cpu) -> bool,
    pub intercepted: BTreeSet<u64>,
    pub sure_rounds_per_round: u64,
    /// It hears now and then where the exploration is.
    pub listener: &'a dyn Fn(Frontier),
    /// The work at which it last did.
    told_at: usize,
    entry: Option<EntryState>,
    cfgs: Cfgs,
    objects: Objects,
    /// Present if paths merge by them.
    pub cursors: Option<Cursors>,
    paths: Paths,
    queue: Queue,
    at_cuts: Queue,
    work: usize,
    /// What the user sees of the progress: bytes of input, or else rounds of a loop.
    deepest: usize,
    /// How many terms have been paid for.
    terms: usize,
    /// The work of the merges since the last instruction.
    unpaid: usize,
    /// Set when a graph lacked an edge, which spoils the exploration.
    is_stale: bool,
    found: Exploration,
}

impl<'a> Explorer<'a> {
    pub fn new(
        context: Context<'a>,
        side: usize,
        refinements: &'a Refinements,
        limits: Limits,
        budget: &'a Budget,
    ) -> Self {
        Self {
            context,
            side,
            refinements,
            limits,
            budget,
            cuts: BTreeSet::new(),
            skipped: BTreeMap::new(),
            intercept: &|_| false,
            intercepted: BTreeSet::new(),
            sure_rounds_per_round: SURE_ROUNDS_PER_ROUND,
            listener: &|_| {},
            told_at: 0,
            entry: None,
            cfgs: Cfgs::default(),
            objects: Objects::default(),
            cursors: (limits.merging == Merging::ByCursors).then(Cursors::default),
            paths: Paths::default(),
            queue: Queue::new(),
            at_cuts: Queue::new(),
            work: 0,
            deepest: 0,
            terms: context.words.count(),
            unpaid: 0,
            is_stale: false,
            found: Exploration::default(),
        }
    }

    /// The state at entry, and the condition under which the call is assumed.
    pub fn enter(&mut self, call: &Call<Word>, memory: Word) -> (State, Word) {
        let (context, position) = (self.context, self.entry_position());
        let exposed =
            self.refinements.exposure.as_ref().map(|it| it.ranges.clone()).unwrap_or_default();
        let mut state =
            State::new(context, super::first_memory(context, self.refinements, memory), exposed);
        state.has_null = self.refinements.exposure.is_some() && context.query.sides[0].is_source;
        let share = if context.query.process().is_some() { 1 } else { CALL_SHARE };
        let edges = |work: usize| (work / share).saturating_mul(EDGES_PER_WORK);
        let sets = if self.cursors.is_some() { ValueSets::exact } else { ValueSets::new };
        state.facts.sets = self.limits.value_set_work.map(|work| sets(context.words, edges(work)));
        self.entry = Some(context.enter(&mut self.machine(&position, &mut state), call));
        let assumed = std::mem::replace(&mut state.alive, Word::TRUE);
        (state, assumed)
    }

    pub fn entry_position(&mut self) -> Position {
        let Context { query, side, .. } = self.context;
        let cfg = self.cfgs.get(&side.program.image, side.entry);
        let depth = self.refinements.exposure.as_ref().map_or(0, |it| it.depths[self.side]);
        let current = Frame::new(cfg, query.layout.exit, Some(query.layout.stack_pointer - depth));
        Position { callers: Vec::new(), current }
    }

    /// Follows every run from `state`. `None` means that the control-flow graph has grown, and that
    /// positions have to be made anew.
    pub fn explore(&mut self, position: Position, state: State) -> Option<Exploration> {
        (self.paths, self.found, self.is_stale) = Default::default();
        if !self.is_skipped(&position) || self.skipped[&position.current.pc] {
            self.run(position, state);
        }
        let (start, mut spoilt_at) = (self.work, None);
        while let Some((_, (position, states))) = self.queue.pop_first() {
            // To go on for a little finds more edges for one new start.
            if self.is_stale && self.work > *spoilt_at.get_or_insert(self.work) + SPOILT_WORK {
                self.queue.clear();
                break;
            }
            if self.found.is_out_of_work {
                states.into_iter().for_each(|state| self.exhaust(&position, state));
            } else if let Some(state) = self.merge(&position, states) {
                self.resume(position, state);
            }
        }
        for (mut position, states) in std::mem::take(&mut self.at_cuts).into_values() {
            let Some(state) = self.merge(&position, states) else { continue };
            let happens = self.context.words.and(self.paths.condition(state.path), state.alive);
            position.restart();
            self.found.arrivals.push(Arrival { position, state, happens });
        }
        self.cursors.iter_mut().for_each(Cursors::restart);
        if self.is_stale && self.context.query.process().is_some() {
            self.work = start;
        }
        (!self.is_stale).then(|| std::mem::take(&mut self.found))
    }

    /// Follows every run from the entry, starting over whenever the control-flow graph grows.
    pub fn explore_from_entry(&mut self, state: &State) -> Exploration {
        loop {
            let position = self.entry_position();
            let found = self.explore(position, state.clone());
            let (work, terms) = (self.work, self.terms);
            tracing::trace!(work, terms, is_whole = found.is_some(), merging = ?self.limits.merging, "explored");
            if let Some(found) = found {
                return found;
            }
        }
    }

    fn merge(&mut self, position: &Position, states: Vec<State>) -> Option<State> {
        let merges = states.len().saturating_sub(1);
        let (context, cursors) = (self.context, &mut self.cursors);
        let note = &mut |place, chosen, values| {
            cursors
                .iter_mut()
                .for_each(|it| it.note_merge(context, position, place, chosen, values));
        };
        let mut state = State::merge(context, &mut self.paths, states, note)?;
        self.unpaid += merges * state.memory.cell_count() / CELLS_PER_WORK;
        if position.current.node().is_loop_head() && self.cursors.is_none() {
            state.regroup(self.context);
        }
        Some(state)
    }

    /// Runs a merged state, unless it is at a loop that has had its rounds.
    fn resume(&mut self, mut position: Position, state: State) {
        let round = position.current.start_round(state.path, state.last_store, self.work);
        self.work = round.and_then(|it| it.swept_from).unwrap_or(self.work);
        if let Some(round) = round.filter(|_| self.context.query.process().is_some()) {
            self.deepest = self.deepest.max(if self.cursors.is_some() {
                state.progress
            } else {
                round.count as usize
            });
            self.budget.report(self.deepest);
            if self.work.abs_diff(self.told_at) > WORK_PER_NEWS {
                self.told_at = self.work;
                (self.listener)(Frontier::of(&position, &state));
            }
        }
        let rounds = round.map_or(0, |round| {
            round.undecided.max((round.count - round.sweeps) / self.sure_rounds_per_round)
        });
        let (frame, most) = (&position.current, self.limits.rounds);
        let is_interrupt_point = frame.cfg.has_edge(frame.pc, frame.pc);
        if rounds > if is_interrupt_point { most / ROUNDS_PER_INTERRUPT + 1 } else { most } {
            self.found.open_loops.insert(position.current.pc);
            return self.exhaust(&position, state);
        }
        self.run(position, state);
    }

    fn machine<'s>(
        &'s mut self,
        position: &'s Position,
        state: &'s mut State,
    ) -> SymbolicMachine<'s> {
        SymbolicMachine {
            context: self.context,
            refinements: self.refinements,
            site: Site { side: self.side, address: position.current.pc },
            path: self.paths.condition(state.path),
            bound: self.limits.bound,
            stops: &mut self.found.stops,
            objects: &mut self.objects,
            cursors: self.cursors.as_mut(),
            entry: self.entry.as_ref(),
            position,
            state,
        }
    }

    /// Runs one state until it stops, forks or may meet another.
    fn run(&mut self, mut position: Position, mut state: State) {
        let (context, Some(entry)) = (self.context, self.entry.clone()) else { return };
        let image = &context.side.program.image;
        while self.limits.bound.is_none_or(|bound| state.fewest_steps <= bound) {
            if !self.spend(&state) {
                let loops = position.frames().flat_map(|frame| &frame.rounds);
                self.found.open_loops.extend(
                    loops.filter(|round| round.count > round.sweeps).map(|round| round.head),
                );
                return self.exhaust(&position, state);
            }
            let pc = position.current.pc;
            let Some(untrapped) = self.take_traps(&position, state, &entry) else { return };
            state = untrapped;
            let is_skipped = self.is_skipped(&position);
            let mut machine = self.machine(&position, &mut state);
            let mut cpu = context.cpu(&mut machine, &entry);
            let flow = if is_skipped { cpu.execute(pc, Decoded::RETURN) } else { cpu.step(pc) };
            self.found.most_steps = self.found.most_steps.max(state.most_steps + 1);
            match flow {
                _ if state.alive == Word::FALSE => return,
                Flow::Nowhere => return,
                Flow::Jump(target) => return self.jump(position, state, target, None),
                Flow::Branch { is_taken, target, next } => {
                    return self.branch(position, state, is_taken, target, next);
                }
                Flow::To(next) => {
                    let is_call =
                        image.instruction(pc).is_some_and(|decoded| decoded.instruction.is_call());
                    if is_call
                        || position.current.cfg.node(next).is_join
                        || self.skipped.contains_key(&next)
                    {
                        return self.transfer(position, state, next);
                    }
                    self.count_step(&mut state);
                    position.current.advance(next);
                }
            }
        }
    }

    /// Has `work` look at a state, or change it.
    pub fn with_cpu<T>(
        &mut self,
        position: &Position,
        state: &mut State,
        work: impl FnOnce(&mut Cpu) -> T,
    ) -> T {
        let (context, entry) =
            (self.context, self.entry.clone().expect("the call has been entered"));
        let mut machine = self.machine(position, state);
        work(&mut Cpu { pc: position.current.pc, ..context.cpu(&mut machine, &entry) })
    }

    /// A function that calls itself is skipped only in those calls.
    pub fn is_skipped(&self, position: &Position) -> bool {
        let pc = position.current.pc;
        self.skipped.contains_key(&pc)
            && (pc != self.context.side.entry || !position.callers.is_empty())
    }

    /// Whether there is work left for one more instruction. A task that has to stop has none, and
    /// learns why when it next polls its budget.
    fn spend(&mut self, state: &State) -> bool {
        let terms = self.context.words.count();
        let work = 1
            + std::mem::take(&mut self.unpaid)
            + TERM_WORK * (terms - std::mem::replace(&mut self.terms, terms));
        let edges = state.facts.sets.as_ref().map_or(0, ValueSets::take_work);
        self.work += work;
        let is_stopped = self.budget.spend(TICKS_PER_WORK * work + TICKS_PER_EDGE * edges).is_err();
        self.found.is_out_of_work |= self.work > self.limits.work || is_stopped;
        !self.found.is_out_of_work
    }

    fn count_step(&self, state: &mut State) {
        (state.fewest_steps, state.most_steps) = (state.fewest_steps + 1, state.most_steps + 1);
        if self.limits.bound.is_some() {
            state.steps = self.context.words.offset(state.steps, 1);
        }
    }

    fn exhaust(&mut self, position: &Position, mut state: State) {
        self.found.frontier.get_or_insert(Frontier::of(position, &state));
        let here = (state.fewest_steps, position.current.pc);
        self.found.first_exhausted =
            Some(self.found.first_exhausted.map_or(here, |first| first.min(here)));
        self.machine(position, &mut state).mark_incomplete(Word::TRUE, Incompleteness::Exhausted);
    }
}
