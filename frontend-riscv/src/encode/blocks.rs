//! Layer 2, the large-block encoding: a step runs from one cut point to the next, with calls inlined
//! and only live state. IC3 then needs a frame for each round of a loop, not for each instruction.
//!
//! Two sides take their steps together.

use std::collections::{BTreeMap, BTreeSet};

use btor2::word::{Lifetime, Word, Words};
use engine::Work;
use engine::invariants::{Role, WordSystem, infer};

use super::{Latch, ModelBuilder, Obligation};
use crate::execute::refinement::{Incompleteness, Refinements, Site};
use crate::execute::symbolic::cut_points::{self, CutPoint, Graph, TooLarge};
use crate::execute::symbolic::{Explorer, Limits, Stops};
use crate::invariants::{Location, Locations};
use crate::machine::{Context, Unmodelled};
use crate::query::Query;

/// A longer step is not taken for that of a pointer through an array.
const MAX_STRIDE: u64 = 4096;

/// The values of a side's location. The loop heads follow them.
const ENTRY: u64 = 0;
const STOPPED: u64 = 1;
const FIRST_HEAD: u64 = 2;

/// A model of blocks, strengthened by an invariant.
pub struct Blocks {
    pub obligation: Obligation,
    /// One line for each cut point.
    pub invariant: Vec<String>,
    /// Whether the invariant rules out both properties by itself.
    pub is_inductive: bool,
}

/// The model, cut at `open_loops` and at any other loop that turns out not to unroll.
/// `None` if there are too many cut points.
pub fn blocks(
    query: &Query,
    refinements: &Refinements,
    limits: Limits,
    open_loops: &BTreeSet<Site>,
    task: &engine::Context,
) -> Work<Option<Blocks>> {
    let words = Words::rewriting();
    let (mut builder, mut locations) = (ModelBuilder::new(&words, query), Locations::default());
    for side in 0..query.sides.len() {
        let mut explorer = Explorer::new(
            builder.context(side),
            side,
            refinements,
            Limits { bound: None, ..limits },
            &task.budget,
        );
        explorer.cuts =
            open_loops.iter().filter(|site| site.side == side).map(|site| site.address).collect();
        let state;
        (state, builder.assumed) = explorer.enter(&builder.call, builder.memory);
        let prefix = |index| format!("{}loop{index}.", builder.prefix(side));
        let graph =
            cut_points::build::<(), TooLarge>(&mut explorer, &state, &prefix, &|_, _| Ok(()));
        let Ok(graph) = graph else { return Ok(None) };
        builder.add_graph(&graph, side, &mut locations);
    }
    builder.compare_sides();
    builder.strengthen(locations, task).map(Some)
}

impl ModelBuilder<'_> {
    /// Finishes the model with the invariant that the engine infers.
    fn strengthen(mut self, mut locations: Locations, task: &engine::Context) -> Work<Blocks> {
        let (words, cone) = (self.words, self.cone());
        locations.collect(words, &cone);
        let live = BTreeSet::from_iter(cone);
        let is_live = |latch: &Latch| live.contains(&latch.state);
        let system = WordSystem {
            words,
            latches: self.latches.iter().copied().filter(is_live).collect(),
            counters: locations.counters.clone(),
            assumed: self.assumed,
            bad: words.any(self.incomplete.iter().map(|&(_, happens)| happens).chain([self.goal])),
        };
        let (mut invariant, is_inductive) = infer(&system, &|at| locations.templates(at), task)?;
        self.goal = invariant.simplify(words, self.goal);
        self.incomplete.iter_mut().for_each(|(_, it)| *it = invariant.simplify(words, *it));
        (self.invariant, self.invariant_breaks) = (invariant.holds, invariant.breaks);
        Ok(Blocks { obligation: self.finish(), invariant: invariant.text, is_inductive })
    }
}

