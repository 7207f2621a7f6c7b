//! Explores from each station until its template holds all that comes to it.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::skip::{Passed, skip};
use super::{Cutting, END, Exit, Kind, Product, Setback, Station};
use crate::layers::Template;
use crate::lessons::Lessons;
use crate::lockstep::callees::Callee;
use crate::machine::{Context, Origin, Value};
use crate::setting::Goal;
use crate::symbolic::{Arrival, Exploration, Explorer, Limits, Position, State};
use crate::words::Word;

/// More stations than this come from a recursion.
const MAX_STATIONS: usize = 200;
/// A few seconds.
const MAX_WORK: usize = 6_000_000;

struct Head {
    kind: Kind,
    position: Position,
    template: Template,
    /// Absent until the runs from the present template have been explored.
    block: Option<Block>,
}

/// The runs from one station.
#[derive(Default)]
struct Block {
    found: Exploration,
    /// For each arrival, the position of its head and what it passes to a call.
    targets: Vec<(usize, Option<Passed>)>,
}

struct Builder<'a> {
    product: &'a Product<'a>,
    side: usize,
    skipped: &'a [&'a Callee],
    explorer: Explorer<'a>,
    entry: State,
    heads: Vec<Head>,
}

/// The stations of one side, and the condition under which a call is assumed.
pub fn graph(
    product: &Product,
    side: usize,
    lessons: &Lessons,
    skipped: &[&Callee],
    Cutting { rounds, sure_rounds_per_round }: Cutting,
) -> Result<(Vec<Station>, Word), Setback> {
    let Product { words, setting, deadline, .. } = *product;
    let limits = Limits { rounds, work: MAX_WORK, deadline, bound: None, has_value_sets: false };
    let context = Context { words, setting, side: &setting.sides[side] };
    let mut explorer = Explorer::new(context, side, lessons, limits);
    explorer.skipped = skipped.iter().map(|callee| callee.entries[side]).collect();
    explorer.sure_rounds_per_round = sure_rounds_per_round;
    let (entry, assumed) = explorer.enter(&product.call, product.memory);
    let mut builder = Builder { product, side, skipped, explorer, entry, heads: Vec::new() };
    loop {
        if let Some(from_entry) = builder.explore_all()? {
            return Ok((builder.stations(from_entry)?, assumed));
        }
    }
}

