//! The caller's view of a run while it goes on.
//!
//! The library `rotor` exports it, so all that is not hidden is a stable interface.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use nix::sys::signal::Signal;

use crate::lock;
use crate::profile::engine_of;
use crate::statistics::{Record, Statistics};

/// Watches and cancels a run from another thread. Clones share one state.
#[derive(Clone, Debug)]
pub struct Monitor {
    /// Those of its ancestors, and last its own.
    cancellations: Vec<Arc<AtomicBool>>,
    records: Arc<Mutex<Vec<Arc<Record>>>>,
    /// How many items of a survey are done, and how many are known of.
    items: Arc<Mutex<(usize, usize)>>,
}

impl Default for Monitor {
    fn default() -> Self {
        Self { cancellations: vec![Arc::default()], records: Arc::default(), items: Arc::default() }
    }
}

impl Monitor {
    /// Makes the run answer `unknown` with what it knows so far.
    pub fn cancel(&self) {
        self.cancellations.last().inspect(|own| own.store(true, Ordering::Relaxed));
    }

    /// Has each of these signals cancel it, and no longer end the process.
    #[doc(hidden)]
    pub fn cancel_on(&self, signals: &[Signal]) -> std::io::Result<()> {
        let own = self.cancellations.last().expect("a monitor has a flag of its own");
        let register = |&signal| signal_hook::flag::register(signal as i32, Arc::clone(own));
        signals.iter().map(register).try_for_each(|id| id.map(drop))
    }

    /// Whether it has been cancelled.
    pub fn is_cancelled(&self) -> bool {
        self.cancellations.iter().any(|it| it.load(Ordering::Relaxed))
    }

    /// A monitor for a part of the run, which can be cancelled without the rest.
    #[doc(hidden)]
    pub fn part(&self) -> Self {
        let mut part = self.clone();
        part.cancellations.push(Arc::default());
        part
    }

    /// Each engine that has started, with the depth at which it works.
    pub fn progress(&self) -> Vec<(&'static str, usize)> {
        let mut depths: Vec<(&str, usize)> = Vec::new();
        for record in lock(&self.records).iter() {
            let Some(depth) = record.depths[0].load(Ordering::Relaxed).checked_sub(1) else {
                continue;
            };
            match depths.iter_mut().find(|(engine, _)| *engine == engine_of(record.name)) {
                Some((_, deepest)) => *deepest = (*deepest).max(depth as usize),
                None => depths.push((engine_of(record.name), depth as usize)),
            }
        }
        depths
    }

    /// Hears that more items of a survey are `done`, or are `new`.
    #[doc(hidden)]
    pub fn count_items(&self, done: usize, new: usize) {
        let mut items = lock(&self.items);
        *items = (items.0 + done, items.1 + new);
    }

    /// How many are done, and of how many, if the run is a survey.
    #[doc(hidden)]
    pub fn items(&self) -> Option<(usize, usize)> {
        Some(*lock(&self.items)).filter(|&(_, all)| all > 0)
    }

    /// What the passes and the engines have done so far.
    #[doc(hidden)]
    pub fn statistics(&self) -> Statistics {
        let records = lock(&self.records);
        let passes = records.iter().flat_map(|record| lock(&record.passes).clone()).collect();
        let engines = records.iter().map(|record| record.snapshot());
        Statistics { passes, engines: engines.filter(|it| it.seconds > 0.0).collect() }
    }

    /// The record for one more task of this name.
    pub(crate) fn enrol(&self, name: &'static str) -> Arc<Record> {
        let mut records = lock(&self.records);
        let record = records.iter().find(|it| it.name == name).cloned().unwrap_or_else(|| {
            records.push(Arc::new(Record { name, ..Record::default() }));
            Arc::clone(&records[records.len() - 1])
        });
        record.runs.fetch_add(1, Ordering::Relaxed);
        record
    }
}
