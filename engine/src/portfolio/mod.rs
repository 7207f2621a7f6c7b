//! Decides which engines run on which form of the model.

mod bits;
mod lineup;
mod shares;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use btor2::{Model, Op, Sort};
use lineup::Lineup;
pub use shares::PREPROCESSING;
use shares::*;

use crate::bmc::bmc;
use crate::budget::{Stop, Work};
use crate::cegar::{Level, Scope, is_wide_operator};
use crate::external::external;
use crate::ic3::word_level_ic3;
use crate::judge::{Answer, Judge};
use crate::kind::kind;
use crate::passes::{MAX_ARRAY_GATES, flatten, merge_states, to_netlist};
use crate::race::{Context, Race};
use crate::random_walk::{narrowed_walk, word_walk};
use crate::spacer::spacer;
use crate::symbolic::{has_narrow_inputs, narrow_bmc};
use crate::system::System;
use crate::way_back::WayBack;
use crate::{Engine, Options};

/// An array sort that comes to no more gates than this is not worth abstracting.
const TINY_ARRAY_GATES: u64 = 4_000;
/// A state this wide is taken for data, which word predicates may describe better than bits.
const MIN_DATA_WIDTH: u32 = 16;
/// The traces of diagrams are long, and too costly to refute on more logic than this.
const MAX_DIAGRAM_LOGIC_BITS: u64 = 5_000;
/// The gates for more logic than this take gigabytes.
const HUGE_LOGIC_BITS: u64 = 4_000_000;

/// Preprocesses the model, and enters each engine as soon as its form of the model is there.
pub fn start(model: Arc<Model>, context: &Context, race: &Race<Answer>) -> Work<Option<Answer>> {
    let (options, budget) = (context.options(), &context.budget);
    let runs = |engine| options.runs(engine);
    let has_bit_level = options.backend.is_none();
    let mut system = System::new(&model, options.property);
    let judge = Judge { model, system: Arc::new(system.clone()) };
    let mut lineup = Lineup { race, judge, way_back: WayBack::default() };
    let simulates = options.engine == Engine::Auto && has_bit_level && options.bound.is_none();
    if simulates
        && logic_bits(&system) > HUGE_LOGIC_BITS
        && let Some(trace) = word_walk(&lineup.judge.model, context)?
    {
        let judge = lineup.judge;
        race.enter(SIMULATION, move |context, _| judge.replay(trace, context).map(Some));
        return Ok(None);
    }
    if let Some(command) = options.external.clone() {
        let model = Arc::clone(&lineup.judge.model);
        lineup.enter(EXTERNAL, &system, move |_, context| external(&model, &command, context));
    }
    merge_states(&mut system, options.certificate, &mut lineup.way_back, budget)?;

    let is_kind_on_words = system.has_arrays() || !has_bit_level;
    let has_kind_on_bits = runs(Engine::Kind) && !is_kind_on_words;
    lineup.enter_unrolling(&system, options, runs(Engine::Kind) && is_kind_on_words);
    if !(runs(Engine::Ic3) || runs(Engine::Cegar) || runs(Engine::Bvdd) || has_kind_on_bits) {
        return Ok(None);
    }

    if simulates {
        lineup.enter_guessing(SIMULATION, &system, narrowed_walk);
    }
    flatten(&mut system, TINY_ARRAY_GATES, &mut lineup.way_back, budget)?;
    if runs(Engine::Cegar) {
        lineup.enter_abstracting(&system, options);
    }
    if options.engine == Engine::Cegar {
        return Ok(None);
    }

    if has_bit_level {
        flatten(&mut system, MAX_ARRAY_GATES, &mut lineup.way_back, budget)?;
    }
    if has_bit_level && !system.has_arrays() {
        let (netlist, terms) = to_netlist(system, &mut lineup.way_back, options.seed, budget)?;
        lineup.enter_bit_level(netlist, &terms, options, has_kind_on_bits);
    } else if options.engine == Engine::Bvdd {
        return Err(Stop::Declined("diagrams take no large arrays and no `--solver`".into()));
    } else {
        lineup.enter_abstracted(ARRAY_IC3, &system, Scope::Arrays, Level::Words);
        if has_bit_level {
            lineup.enter_abstracted(ARRAY_IC3, &system, Scope::Arrays, Level::Bits);
        }
    }
    Ok(None)
}

impl Lineup<'_> {
    fn enter_unrolling(&self, system: &System, options: &Options, has_kind: bool) {
        if options.engine == Engine::Spacer {
            self.enter(SPACER, system, spacer);
        }
        if options.runs(Engine::Bmc) {
            if options.diagrams.bmc && options.backend.is_none() && has_narrow_inputs(system) {
                self.enter(NARROW_BMC, system, narrow_bmc);
            }
            self.enter(bmc_on(logic_bits(system)), system, bmc);
        }
        if has_kind {
            let simple_paths = needs_no_invariant(options);
            self.enter(KIND, system, move |system, context| kind(system, simple_paths, context));
        }
    }

    fn enter_abstracting(&self, system: &System, options: &Options) {
        let has_bit_level = options.backend.is_none();
        if options.engine == Engine::Cegar || has_costly_parts(system) {
            self.enter_abstracted(WORD_CEGAR, system, Scope::Everything, Level::Words);
        } else if has_bit_level && has_data(system) {
            self.enter(WORD_IC3, system, word_level_ic3);
        }
        if has_bit_level {
            self.enter_abstracted(CEGAR, system, Scope::Everything, Level::Bits);
        }
        let suits_diagrams =
            options.bound.is_none() && logic_bits(system) <= MAX_DIAGRAM_LOGIC_BITS;
        if has_bit_level && options.diagrams.reach && suits_diagrams {
            self.enter_abstracted(DIAGRAM_CEGAR, system, Scope::Everything, Level::Diagrams);
        }
    }
}

/// Whether k-induction may give a proof without an invariant, since no other engine could give one
/// or none is wanted.
fn needs_no_invariant(options: &Options) -> bool {
    options.engine != Engine::Auto || !(options.certificate || options.invariant)
}

fn has_costly_parts(system: &System) -> bool {
    let terms = &system.terms;
    let is_costly = |term| terms.sort(term).is_array() || is_wide_operator(terms, term);
    system.cone().into_iter().any(is_costly)
}

fn has_data(system: &System) -> bool {
    let is_data = |sort| matches!(sort, Sort::Bits(MIN_DATA_WIDTH..));
    system.states.iter().any(|state| is_data(system.terms.sort(state.var)))
}

/// The bits that operators compute in a step, apart from those that are only wired.
fn logic_bits(system: &System) -> u64 {
    let bits = |node: btor2::Node| match (node.op, node.sort) {
        (Op::Const(_) | Op::Var(_) | Op::Not | Op::Slice { .. } | Op::Concat, _) => 0,
        (_, Sort::Bits(width)) => u64::from(width),
        (_, Sort::Array(_)) => 1,
    };
    system.cone().into_iter().map(|term| bits(system.terms[term])).sum()
}
