//! Layer 2: a step runs from one loop head to the next, with calls inlined and only live state.
//!
//! Only loops that do not unroll are cut. Two sides take their steps together.

use std::collections::{BTreeMap, BTreeSet};

use super::template::Template;
use super::{Draft, Latch, Obligation};
use crate::invariants::{self, Location, Role, System, Wording};
use crate::lessons::{Lessons, Site};
use crate::machine::Context;
use crate::setting::Setting;
use crate::solver::{Halt, Solver};
use crate::symbolic::{Arrival, Exploration, Explorer, Findings, Limits, Position, State};
use crate::words::{Export, Lifetime, Word, Words};

/// More locations than this come from loops in a recursion.
const MAX_LOCATIONS: usize = 250;

/// A longer step is not taken for that of a pointer through an array.
const MAX_STRIDE: u64 = 4096;

/// The values of a side's location. The loop heads follow them.
const ENTRY: u64 = 0;
const STOPPED: u64 = 1;
const FIRST_HEAD: u64 = 2;

/// A model of blocks.
pub struct Cut {
    pub obligation: Obligation,
    /// One line for each location.
    pub invariant: Vec<String>,
    pub strength: Strength,
}

/// How far the invariant goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strength {
    /// It rules out both properties.
    Sufficient,
    Partial,
    /// There is none, as its search was cut short.
    OutOfTime,
}

/// A loop head in one call stack.
struct Head {
    position: Position,
    template: Template,
    /// Absent until the runs from the present template have been explored.
    found: Option<Exploration>,
}

/// The blocks of one side.
struct Blocks {
    from_entry: Exploration,
    heads: Vec<Head>,
    indices: BTreeMap<Vec<u64>, usize>,
}

/// Why an attempt to find the blocks has ended early.
enum Setback {
    Retry,
    TooLarge,
}

/// The model, cut at `open_loops` and at any other loop that turns out not to unroll.
pub fn blocks(
    setting: &Setting,
    lessons: &Lessons,
    limits: Limits,
    open_loops: &BTreeSet<Site>,
    solver: Solver,
) -> Result<Option<Cut>, Halt> {
    let words = Words::rewriting();
    let (mut draft, mut wording) = (Draft::new(&words, setting), Wording::default());
    for side in 0..setting.sides.len() {
        let mut explorer =
            Explorer::new(draft.context(side), side, lessons, Limits { bound: None, ..limits });
        explorer.cuts =
            open_loops.iter().filter(|site| site.side == side).map(|site| site.address).collect();
        let state;
        (state, draft.assumed) = explorer.enter(&draft.call, draft.memory);
        let blocks = loop {
            match Blocks::find(&mut explorer, draft.prefix(side), &state) {
                Ok(blocks) => break blocks,
                Err(Setback::Retry) => {}
                Err(Setback::TooLarge) => return Ok(None),
            }
        };
        blocks.add_to(&mut draft, side, &mut wording);
    }
    draft.compare_sides();
    let (invariant, strength) = match draft.strengthen(wording, solver) {
        Ok((invariant, true)) => (invariant, Strength::Sufficient),
        Ok((invariant, false)) => (invariant, Strength::Partial),
        Err(Halt::Slice) => (Vec::new(), Strength::OutOfTime),
        Err(halt) => return Err(halt),
    };
    Ok(Some(Cut { obligation: draft.finish(), invariant, strength }))
}

impl Draft<'_> {
    /// Adds an invariant. Returns its text, and whether it rules out both properties.
    fn strengthen(
        &mut self,
        wording: Wording,
        solver: Solver,
    ) -> Result<(Vec<String>, bool), Halt> {
        let (words, cone) = (self.words, self.cone());
        let (vocabulary, mut export) = (wording.vocabulary(words, &cone), Export::new(words));
        let live: BTreeSet<_> = cone.into_iter().collect();
        let next = self
            .latches
            .iter()
            .filter(|latch| live.contains(&latch.state))
            .map(|latch| (latch.state, latch.next));
        let system =
            System { words, model: self.skeleton(&mut export), export, next: next.collect() };
        let failures = words.any(self.gaps.iter().map(|&(_, gap)| gap).chain([self.goal]));
        let (mut invariant, is_sufficient) =
            invariants::find(system, &vocabulary, failures, solver)?;
        self.goal = invariant.simplify(words, self.goal);
        self.gaps.iter_mut().for_each(|(_, gap)| *gap = invariant.simplify(words, *gap));
        (self.invariant, self.invariant_breaks) = (invariant.holds, invariant.breaks);
        Ok((invariant.text, is_sufficient))
    }
}

impl Blocks {
    /// Explores from each loop head until its template holds all that comes to it.
    fn find(explorer: &mut Explorer, prefix: &str, entry: &State) -> Result<Self, Setback> {
        let mut blocks = Self {
            from_entry: Exploration::default(),
            heads: Vec::new(),
            indices: BTreeMap::new(),
        };
        let position = explorer.entry_position();
        let found = explore(explorer, position, entry)?;
        blocks.admit(explorer, prefix, entry, &found)?;
        blocks.from_entry = found;
        while let Some(index) = blocks.heads.iter().rposition(|head| head.found.is_none()) {
            let head = &mut blocks.heads[index];
            let found = explore(explorer, head.position.clone(), &head.template.state)?;
            head.found = Some(Exploration::default());
            blocks.admit(explorer, prefix, entry, &found)?;
            // Unless the head's own template has just grown.
            if let Some(current) = &mut blocks.heads[index].found {
                *current = found;
            }
        }
        Ok(blocks)
    }

