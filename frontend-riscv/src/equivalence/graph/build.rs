//! Turns the cut points of one side into exits, as terms over the variables that are live.

use std::collections::{BTreeMap, BTreeSet};

use btor2::word::Word;
use rustc_hash::FxHashMap;

use super::classes::classified;
use super::order::rank_calls;
use super::skip::{Passed, let_arguments_out, passed, skip};
use super::{CutPoint, Cutting, END, Exit, Kind, Product, Setback};

use crate::equivalence::callees::Callee;
use crate::execute::refinement::Refinements;
use crate::execute::symbolic::cut_points::{self, TooLarge};
use crate::execute::symbolic::{Arrival, Explorer, Limits, Merging, Position};
use crate::machine::{Context, Cpu, Leak, Provenance, Value};
use crate::query::Property;
use crate::semantics::BlockFunction;
use binary::cfg::called_from;

/// A few seconds.
const MAX_WORK: usize = 6_000_000;

/// An arrival at a skipped call notes what is passed to it.
type Graph = cut_points::Graph<Option<Passed>>;
type Block = cut_points::Block<Option<Passed>>;

impl From<TooLarge> for Setback {
    fn from(TooLarge(reason): TooLarge) -> Self {
        Self::Refused(reason.into())
    }
}

/// The cut points of one side, the condition under which a call is assumed, and its leaks.
pub fn graph(
    product: &Product,
    side: usize,
    refinements: &Refinements,
    skipped: &[&Callee],
    Cutting { rounds, sure_rounds_per_round }: Cutting,
) -> Result<(Vec<CutPoint>, Word, Vec<Leak>), Setback> {
    let Product { words, query, budget, .. } = *product;
    let limits = Limits {
        rounds,
        work: MAX_WORK,
        bound: None,
        merging: Merging::Always,
        value_set_work: None,
    };
    let context = Context { words, query, side: &query.sides[side] };
    let supplied = block_functions(context);
    let intercept = |cpu: &mut Cpu| {
        let is_done = supplied.get(&cpu.pc).is_some_and(|&it| cpu.move_block(it));
        let callee = skipped.iter().enumerate().find(|(_, it)| it.entries[side] == cpu.pc);
        if let Some((index, callee)) = callee.filter(|_| !is_done) {
            let_arguments_out(cpu, index, callee);
        }
        is_done
    };
    let mut explorer = Explorer::new(context, side, refinements, limits, budget);
    (explorer.intercept, explorer.intercepted) = (&intercept, supplied.keys().copied().collect());
    explorer.skipped =
        skipped.iter().map(|it| (it.entries[side], !it.prototype.never_returns)).collect();
    explorer.sure_rounds_per_round = sure_rounds_per_round;
    let (entry, assumed) = explorer.enter(&product.call, product.memory);

    let callee = |explorer: &Explorer, position: &Position| {
        let is_here = |callee: &&Callee| callee.entries[side] == position.current.pc;
        skipped.iter().copied().find(is_here).filter(|_| explorer.is_skipped(position))
    };
    let arrive = |explorer: &mut Explorer, Arrival { position, state, .. }: &mut Arrival| {
        let memory = state.memory.public(context);
        state.memory.set_public(memory);
        let Some(callee) = callee(explorer, position) else { return Ok(None) };
        let passed = explorer.with_cpu(position, state, |cpu| passed(cpu, callee, memory))?;
        skip(product, side, callee, state);
        Ok::<_, Setback>(Some(passed))
    };
    let prefix = |_| ["first.", "second."][side].into();
    let graph = cut_points::build(&mut explorer, &entry, &prefix, &arrive)?;

    let blocks = || [&graph.from_entry].into_iter().chain(graph.points.iter().map(|it| &it.block));
    let mut stored =
        blocks().flat_map(|block| &block.found.stops.accesses).filter_map(|it| it.stored);
    let is_premise = matches!(&query.property, Property::Difference(it) if it.is_premise);
    if !query.sides[0].is_source
        && (is_premise || !graph.points.is_empty())
        && stored.any(|it| is_barred(context, it))
    {
        let reason = "the address of a static or a constant is stored";
        return Err(Setback::Refused(reason.into()));
    }
    let ending = blocks().find_map(|block| block.found.stops.endings.first());
    let hold =
        |(position, &word): (usize, &Word)| words.state_like(format!("outcome{position}"), word);
    let outcome: Vec<Word> =
        ending.iter().flat_map(|ending| ending.seen.iter().enumerate()).map(hold).collect();

    let point = |kind, name, variables, memory, block: &Block| CutPoint {
        kind,
        name,
        line: None,
        rank: None,
        apart: if context.side.is_source {
            classified(product, &block.found.stops)
        } else {
            Vec::new()
        },
        variables,
        memory,
        exits: exits(context, &graph, block, &outcome),
        incomplete: block.found.stops.incomplete_by_cause(words),
        branches: block.found.branches.clone(),
        accesses: block.found.stops.accesses.clone(),
    };
    let mut points = vec![
        point(Kind::Entry, "the entry".into(), Vec::new(), product.memory, &graph.from_entry),
        point(Kind::End, "the end".into(), outcome.clone(), product.memory, &Block::default()),
    ];
    // A side that has ended waits there for the other.
    points[END].exits.push(to_end(Word::TRUE, &outcome, outcome.clone()));
    for cut_points::CutPoint { position, template, block, .. } in &graph.points {
        let kind = callee(&explorer, position).map_or(Kind::Loop, |it| Kind::Call(it.name.clone()));
        let name = name(context, &kind, position);
        let variables = template.variables().into_iter().map(|(variable, _)| variable).collect();
        let line = position
            .callers
            .last()
            .and_then(|it| context.side.program.debug.lines.at(it.pc))
            .map(|it| it.line);
        points.push(CutPoint {
            line,
            ..point(kind, name, variables, template.state.memory.public(context), block)
        });
    }
    drop_dead_variables(product, &mut points);
    rank_calls(&mut points);
    let results = BTreeSet::from_iter(product.given.variables());
    for exit in points.iter_mut().flat_map(|it| &mut it.exits).filter(|it| it.passed.is_some()) {
        let is_given = |&(_, value): &(Word, Word)| {
            words.variables(&[value]).iter().any(|it| results.contains(it))
        };
        exit.given = exit.values.iter().copied().filter(is_given).collect();
    }
    Ok((points, assumed, blocks().flat_map(|it| it.found.stops.leaks.clone()).collect()))
}