impl Builder<'_> {
    /// The block of the entry. `None` if there are more cuts or edges, and all has to be redone.
    fn explore_all(&mut self) -> Result<Option<Block>, Setback> {
        self.heads.clear();
        let position = self.explorer.entry_position();
        let Some(from_entry) = self.explore(position, self.entry.clone())? else { return Ok(None) };
        while let Some(index) = self.heads.iter().rposition(|head| head.block.is_none()) {
            let head = &mut self.heads[index];
            head.block = Some(Block::default());
            let (position, state) = (head.position.clone(), head.template.state.clone());
            if self.callee(&position).is_some_and(|callee| callee.never_returns) {
                continue;
            }
            let Some(block) = self.explore(position, state)? else { return Ok(None) };
            // Unless the head's own template has just grown.
            if let Some(current) = &mut self.heads[index].block {
                *current = block;
            }
        }
        Ok(Some(from_entry))
    }

    fn callee(&self, position: &Position) -> Option<&Callee> {
        let is_here = |callee: &&Callee| callee.entries[self.side] == position.current.pc;
        self.skipped.iter().copied().find(is_here).filter(|_| self.explorer.is_skipped(position))
    }

    fn explore(&mut self, position: Position, state: State) -> Result<Option<Block>, Setback> {
        let Some(mut found) = self.explorer.explore(position, state) else { return Ok(None) };
        if found.is_out_of_work {
            return Err(Setback::Refused("the code is too large to follow".into()));
        } else if !found.open_loops.is_subset(&self.explorer.cuts) {
            self.explorer.cuts.extend(found.open_loops);
            return Ok(None);
        }
        let (context, mut targets) = (self.explorer.context, Vec::new());
        for Arrival { position, state: arrival, .. } in &mut found.arrivals {
            let callee = self.callee(position);
            let passed =
                callee.map(|callee| skip(self.product, context, callee, arrival)).transpose()?;
            let kind = callee.map_or(Kind::Loop, |callee| Kind::Call(callee.name.clone()));
            arrival.memory.set_public(context, arrival.memory.public(context));
            targets.push((self.admit(kind, position, arrival)?, passed));
        }
        Ok(Some(Block { found, targets }))
    }

    fn admit(
        &mut self,
        kind: Kind,
        position: &Position,
        arrival: &State,
    ) -> Result<usize, Setback> {
        let (context, location) = (self.explorer.context, position.location());
        if let Some(index) = self.heads.iter().position(|head| head.position.location() == location)
        {
            if self.heads[index].template.admit(context, arrival) {
                self.heads[index].block = None;
            }
            return Ok(index);
        } else if self.heads.len() == MAX_STATIONS {
            return Err(Setback::Refused("there are too many loops and calls".into()));
        }
        let prefix = format!("{}.", ["first", "second"][self.side]);
        let template = Template::new(context, prefix, &self.entry, arrival);
        self.heads.push(Head { kind, position: position.clone(), template, block: None });
        Ok(self.heads.len() - 1)
    }

    fn stations(&self, from_entry: Block) -> Result<Vec<Station>, Setback> {
        let (words, context) = (self.product.words, self.explorer.context);
        let blocks =
            || [&from_entry].into_iter().chain(self.heads.iter().flat_map(|head| &head.block));
        let touches = blocks().flat_map(|block| &block.found.findings.touches);
        let is_premise = matches!(&context.setting.goal, Goal::Difference(it) if it.is_premise);
        if (is_premise || !self.heads.is_empty())
            && touches.filter_map(|it| it.stored).any(|it| is_barred(context, it))
        {
            return Err(Setback::Refused(
                "the address of a local, a static or a constant is stored".into(),
            ));
        }
        let ending = blocks().find_map(|block| block.found.findings.endings.first());
        let hold = |(position, &word): (usize, &Word)| {
            words.state_like(format!("outcome{position}"), word)
        };
        let outcome: Vec<Word> =
            ending.iter().flat_map(|ending| ending.seen.iter().enumerate()).map(hold).collect();
        let station = |kind, name, variables, memory, block| Station {
            kind,
            name,
            variables,
            memory,
            ..self.station(block, &outcome)
        };

        let no_runs = Block::default();
        let mut stations = vec![
            station(Kind::Entry, "the entry".into(), Vec::new(), self.product.memory, &from_entry),
            station(Kind::End, "the end".into(), outcome.clone(), self.product.memory, &no_runs),
        ];
        // A side that has ended waits there for the other.
        stations[END].exits.push(to_end(Word::TRUE, &outcome, outcome.clone()));
        for head in &self.heads {
            let variables =
                head.template.variables().into_iter().map(|(variable, _)| variable).collect();
            let (memory, block) = (
                head.template.state.memory.public(context),
                head.block.as_ref().unwrap_or(&no_runs),
            );
            stations.push(station(head.kind.clone(), head.name(context), variables, memory, block));
        }
        drop_dead_variables(self.product, &mut stations);
        Ok(stations)
    }

    /// The exits, gaps and accesses of a block.
    fn station(&self, Block { found, targets }: &Block, outcome: &[Word]) -> Station {
        let (words, context) = (self.product.words, self.explorer.context);
        let arrivals = found.arrivals.iter().zip(targets).map(|(arrival, (index, passed))| Exit {
            target: END + 1 + index,
            happens: arrival.happens,
            values: self.heads[*index].template.assignments(context, &arrival.state),
            seen: passed.iter().flat_map(|passed| passed.arguments.clone()).collect(),
            passed: passed.as_ref().map(|passed| passed.memory),
        });
        let endings = found
            .findings
            .endings
            .iter()
            .map(|ending| to_end(ending.happens, outcome, ending.seen.clone()));
        let mut gaps = BTreeMap::new();
        for &(gap, happens) in
            found.findings.gaps.iter().filter(|&&(_, happens)| happens != Word::FALSE)
        {
            gaps.entry(gap).and_modify(|all| *all = words.or(*all, happens)).or_insert(happens);
        }
        Station {
            kind: Kind::Loop,
            name: String::new(),
            variables: Vec::new(),
            memory: self.product.memory,
            exits: arrivals.chain(endings).filter(|exit| exit.happens != Word::FALSE).collect(),
            gaps,
            branches: found.branches.clone(),
            touches: found.findings.touches.clone(),
        }
    }
}

impl Head {
    fn name(&self, context: Context) -> String {
        let (program, Position { callers, current }) = (context.side.program, &self.position);
        match (&self.kind, callers.last()) {
            (Kind::Call(name), Some(caller)) => {
                format!("the call of {name} at {}", program.place(caller.pc))
            }
            (Kind::Call(name), None) => format!("the tail call of {name}"),
            _ => format!("the loop at {}", program.place(current.pc)),
        }
    }
}

fn to_end(happens: Word, outcome: &[Word], seen: Vec<Word>) -> Exit {
    let values = outcome.iter().copied().zip(seen.iter().copied()).collect();
    Exit { target: END, happens, values, seen, passed: None }
}

/// Whether a value may be an address that no pointer of the caller's has. Stored, it would become
/// one at the next station, and the runs that use it would be lost.
fn is_barred(Context { words, setting, side }: Context, value: Value) -> bool {
    let may_be = |origin: Origin| origin.is_in(words, value.origin) != Word::FALSE;
    let (first, last) = words.knowledge(value.word).interval.unsigned();
    let is_data = !value
        .word
        .known()
        .is_some_and(|address| setting.sides[0].program.image.code.contains(address));
    let is_off_limits =
        [&setting.barred, &side.unclear].iter().any(|set| !set.touching(first, last).is_empty());
    may_be(Origin::STACK) || may_be(Origin::IMAGE) && is_data && is_off_limits
}

fn drop_dead_variables(product: &Product, stations: &mut [Station]) {
    let mut sources = FxHashMap::<Word, Vec<Word>>::default();
    for &(variable, value) in
        stations.iter().flat_map(|station| &station.exits).flat_map(|exit| &exit.values)
    {
        sources.entry(variable).or_default().push(value);
    }
    let roots: Vec<Word> =
        stations.iter().flat_map(|station| station.demands().chain([station.memory])).collect();
    let live = product
        .words
        .cone_through(&roots, |variable| sources.get(&variable).cloned().unwrap_or_default());
    let live: BTreeSet<Word> = live.into_iter().collect();
    for station in stations {
        station.variables.retain(|variable| live.contains(variable));
        station
            .exits
            .iter_mut()
            .for_each(|exit| exit.values.retain(|(variable, _)| live.contains(variable)));
    }
}