    fn admit(
        &mut self,
        explorer: &Explorer,
        prefix: &str,
        entry: &State,
        found: &Exploration,
    ) -> Result<(), Setback> {
        for Arrival { position, state: arrival, .. } in &found.arrivals {
            let index = *self.indices.entry(position.location()).or_insert(self.heads.len());
            match self.heads.get_mut(index) {
                Some(head) => {
                    let has_grown = head.template.admit(explorer.context, arrival);
                    if has_grown {
                        head.found = None;
                    }
                }
                None if index == MAX_LOCATIONS => return Err(Setback::TooLarge),
                None => {
                    let prefix = format!("{prefix}loop{index}.");
                    let template = Template::new(explorer.context, prefix, entry, arrival);
                    self.heads.push(Head { position: position.clone(), template, found: None });
                }
            }
        }
        Ok(())
    }

    fn add_to(self, draft: &mut Draft, side: usize, wording: &mut Wording) {
        let (words, context) = (draft.words, draft.context(side));
        let width = (FIRST_HEAD + self.heads.len() as u64).ilog2() + 1;
        let location =
            words.variable(format!("{}location", draft.prefix(side)), width, Lifetime::Step);
        let (mut next_location, mut next) = (location.like(STOPPED), BTreeMap::new());
        let mut findings = Findings::default();
        let from_heads =
            (FIRST_HEAD..).zip(self.heads.iter().filter_map(|head| head.found.as_ref()));
        for (source, found) in from_heads.chain([(ENTRY, &self.from_entry)]) {
            let is_here = words.is(location, source);
            findings.extend_if(words, is_here, found.findings.clone());
            draft.stride = draft.stride.max(found.most_steps);
            for Arrival { position, state: arrival, happens } in &found.arrivals {
                let index = self.indices[&position.location()];
                let target = location.like(FIRST_HEAD + index as u64);
                next_location = words.ite(words.and(is_here, *happens), target, next_location);
                // A variable counts only at its own head, so elsewhere it may take any value.
                for (variable, value) in self.heads[index].template.assignments(context, arrival) {
                    next.entry(variable)
                        .and_modify(|other| *other = words.ite(is_here, value, *other))
                        .or_insert(value);
                }
            }
        }
        draft.latches.push(Latch {
            state: location,
            first: Some(location.like(ENTRY)),
            next: next_location,
        });
        draft.latches.extend(next.into_iter().map(|(state, next)| Latch {
            state,
            first: state.is_machine_sized().then(|| state.like(0)),
            next,
        }));
        draft.add_side(findings);
        self.name_locations(draft, side, location, wording);
    }

    fn name_locations(
        &self,
        draft: &mut Draft,
        side: usize,
        location: Word,
        wording: &mut Wording,
    ) {
        let (words, context) = (draft.words, draft.context(side));
        let (has_ended, outcome) = draft.hold_ending();
        wording
            .roles
            .extend(outcome.iter().chain([&draft.call.probe]).map(|&word| (word, Role::Payload)));
        let outcome = outcome.into_iter().map(|state| (state, state)).collect();
        wording.counters.extend([location, has_ended]);
        wording.add(
            Location {
                counter: location,
                value: STOPPED,
                name: "after the end".into(),
                is_final: true,
            },
            outcome,
        );
        for (value, head) in (FIRST_HEAD..).zip(&self.heads) {
            let place = context.side.program.place(head.position.current.pc);
            let name = format!("loop{} at {place}", value - FIRST_HEAD);
            let mut variables = head.template.variables();
            let pointers = head.stepped_pointers(context);
            if !pointers.is_empty() {
                let name = format!("{}loop{}.round", draft.prefix(side), value - FIRST_HEAD);
                let round = words.variable(name, context.setting.xlen, Lifetime::Step);
                let next =
                    words.ite(words.is(location, value), words.offset(round, 1), round.like(0));
                draft.latches.push(Latch { state: round, first: Some(round.like(0)), next });
                draft.ghosts.push(round);
                variables.push((round, round));
                wording.roles.extend(pointers.into_iter().map(|pointer| (pointer, Role::Pointer)));
                wording.roles.insert(round, Role::Count);
            }
            wording.add(Location { counter: location, value, name, is_final: false }, variables);
        }
    }
}

impl Head {
    /// The caller's pointers that each round moves by a constant. Compilers use one in place of
    /// the index of the source, which an invariant then needs back as the number of the round.
    fn stepped_pointers(&self, context: Context) -> Vec<Word> {
        let (words, location) = (context.words, self.position.location());
        let mut arrivals = self.found.iter().flat_map(|found| &found.arrivals);
        let Some(again) = arrivals.find(|arrival| arrival.position.location() == location) else {
            return Vec::new();
        };
        let mut pointers = Vec::new();
        self.template.state.clone().combine(context, &again.state, |_, old, new| {
            let is_stepped = old.word.width() == context.setting.xlen
                && old.is_foreign(words) == Word::TRUE
                && words
                    .subtract(new.word, old.word)
                    .known()
                    .is_some_and(|stride| (1..=MAX_STRIDE).contains(&stride));
            pointers.extend(is_stepped.then_some(old.word));
            old
        });
        pointers
    }
}

fn explore(
    explorer: &mut Explorer,
    position: Position,
    state: &State,
) -> Result<Exploration, Setback> {
    let found = explorer.explore(position, state.clone()).ok_or(Setback::Retry)?;
    if found.is_out_of_work {
        return Err(Setback::TooLarge);
    } else if !found.open_loops.is_subset(&explorer.cuts) {
        explorer.cuts.extend(found.open_loops);
        return Err(Setback::Retry);
    }
    Ok(found)
}