/// Those that rotor has supplied, by their addresses.
fn block_functions(Context { query, side, .. }: Context) -> BTreeMap<u64, BlockFunction> {
    let called = called_from(&side.program.image, side.entry).into_values();
    let supplied = called.filter(|it| {
        query.sides[0].is_source && side.program.debug.function_at(it.address).is_none()
            || side.program.is_supplied(it)
    });
    supplied.filter_map(|it| Some((it.address, it.name.parse().ok()?))).collect()
}

fn exits(context: Context, graph: &Graph, block: &Block, outcome: &[Word]) -> Vec<Exit> {
    let Block { found, targets } = block;
    let arrivals = found.arrivals.iter().zip(targets).map(|(arrival, (index, passed))| Exit {
        target: END + 1 + index,
        happens: arrival.happens,
        values: graph.points[*index].template.assignments(context, &arrival.state),
        given: Vec::new(),
        seen: Vec::new(),
        passed: passed.clone(),
    });
    let endings = found.stops.endings.iter().map(|it| to_end(it.happens, outcome, it.seen.clone()));
    arrivals.chain(endings).filter(|exit| exit.happens != Word::FALSE).collect()
}

fn name(context: Context, kind: &Kind, Position { callers, current }: &Position) -> String {
    let program = &context.side.program;
    match (kind, callers.last()) {
        (Kind::Call(name), Some(caller)) => {
            format!("the call of {name} at {}", program.place(caller.pc))
        }
        (Kind::Call(name), None) => format!("the tail call of {name}"),
        _ => format!("the loop at {}", program.place(current.pc)),
    }
}

/// Whether a value may be an address that no pointer of the caller's has. Stored, it would become
/// one at the next cut point, and the runs that use it would be lost.
fn is_barred(Context { words, query, side }: Context, value: Value) -> bool {
    let may_be = |provenance: Provenance| provenance.is_in(words, value.provenance) != Word::FALSE;
    let (first, last) = words.range(value.word).unsigned();
    let is_data = !value
        .word
        .known()
        .is_some_and(|address| query.sides[0].program.image.code.contains(address));
    let is_off_limits = [&query.barred, &side.unclear].iter().any(|set| set.meets(first, last));
    may_be(Provenance::IMAGE) && is_data && is_off_limits
}

fn drop_dead_variables(product: &Product, points: &mut [CutPoint]) {
    let mut sources = FxHashMap::<Word, Vec<Word>>::default();
    for &(variable, value) in
        points.iter().flat_map(|point| &point.exits).flat_map(|exit| &exit.values)
    {
        sources.entry(variable).or_default().push(value);
    }
    let roots: Vec<Word> =
        points.iter().flat_map(|point| point.demands().chain([point.memory])).collect();
    let live = product
        .words
        .cone_through(&roots, |variable| sources.get(&variable).cloned().unwrap_or_default());
    let live: BTreeSet<Word> = live.into_iter().collect();
    for point in points {
        point.variables.retain(|variable| live.contains(variable));
        point
            .exits
            .iter_mut()
            .for_each(|exit| exit.values.retain(|(variable, _)| live.contains(variable)));
    }
}

fn to_end(happens: Word, outcome: &[Word], seen: Vec<Word>) -> Exit {
    let values = outcome.iter().copied().zip(seen.iter().copied()).collect();
    Exit { target: END, happens, values, given: Vec::new(), seen, passed: None }
}
