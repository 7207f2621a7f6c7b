//! Decides which engines run on which form of the model, and with what share of the time.

use std::sync::Arc;

use btor2::{Model, Sort, Terms};

use crate::Engine;
use crate::bmc::bmc;
use crate::budget::{Stop, Work};
use crate::cegar::{Level, Scope, cegar, is_wide_operator};
use crate::circuit::Netlist;
use crate::evidence::{Finding, WayBack};
use crate::external::external;
use crate::ic3::{bit_level_ic3, word_level_ic3};
use crate::kind::kind;
use crate::passes::{MAX_ARRAY_GATES, flatten, merge_states, to_netlist};
use crate::race::{Context, Entry, Race};
use crate::spacer::spacer;
use crate::symbolic::{Direction, reachability};
use crate::system::System;
use crate::verdict::{Answer, Judge};

/// An array sort that comes to no more gates than this is not worth abstracting.
const TINY_ARRAY_GATES: u64 = 4_000;
/// A state this wide is taken for data, which word predicates may describe better than bits.
const MIN_DATA_WIDTH: u32 = 16;
/// Diagrams seldom hold the states of more latches than this.
const MAX_DIAGRAM_LATCHES: usize = 400;
/// The edges of diagrams, of 64 bytes each: when they were asked for, and beside other engines.
const FULL_ROOM: usize = 16_000_000;
const TRIAL_ROOM: usize = 1_000_000;

pub const PREPROCESSING: Entry = Entry { name: "preprocessing", share: 8, is_greedy: false };
const IC3: Entry = Entry { name: "ic3", share: 8, is_greedy: false };
const WORD_IC3: Entry = Entry { share: 1, ..IC3 };
const CEGAR: Entry = Entry { name: "cegar", share: 2, is_greedy: false };
const WORD_CEGAR: Entry = Entry { share: 1, ..CEGAR };
const BVDD: Entry = Entry { name: "bvdd", share: 1, is_greedy: true };
const SPACER: Entry = Entry { name: "spacer", share: 4, is_greedy: false };
const EXTERNAL: Entry = Entry { name: "external", share: 8, is_greedy: false };
const BMC: Entry = Entry { name: "bmc", share: 4, is_greedy: true };
const KIND: Entry = Entry { name: "kind", share: 4, is_greedy: true };

