//! Gives each of many properties a verdict of its own.
//!
//! Three procedures take properties off one board. BMC unrolls the model once for all of them. IC3
//! takes those that random runs leave, in turn on one netlist, and tries its lemmas on the rest.
//! The portfolio tries them all at once and one at a time, in slices that grow, so that a hard one
//! holds up no other.

mod board;
mod lemmas;
mod random_runs;
mod refute;
mod slices;

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use board::Board;
use btor2::{Model, Property};

use crate::budget::Work;
use crate::contest::{Contest, Lane};
use crate::{ARRAY_INDICES, Engine, InternalError, Monitor, Options, Outcome, Verdict};

/// How often the caller's monitor is looked at.
const WATCH_INTERVAL: Duration = Duration::from_millis(10);

/// Decides one property: as [`check`](crate::check) or [`check_justice`](crate::check_justice).
pub fn check_one(
    model: &Arc<Model>,
    property: Property,
    options: &Options,
    monitor: &Monitor,
) -> Result<Outcome, InternalError> {
    match property {
        Property::Justice(justice) => crate::check_justice(model, justice, options, monitor),
        Property::Bad(bad) => {
            crate::check(model, &Options { property: Some(bad), ..options.clone() }, monitor)
        }
    }
}

/// Gives `report` one outcome for each of `properties`, as it arrives, until `report` breaks.
pub fn check_each(
    model: &Arc<Model>,
    properties: &[Property],
    options: &Options,
    monitor: &Monitor,
    mut report: impl FnMut(Property, Outcome) -> ControlFlow<()>,
) -> Result<(), InternalError> {
    if let [] | [_] = properties {
        for &only in properties {
            let _ = report(only, check_one(model, only, options, monitor)?);
        }
        return Ok(());
    }
    let (news, inbox) = mpsc::channel();
    let board = Arc::new(Board::new(Arc::clone(model), properties, news));
    let own_monitor = Monitor::default();
    let mut is_wanted = true;
    let ending = std::thread::scope(|scope| {
        let contest = scope.spawn(|| {
            let options = Options { property: None, ..options.clone() };
            let ending = lineup(&board, &options).run(&options, &own_monitor);
            board.close();
            ending
        });
        loop {
            match inbox.recv_timeout(WATCH_INTERVAL) {
                Ok((property, outcome)) => {
                    is_wanted = is_wanted && report(property, outcome).is_continue()
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break contest.join(),
            }
            own_monitor
                .progress()
                .into_iter()
                .for_each(|(name, depth)| monitor.report(name, depth));
            if !is_wanted || monitor.is_cancelled() {
                own_monitor.cancel();
            }
        }
    });
    let ending = ending.map_err(|_| InternalError("the contest crashed".into()))??;

    let mut reason = ending.answer.err().unwrap_or_default();
    if model.terms.has_array_indices() {
        reason = ARRAY_INDICES.into();
    }
    for property in board.open() {
        let cleared = ending.cleared.filter(|_| matches!(property, Property::Bad(_)));
        let verdict = Verdict::Unknown { reason: reason.clone(), cleared };
        let (backend, warnings) = (options.engine.name(), ending.warnings.clone());
        let outcome = Outcome { verdict, backend, warnings };
        is_wanted = is_wanted && report(property, outcome).is_continue();
    }
    Ok(())
}

fn lineup(board: &Arc<Board>, options: &Options) -> Contest<()> {
    let on_board = |procedure: fn(&Board, &Lane) -> Work<()>| {
        let board = Arc::clone(board);
        move |lane: &Lane| procedure(&board, lane).map(|()| board.open().is_empty().then_some(()))
    };
    let mut contest = Contest::default();
    if board.model.terms.has_array_indices() {
        return contest;
    }
    if options.runs(Engine::Bmc) {
        contest.enter_greedy("bmc", 8, on_board(refute::refute));
    }
    // Under a bound, each trace must be the shortest, and those of IC3 are not.
    if options.runs(Engine::Ic3) && options.backend.is_none() && options.bound.is_none() {
        contest.enter("ic3", 32, on_board(lemmas::prove_in_turn));
    }
    contest.enter("portfolio", 4, on_board(slices::in_slices));
    contest
}
