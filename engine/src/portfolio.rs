//! Decides which engines run on which form of the model, and with what share of the time.

use std::sync::Arc;

use btor2::{Model, Terms};

use crate::Engine;
use crate::bmc::bmc;
use crate::budget::{Stop, Work};
use crate::evidence::{Finding, WayBack};
use crate::external::external;
use crate::ic3::bit_level_ic3;
use crate::kind::kind;
use crate::passes::{flatten, merge_states, to_netlist};
use crate::race::{Context, Entry, Race};
use crate::spacer::spacer;
use crate::system::System;
use crate::verdict::{Answer, Judge};

/// An array sort is flattened if its operations come to at most this many gates.
const MAX_ARRAY_GATES: u64 = 2_000_000;

pub const PREPROCESSING: Entry = Entry { name: "preprocessing", share: 8, is_greedy: false };
const IC3: Entry = Entry { name: "ic3", share: 8, is_greedy: false };
const SPACER: Entry = Entry { name: "spacer", share: 4, is_greedy: false };
const EXTERNAL: Entry = Entry { name: "external", share: 8, is_greedy: false };
const BMC: Entry = Entry { name: "bmc", share: 4, is_greedy: true };
const KIND: Entry = Entry { name: "kind", share: 4, is_greedy: true };

/// The way from a form of the model back to a verdict.
#[derive(Clone)]
struct Route {
    judge: Judge,
    way_back: Arc<WayBack>,
    /// The arena in which the way back was noted.
    terms: Arc<Terms>,
}

/// Preprocesses the model, and enters each engine as soon as its form of the model is there.
pub fn start(model: Arc<Model>, context: &Context, race: &Race<Answer>) -> Work<Option<Answer>> {
    let (options, budget) = (context.options(), &context.budget);
    let mut system = System::new(&model, options.property);
    let judge = Judge { model, system: Arc::new(system.clone()) };
    let mut way_back = WayBack::default();
    merge_states(&mut system, &mut way_back, budget)?;
    let route = |way_back: &WayBack, terms: &Terms| Route {
        judge: judge.clone(),
        way_back: Arc::new(way_back.clone()),
        terms: Arc::new(terms.clone()),
    };
    let runs = |engine| options.engine == engine || options.engine == Engine::Auto;
    let simple_paths =
        options.engine == Engine::Kind || !options.certificate && crate::knob(17) == 0;

    let word_level = (system.clone(), route(&way_back, &system.terms));
    if let Some(command) = options.external.clone() {
        let model = Arc::clone(&judge.model);
        let route = route(&WayBack::default(), &model.terms);
        route.enter(race, EXTERNAL, move |context| external(&model, &command, context));
    }
    if options.engine == Engine::Spacer {
        let (system, route) = word_level;
        route.enter(race, SPACER, move |context| spacer(system, context));
        return Ok(None);
    }
    let lazy = crate::knob(16);
    if runs(Engine::Bmc) && lazy & 1 == 0 {
        let (system, route) = word_level.clone();
        route.enter(race, BMC, move |context| bmc(system, context));
    }
    if runs(Engine::Kind) && lazy & 2 != 0 {
        let (system, route) = word_level.clone();
        route.enter(race, KIND, move |context| kind(system, simple_paths, context));
    }
    if options.engine == Engine::Bmc && lazy & 1 == 0
        || options.engine == Engine::Kind && lazy & 2 != 0
    {
        return Ok(None);
    }

    flatten(&mut system, MAX_ARRAY_GATES, &mut way_back, budget)?;
    if system.has_arrays() {
        if !runs(Engine::Kind) {
            return Err(Stop::Failed("IC3 does not handle arrays this large".into()));
        }
        let (system, route) = word_level;
        route.enter(race, KIND, move |context| kind(system, simple_paths, context));
        return Ok(None);
    }

    let (netlist, terms) = to_netlist(system, &mut way_back, options.seed, budget)?;
    let (netlist, route) = (Arc::new(netlist), route(&way_back, &terms));
    if runs(Engine::Ic3) {
        let (netlist, terms) = (Arc::clone(&netlist), terms.clone());
        route.enter(race, IC3, move |context| bit_level_ic3(&netlist, terms, context));
    }
    if runs(Engine::Bmc) && lazy & 1 != 0 {
        let (netlist, terms) = (Arc::clone(&netlist), terms.clone());
        route.enter(race, BMC, move |context| bmc(netlist.to_system(terms), context));
    }
    if runs(Engine::Kind) && lazy & 2 == 0 {
        route.enter(race, KIND, move |context| {
            kind(netlist.to_system(terms), simple_paths, context)
        });
    }
    Ok(None)
}

impl Route {
    fn enter(
        &self,
        race: &Race<Answer>,
        entry: Entry,
        engine: impl FnOnce(&Context) -> Work<Finding> + Send + 'static,
    ) {
        let Self { judge, way_back, terms } = self.clone();
        race.enter(entry, move |context, _| {
            let finding = way_back.carry(&terms, engine(context)?);
            judge.judge(finding, context).map(Some)
        });
    }
}