/// Preprocesses the model, and enters each engine as soon as its form of the model is there.
pub fn start(model: Arc<Model>, context: &Context, race: &Race<Answer>) -> Work<Option<Answer>> {
    let (options, budget) = (context.options(), &context.budget);
    let mut system = System::new(&model, options.property);
    let judge = Judge { model, system: Arc::new(system.clone()) };
    let mut lineup = Lineup { race, judge, way_back: WayBack::default() };
    if let Some(command) = options.external.clone() {
        let model = Arc::clone(&lineup.judge.model);
        lineup.enter(EXTERNAL, &system, move |_, context| external(&model, &command, context));
    }
    merge_states(&mut system, options.certificate, &mut lineup.way_back, budget)?;

    let is_auto = options.engine == Engine::Auto;
    let runs = |engine| is_auto || options.engine == engine;
    let simple_paths = !is_auto || !(options.certificate || options.invariant);
    let kind = move |system, context: &_| kind(system, simple_paths, context);
    let has_arrays = system.has_arrays();
    let is_kind_on_words = has_arrays || options.backend.is_some();
    if options.engine == Engine::Spacer {
        lineup.enter(SPACER, &system, spacer);
    }
    if runs(Engine::Bmc) {
        lineup.enter(BMC, &system, bmc);
    }
    if runs(Engine::Kind) && is_kind_on_words {
        lineup.enter(KIND, &system, kind);
    }
    let runs_kind_on_bits = runs(Engine::Kind) && !is_kind_on_words;
    if !(runs(Engine::Ic3) || runs(Engine::Cegar) || runs(Engine::Bvdd) || runs_kind_on_bits) {
        return Ok(None);
    }

    flatten(&mut system, TINY_ARRAY_GATES, &mut lineup.way_back, budget)?;
    let has_bit_level = options.backend.is_none();
    if options.engine == Engine::Cegar || is_auto && suits_cegar(&system) {
        lineup.enter_abstracted(WORD_CEGAR, &system, Scope::Everything, Level::Words);
        if has_bit_level {
            lineup.enter_abstracted(CEGAR, &system, Scope::Everything, Level::Bits);
        }
    } else if is_auto && has_bit_level && has_data(&system) {
        lineup.enter(WORD_IC3, &system, word_level_ic3);
    }
    if options.engine == Engine::Cegar {
        return Ok(None);
    }

    if has_bit_level {
        flatten(&mut system, MAX_ARRAY_GATES, &mut lineup.way_back, budget)?;
    }
    if !has_bit_level || system.has_arrays() {
        if options.engine == Engine::Bvdd {
            return Err(Stop::Declined("diagrams take no large arrays and no `--solver`".into()));
        }
        lineup.enter_abstracted(
            Entry { share: IC3.share / 2, ..WORD_IC3 },
            &system,
            Scope::Arrays,
            Level::Words,
        );
        if has_bit_level {
            lineup.enter_abstracted(
                Entry { share: IC3.share / 2, ..IC3 },
                &system,
                Scope::Arrays,
                Level::Bits,
            );
        }
        return Ok(None);
    }
    let (netlist, terms) = to_netlist(system, &mut lineup.way_back, options.seed, budget)?;
    if runs_kind_on_bits {
        lineup.enter(KIND, &netlist.to_system(terms.clone()), kind);
    }
    let netlist = Arc::new(netlist);
    if runs(Engine::Ic3) {
        lineup.enter_on_bits(IC3, &netlist, &terms, bit_level_ic3);
    }
    let searches: &[_] = match options.engine {
        Engine::Bvdd => &[(Direction::Forward, FULL_ROOM), (Direction::Backward, FULL_ROOM)],
        Engine::Auto if options.diagrams.reach && netlist.latches.len() <= MAX_DIAGRAM_LATCHES => {
            &[(Direction::Forward, TRIAL_ROOM)]
        }
        _ => &[],
    };
    for &(direction, room) in searches {
        lineup.enter_on_bits(BVDD, &netlist, &terms, move |netlist, terms, context| {
            reachability(netlist, terms, direction, room, context)
        });
    }
    Ok(None)
}

fn suits_cegar(system: &System) -> bool {
    let terms = &system.terms;
    let is_costly = |term| terms.sort(term).is_array() || is_wide_operator(terms, term);
    system.cone().into_iter().any(is_costly)
}

fn has_data(system: &System) -> bool {
    let is_data = |sort| matches!(sort, Sort::Bits(MIN_DATA_WIDTH..));
    system.states.iter().any(|state| is_data(system.terms.sort(state.var)))
}

/// Enters engines, each with the way from its form of the model back to a verdict.
struct Lineup<'a> {
    race: &'a Race<Answer>,
    judge: Judge,
    /// What the passes have done so far.
    way_back: WayBack,
}

impl Lineup<'_> {
    fn enter(
        &self,
        entry: Entry,
        system: &System,
        engine: impl FnOnce(System, &Context) -> Work<Finding> + Send + 'static,
    ) {
        let System { terms, states, constraints, bad } = system.clone();
        self.enter_with(entry, terms, move |terms, context| {
            engine(System { terms, states, constraints, bad }, context)
        });
    }

    fn enter_abstracted(&self, entry: Entry, system: &System, scope: Scope, level: Level) {
        self.enter(entry, system, move |system, context| cegar(system, scope, level, context));
    }

    fn enter_on_bits(
        &self,
        entry: Entry,
        netlist: &Arc<Netlist>,
        terms: &Terms,
        engine: impl FnOnce(&Netlist, Terms, &Context) -> Work<Finding> + Send + 'static,
    ) {
        let netlist = Arc::clone(netlist);
        self.enter_with(entry, terms.clone(), move |terms, context| {
            engine(&netlist, terms, context)
        });
    }

    /// `terms` is the arena in which the way back was noted.
    fn enter_with(
        &self,
        entry: Entry,
        terms: Terms,
        engine: impl FnOnce(Terms, &Context) -> Work<Finding> + Send + 'static,
    ) {
        let (judge, way_back) = (self.judge.clone(), self.way_back.clone());
        self.race.enter(entry, move |context, _| {
            let finding = way_back.carry(&terms, engine(terms.clone(), context)?);
            judge.judge(finding, context).map(Some)
        });
    }
}
