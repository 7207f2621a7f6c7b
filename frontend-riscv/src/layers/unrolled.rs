//! Layer 1: every run from start to end as one formula, with no state.

use std::collections::BTreeSet;

use btor2::BitVec;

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

/// The model of one call, which reaches the goal at `step`. The interpreter has folded it to a
/// constant, as it runs the same steps on numbers.
pub fn pinned(setting: &Setting, witness: &Witness, step: usize) -> Obligation {
    let (words, array) = (Words::default(), witness.memory.array());
    let word = |bits: &BitVec| Word::new(bits.width(), bits.to_u64().unwrap_or(0));
    let filled = words.filled(setting.xlen, word(array.default.bits()));
    let cells = array.cells.iter();
    let memory =
        cells.fold(filled, |others, (at, byte)| words.write(others, word(at), word(byte.bits())));
    let call = witness.call.clone();
    Draft { call, memory, goal: Word::TRUE, stride: step + 1, ..Draft::new(&words, setting) }
        .finish()
}

pub fn unrolled(setting: &Setting, lessons: &Lessons, limits: Limits) -> (Obligation, Unrolling) {
    let words = Words::rewriting();
    let (mut draft, mut unrolling) = (Draft::new(&words, setting), Unrolling::default());
    for side in 0..setting.sides.len() {
        let mut explorer = Explorer::new(draft.context(side), side, lessons, limits);
        let state;
        (state, draft.assumed) = explorer.enter(&draft.call, draft.memory);
        let mut found = explorer.explore_from_entry(&state);
        let site = |address| Site { side, address };
        let exhausted = found.first_exhausted.map(|(steps, address)| (steps, site(address)));
        unrolling.first_exhausted = unrolling.first_exhausted.into_iter().chain(exhausted).min();
        unrolling.open_loops.extend(found.open_loops.into_iter().map(site));
        unrolling.is_out_of_work |= found.is_out_of_work;
        draft.stride = draft.stride.max(found.most_steps);
        // What a target does counts for nothing where its source has undefined behaviour.
        if let ([(source_ends, _)], true) = (&draft.endings[..], setting.sides[0].is_source) {
            let counts = words.any(draft.gaps.iter().map(|&(_, gap)| gap).chain([*source_ends]));
            found.findings.gaps.iter_mut().for_each(|(_, gap)| *gap = words.and(counts, *gap));
        }
        draft.add_side(found.findings);
    }
    draft.compare_sides();
    (draft.finish(), unrolling)
}
