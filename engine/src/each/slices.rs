//! The portfolio on the open properties, in rounds that grow.
//!
//! A round gives the same time to all `bad` lines at once, which one invariant may prove, and to
//! the properties one at a time.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use btor2::Property;

use super::board::Board;
use super::check_one;
use crate::budget::Work;
use crate::contest::Lane;
use crate::{Outcome, Verdict};

/// A shorter attempt would be spent on preprocessing.
const SHORTEST_SLICE: Duration = Duration::from_millis(100);
/// An attempt that runs out is lost, and so is less of the whole where rounds grow fast.
const GROWTH: u32 = 3;

pub fn in_slices(board: &Board, lane: &Lane) -> Work<()> {
    let mut queue: VecDeque<Property> = board.open().into();
    let mut round = SHORTEST_SLICE;
    let mut has_lead = false;
    while !queue.is_empty() {
        let open = board.open().len();
        together(board, round, lane)?;
        queue.retain(|&property| board.is_open(property));
        let slice = match queue.len() {
            0 | 1 => Duration::MAX,
            count => SHORTEST_SLICE.max(round / count as u32),
        };
        let start = Instant::now();
        while start.elapsed() < round
            && let Some(property) = queue.pop_front()
        {
            if board.is_open(property) && !alone(board, property, slice, lane)? {
                queue.push_back(property);
            }
        }
        // The other procedures are far quicker with easy properties, but now those are gone.
        if board.open().len() == open && !std::mem::replace(&mut has_lead, true) {
            lane.context.hurry();
        }
        round = round.saturating_mul(GROWTH);
    }
    Ok(())
}

/// Drops each `bad` line that fails, until the rest are proved or the time is spent.
fn together(board: &Board, time: Duration, lane: &Lane) -> Work<()> {
    let start = Instant::now();
    while let (bads @ [_, _, ..], Some(left)) =
        (&board.open_bads()[..], time.checked_sub(start.elapsed()))
    {
        match lane.attempt(&board.model_of(bads), left)? {
            None | Some(Outcome { verdict: Verdict::Unknown { .. }, .. }) => break,
            Some(Outcome { verdict: Verdict::Reachable { trace, .. }, backend, .. }) => {
                board.refute(bads.to_vec(), &trace, 0, backend)?
            }
            Some(safe) => board.settle_all(bads, &safe),
        }
    }
    Ok(())
}

/// Whether `property` has had its last attempt.
fn alone(board: &Board, property: Property, slice: Duration, lane: &Lane) -> Work<bool> {
    let outcome =
        lane.within(slice, |options, monitor| check_one(&board.model, property, options, monitor))?;
    Ok(outcome.map(|outcome| board.settle(property, outcome)).is_some())
}