impl ModelBuilder<'_> {
    fn add_graph(&mut self, graph: &Graph<()>, side: usize, locations: &mut Locations) {
        let (words, context) = (self.words, self.context(side));
        let width = (FIRST_HEAD + graph.points.len() as u64).ilog2() + 1;
        let location =
            words.variable(format!("{}location", self.prefix(side)), width, Lifetime::Step);
        let (mut next_location, mut next) = (location.like(STOPPED), BTreeMap::new());
        let mut stops = Stops::default();
        let from_heads = (FIRST_HEAD..).zip(graph.points.iter().map(|point| &point.block));
        for (source, cut_points::Block { found, targets }) in
            from_heads.chain([(ENTRY, &graph.from_entry)])
        {
            let is_here = words.is(location, source);
            stops.extend_if(words, is_here, found.stops.clone());
            self.stride = self.stride.max(found.most_steps);
            for (arrival, &(index, ())) in found.arrivals.iter().zip(targets) {
                let target = location.like(FIRST_HEAD + index as u64);
                next_location =
                    words.ite(words.and(is_here, arrival.happens), target, next_location);
                // A variable counts only at its own head, so elsewhere it may take any value.
                let assignments = graph.points[index].template.assignments(context, &arrival.state);
                if source == FIRST_HEAD + index as u64
                    && self.query.process().is_some_and(|it| !it.runtime.is_firmware)
                {
                    let site = Site { side, address: arrival.position.current.pc };
                    let spins = words.all([is_here, arrival.happens, spins(words, &assignments)]);
                    stops.incomplete.push((Incompleteness::Doubt(site, Unmodelled::Spin), spins));
                }
                for (variable, value) in assignments {
                    next.entry(variable)
                        .and_modify(|other| *other = words.ite(is_here, value, *other))
                        .or_insert(value);
                }
            }
        }
        self.latches.push(Latch {
            state: location,
            init: Some(location.like(ENTRY)),
            next: next_location,
        });
        self.latches.extend(next.into_iter().map(|(state, next)| Latch {
            state,
            init: state.is_machine_sized().then(|| state.like(0)),
            next,
        }));
        self.add_side(stops);
        self.name_locations(graph, side, location, locations);
    }

    fn name_locations(
        &mut self,
        graph: &Graph<()>,
        side: usize,
        location: Word,
        locations: &mut Locations,
    ) {
        let (words, context) = (self.words, self.context(side));
        let (has_ended, outcome) = self.hold_ending();
        locations
            .roles
            .extend(outcome.iter().chain([&self.call.probe]).map(|&word| (word, Role::Payload)));
        let outcome = outcome.into_iter().map(|state| (state, state)).collect();
        locations.counters.extend([location, has_ended]);
        locations.add(
            Location {
                counter: location,
                value: STOPPED,
                name: "after the end".into(),
                is_final: true,
            },
            outcome,
        );
        for (value, head) in (FIRST_HEAD..).zip(&graph.points) {
            let place = context.side.program.place(head.position.current.pc);
            let name = format!("loop{} at {place}", value - FIRST_HEAD);
            let mut variables = head.template.variables();
            let pointers = stepped_pointers(head, context);
            if !pointers.is_empty() {
                let name = format!("{}loop{}.round", self.prefix(side), value - FIRST_HEAD);
                let round = words.variable(name, context.query.xlen, Lifetime::Step);
                let next =
                    words.ite(words.is(location, value), words.offset(round, 1), round.like(0));
                self.latches.push(Latch { state: round, init: Some(round.like(0)), next });
                self.ghosts.push(round);
                variables.push((round, round));
                locations
                    .roles
                    .extend(pointers.into_iter().map(|pointer| (pointer, Role::Pointer)));
                locations.roles.insert(round, Role::Count);
            }
            locations.add(Location { counter: location, value, name, is_final: false }, variables);
        }
    }
}

/// Whether a round leaves the state as it was, so that the run does nothing else for ever. That is
/// asked only of a loop whose second round is sure to repeat the first.
fn spins(words: &Words, assignments: &[(Word, Word)]) -> Word {
    let (changed, values): (Vec<_>, Vec<_>) =
        assignments.iter().filter(|it| it.0 != it.1).copied().unzip();
    let makes_progress = changed.iter().any(|variable| !variable.is_machine_sized())
        || words.variables(&values).iter().any(|variable| changed.contains(variable));
    match makes_progress {
        true => Word::FALSE,
        false => words.all(changed.into_iter().zip(values).map(|(old, new)| words.equal(old, new))),
    }
}

/// The caller's pointers that each round moves by a constant. Compilers use one in place of
/// the index of the source, which an invariant then needs back as the number of the round.
fn stepped_pointers(head: &CutPoint<()>, context: Context) -> Vec<Word> {
    let (words, location) = (context.words, head.position.location());
    let mut arrivals = head.block.found.arrivals.iter();
    let Some(again) = arrivals.find(|arrival| arrival.position.location() == location) else {
        return Vec::new();
    };
    let mut pointers = Vec::new();
    head.template.state.clone().combine(context, &again.state, |_, old, new| {
        let is_stepped = old.word.width() == context.query.xlen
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
