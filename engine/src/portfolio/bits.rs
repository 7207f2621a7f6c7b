//! The engines that run on gates.

use std::sync::Arc;

use btor2::Terms;

use super::lineup::Lineup;
use super::needs_no_invariant;
use super::shares::*;
use crate::circuit::Netlist;
use crate::ic3::{Style, styled_ic3};
use crate::kind::bit_level_kind;
use crate::race::Entry;
use crate::random_walk::{implications, random_walk};
use crate::symbolic::{Direction, cluster_invariants, reachability};
use crate::{Engine, Options};

/// Diagrams seldom hold the states of more latches than this.
const MAX_DIAGRAM_LATCHES: usize = 400;
/// The edges of diagrams, of 64 bytes each: when they were asked for, and beside other engines.
const FULL_ROOM: usize = 16_000_000;
const TRIAL_ROOM: usize = 1_000_000;
/// Beyond this many gates, each further run of IC3 costs much memory and seldom wins.
const MAX_GATES_FOR_VARIETY: usize = 100_000;
/// The cores that the other engines keep busy. Each one more gets an IC3 of another style.
const BUSY_CORES: usize = 6;
const MAX_SPARE_RUNS: usize = 10;

impl Lineup<'_> {
    pub fn enter_bit_level(
        &self,
        netlist: Netlist,
        terms: &Terms,
        options: &Options,
        has_kind: bool,
    ) {
        let netlist = &Arc::new(netlist);
        let is_small = netlist.circuit.size() <= MAX_GATES_FOR_VARIETY;
        let has_ic3 = options.runs(Engine::Ic3);
        if has_kind {
            let simple_paths = needs_no_invariant(options);
            self.enter_on_bits(KIND, netlist, terms, move |netlist, terms, context| {
                bit_level_kind(netlist, terms, simple_paths, context)
            });
        }
        let runs_of_ic3 = styles(options).take(if is_small { usize::MAX } else { 1 });
        for (entry, style) in runs_of_ic3.filter(|_| has_ic3) {
            // Each frame has its own copy of the clauses.
            let entry = if is_small { entry } else { entry.hungry() };
            self.enter_on_bits(entry, netlist, terms, move |netlist, terms, context| {
                styled_ic3(netlist, terms, style, context)
            });
        }
        if options.engine == Engine::Auto && options.bound.is_none() {
            self.enter_on_bits(SIMULATION, netlist, terms, |netlist, _, context| {
                random_walk(netlist, context)
            });
        }
        if (has_ic3 || has_kind) && is_small && options.bound.is_none() {
            self.enter_helper(IMPLICATIONS, netlist, implications);
            if options.diagrams.invariants {
                self.enter_helper(CLUSTERS, netlist, cluster_invariants);
            }
        }
        let searches: &[_] = match options.engine {
            Engine::Bvdd => &[(Direction::Forward, FULL_ROOM), (Direction::Backward, FULL_ROOM)],
            Engine::Auto
                if options.diagrams.reach && netlist.latches.len() <= MAX_DIAGRAM_LATCHES =>
            {
                &[(Direction::Forward, TRIAL_ROOM)]
            }
            _ => &[],
        };
        for &(direction, room) in searches {
            self.enter_on_bits(BVDD, netlist, terms, move |netlist, terms, context| {
                reachability(netlist, terms, direction, room, context)
            });
        }
    }
}

/// The time that IC3 needs varies wildly with its style, so two short runs beat one long one.
fn styles(options: &Options) -> impl Iterator<Item = (Entry, Style)> {
    let sharing = Style { shares_lemmas: true, ..Style::default() };
    let second = Style { looks_ahead: true, value_sets: options.diagrams.frames, ..sharing };
    let spare = move |run: usize| Style {
        internal_signals: run.is_multiple_of(2),
        looks_ahead: run % 4 < 2,
        value_sets: second.value_sets && run.is_multiple_of(3),
        seed: 1 + run as u64,
        ..sharing
    };
    let spare_runs = options.jobs.saturating_sub(BUSY_CORES).min(MAX_SPARE_RUNS);
    let spares = (0..spare_runs).map(move |run| (SPARE_IC3, spare(run)));
    [(IC3, Style::default()), (SECOND_IC3, second)].into_iter().chain(spares)
}
