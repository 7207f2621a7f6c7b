//! Where a run's time went.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use serde::Serialize;

use crate::lock;

/// What the tasks and the passes of a run have done, in the order in which they began.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Statistics {
    /// The passes.
    pub passes: Vec<PassStatistics>,
    /// The engines, and other tasks.
    pub engines: Vec<TaskStatistics>,
}

/// The sums over all tasks of one name.
#[derive(Clone, Debug, Serialize)]
pub struct TaskStatistics {
    /// The name of its configuration.
    pub name: &'static str,
    /// How many tasks had that name.
    pub runs: u64,
    /// The time for which it had a core, or a program worked for it.
    pub seconds: f64,
    /// An estimate: the pages that its thread was the first to touch. It is 0 but on Linux.
    pub memory_bytes: u64,
    /// Its calls of a SAT or an SMT solver.
    pub queries: u64,
    /// The lemmas that it has learnt.
    pub lemmas: u64,
    /// The deepest step, frame or ring that it has worked on.
    pub depth: Option<u64>,
}

/// The sums over all runs of one pass by the tasks of one name.
#[derive(Clone, Debug, Default, Serialize)]
pub struct PassStatistics {
    /// The name of the pass.
    pub name: &'static str,
    /// The name of the task.
    pub engine: &'static str,
    /// How many runs have ended.
    pub runs: u64,
    /// Their time.
    pub seconds: f64,
    /// What they were given.
    pub before: Size,
    /// What they made of it.
    pub after: Size,
}

/// The size of a transition system.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Size {
    /// Its states, or its latches.
    pub states: usize,
    /// Its terms, or its gates.
    pub nodes: usize,
}

/// What an algorithm counts by itself.
#[derive(Clone, Copy)]
pub enum Counter {
    /// Calls of a SAT or an SMT solver.
    Queries,
    /// Lemmas learnt.
    Lemmas,
}

/// The figures that the tasks of one name add to while they run.
#[derive(Debug, Default)]
pub struct Record {
    pub name: &'static str,
    pub runs: AtomicU64,
    pub nanoseconds: AtomicU64,
    pub bytes: AtomicU64,
    pub counters: [AtomicU64; 2],
    /// One more than the latest depth, and than the greatest. They are 0 until one is reported.
    pub depths: [AtomicU64; 2],
    pub passes: Mutex<Vec<PassStatistics>>,
}

impl Record {
    pub fn add_pass(&self, name: &'static str, time: Duration, sizes: [Size; 2]) {
        let mut passes = lock(&self.passes);
        let position = passes.iter().position(|pass| pass.name == name).unwrap_or_else(|| {
            passes.push(PassStatistics { name, engine: self.name, ..PassStatistics::default() });
            passes.len() - 1
        });
        let pass = &mut passes[position];
        pass.runs += 1;
        pass.seconds += time.as_secs_f64();
        for (sum, size) in [&mut pass.before, &mut pass.after].into_iter().zip(sizes) {
            *sum = Size { states: sum.states + size.states, nodes: sum.nodes + size.nodes };
        }
    }

    pub fn snapshot(&self) -> TaskStatistics {
        let read = |figure: &AtomicU64| figure.load(Ordering::Relaxed);
        let [queries, lemmas] = self.counters.each_ref().map(read);
        TaskStatistics {
            name: self.name,
            runs: read(&self.runs),
            seconds: Duration::from_nanos(read(&self.nanoseconds)).as_secs_f64(),
            memory_bytes: read(&self.bytes),
            queries,
            lemmas,
            depth: read(&self.depths[1]).checked_sub(1),
        }
    }
}
