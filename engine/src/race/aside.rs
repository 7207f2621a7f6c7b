//! Lets an engine work on another question than that of its race, on its own time.
//!
//! What the engines of a race tell each other, such as the steps that are cleared, is true of one
//! question only. So the work gets a context of its own, and reports each tick that it spends.
//! It has a thread too, where it can be left behind when its ticks run out.

use std::sync::mpsc;

use super::{Context, spawn};
use crate::Options;
use crate::budget::{Budget, Stop, Work};

enum Note<T> {
    Spent(u64),
    Done(Work<T>),
}

/// Runs `work` to its end, without a bound or a chosen property.
pub fn aside<T: Send + 'static>(
    context: &Context,
    work: impl FnOnce(&Context) -> Work<T> + Send + 'static,
) -> Work<T> {
    aside_within(u64::MAX, context, work)?.ok_or(Stop::Cancelled)
}

/// As [`aside`], but gives up after so many `ticks`.
pub fn aside_within<T: Send + 'static>(
    ticks: u64,
    context: &Context,
    work: impl FnOnce(&Context) -> Work<T> + Send + 'static,
) -> Work<Option<T>> {
    let (notes, inbox) = mpsc::channel();
    let (permits, gate) = mpsc::channel();
    let options = Options { property: None, bound: None, ..context.options().clone() };
    spawn("aside", move || {
        let meter = notes.clone();
        let budget = Budget::new(move |spent| {
            let _ = meter.send(Note::Spent(spent));
            gate.recv().map_err(|_| Stop::Cancelled)
        });
        let own = Context::detached(options, budget);
        let result = work(&own).and_then(|result| own.budget.poll().map(|()| result));
        let _ = notes.send(Note::Done(result));
    })?;

    let allowance = context.budget.allow(ticks);
    while !allowance.is_spent() {
        match inbox.recv().map_err(|_| Stop::Failed("it crashed".into()))? {
            Note::Done(result) => return result.map(Some),
            Note::Spent(spent) => context.budget.spend(spent as usize)?,
        }
        let _ = permits.send(());
    }
    Ok(None)
}
