//! Joins an engine to the race, and to the way back from its form of the model.

use std::sync::Arc;

use btor2::Terms;

use crate::budget::Work;
use crate::cegar::{Level, Scope, cegar};
use crate::circuit::Netlist;
use crate::evidence::Finding;
use crate::judge::{Answer, Judge};
use crate::race::{Context, Entry, Race};
use crate::system::System;
use crate::way_back::WayBack;

/// Enters engines, each with the way from its form of the model back to a verdict.
pub struct Lineup<'a> {
    pub race: &'a Race<Answer>,
    pub judge: Judge,
    /// What the passes have done so far.
    pub way_back: WayBack,
}

impl Lineup<'_> {
    pub fn enter(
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

    pub fn enter_abstracted(&self, entry: Entry, system: &System, scope: Scope, level: Level) {
        self.enter(entry, system, move |system, context| cegar(system, scope, level, context));
    }

    pub fn enter_on_bits(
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

    /// Enters an engine whose trace is only a guess.
    pub fn enter_guessing(
        &self,
        entry: Entry,
        system: &System,
        engine: impl FnOnce(System, &Context) -> Work<Finding> + Send + 'static,
    ) {
        let (judge, way_back, system) = (self.judge.clone(), self.way_back.clone(), system.clone());
        self.race.enter(entry, move |context, _| {
            let guess = engine(system.clone(), context)?;
            let Finding::Trace(trace) = way_back.carry(&system.terms, guess) else {
                return Ok(None);
            };
            Ok(judge.replay(trace, context).ok())
        });
    }

    /// Enters an engine that gives no answer, and only publishes invariants.
    pub fn enter_helper(
        &self,
        entry: Entry,
        netlist: &Arc<Netlist>,
        helper: impl FnOnce(&Netlist, &Context) -> Work<()> + Send + 'static,
    ) {
        let netlist = Arc::clone(netlist);
        self.race.enter(entry, move |context, _| helper(&netlist, context).map(|()| None));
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
