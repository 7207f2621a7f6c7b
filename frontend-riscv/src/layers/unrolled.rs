//! Layer 1: every run from start to end as one formula, with no state.

use std::collections::BTreeSet;

use super::{Draft, Obligation};
use crate::interpreter::Witness;
use crate::lessons::{Lessons, Site};
use crate::setting::Setting;
use crate::symbolic::{Explorer, Limits};
use crate::words::{Word, Words};

/// What an unrolling has left out.
#[derive(Default)]
pub struct Unrolling {
    pub open_loops: BTreeSet<Site>,
    /// After how many steps the shortest run was left off, and where.
    pub first_exhausted: Option<(usize, Site)>,
    pub is_out_of_work: bool,
}

pub fn unrolled(setting: &Setting, lessons: &Lessons, limits: Limits) -> (Obligation, Unrolling) {
    unroll(Draft::new(&Words::rewriting(), setting), lessons, limits)
}

/// The model of one call, whose memory must hold the same byte everywhere. It folds to constants.
pub fn pinned(setting: &Setting, witness: &Witness, limits: Limits) -> Obligation {
    let words = Words::rewriting();
    let memory =
        words.filled(setting.xlen, Word::new(8, witness.byte(Word::new(setting.xlen, 0)).into()));
    let draft = Draft { call: witness.call.clone(), memory, ..Draft::new(&words, setting) };
    unroll(draft, &Lessons::default(), Limits { rounds: u64::MAX, work: usize::MAX, ..limits }).0
}

fn unroll(mut draft: Draft, lessons: &Lessons, limits: Limits) -> (Obligation, Unrolling) {
    let (setting, mut unrolling) = (draft.setting, Unrolling::default());
    for side in 0..setting.sides.len() {
        let mut explorer = Explorer::new(draft.context(side), side, lessons, limits);
        let state;
        (state, draft.assumed) = explorer.enter(&draft.call, draft.memory);
        let found = loop {
            let position = explorer.entry_position();
            if let Some(found) = explorer.explore(position, state.clone()) {
                break found;
            }
        };
        let site = |address| Site { side, address };
        let exhausted = found.first_exhausted.map(|(steps, address)| (steps, site(address)));
        unrolling.first_exhausted = unrolling.first_exhausted.into_iter().chain(exhausted).min();
        unrolling.open_loops.extend(found.open_loops.into_iter().map(site));
        unrolling.is_out_of_work |= found.is_out_of_work;
        draft.stride = draft.stride.max(found.most_steps);
        draft.add_side(found.findings);
    }
    draft.compare_sides();
    (draft.finish(), unrolling)
}
