//! Shares a few cores among more engines.
//!
//! Each engine has a thread, which runs only while it holds one of `jobs` permits. Permits go to
//! those that have had least for their share. With one permit, use is counted in ticks and so the
//! whole schedule repeats; with more, nothing could repeat and the clock is the better measure.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use crate::budget::{Stop, Work, ticks_in};

/// The shortest and the longest turn, in ticks. Turns grow, since each starts with a cold cache.
const MIN_TURN_TICKS: u64 = 200_000;
const MAX_TURN_TICKS: u64 = 10_000_000;
/// What an engine with an answer to check gets: a share above all others together, and a few ticks
/// before anyone else.
const CHECKING_SHARE: u32 = 64;
const HEAD_START: f64 = MAX_TURN_TICKS as f64;
/// The ticks, for each unit of their shares, that the others get before a late engine starts.
const LATENESS: f64 = 2e6;
/// The ticks after which a fading share is half of what it was.
const HALF_LIFE: f64 = 4e7;

/// An engine's claim on the cores.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub name: &'static str,
    share: Share,
    appetite: Appetite,
}

/// How an engine's memory grows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Appetite {
    Modest,
    /// Fast, so it lets the others go first while memory fills.
    Hungry,
    /// Also without end, so it is the first to go when memory is short.
    Greedy,
}

impl Entry {
    pub const fn steady(name: &'static str, share: u32) -> Self {
        Self { name, share: Share::Steady(share), appetite: Appetite::Modest }
    }

    pub const fn late(name: &'static str, share: u32) -> Self {
        Self { name, share: Share::Late(share), appetite: Appetite::Modest }
    }

    pub const fn fading(name: &'static str, share: u32) -> Self {
        Self { name, share: Share::Fading(share), appetite: Appetite::Modest }
    }

    pub const fn hungry(self) -> Self {
        Self { appetite: Appetite::Hungry, ..self }
    }

    pub const fn greedy(self) -> Self {
        Self { appetite: Appetite::Greedy, ..self }
    }

    fn is_greedy(self) -> bool {
        self.appetite == Appetite::Greedy
    }
}

/// An engine's time, relative to the shares of the others.
#[derive(Clone, Copy, Debug)]
enum Share {
    Steady(u32),
    /// Steady, once the others have had a first go.
    Late(u32),
    /// This at first, and ever less the longer the engine has run.
    Fading(u32),
}

impl Share {
    fn after(self, ticks: u64) -> f64 {
        match self {
            Self::Steady(share) | Self::Late(share) => share.into(),
            Self::Fading(share) => f64::from(share) * HALF_LIFE / (HALF_LIFE + ticks as f64),
        }
    }
}

/// The position of an engine in the scheduler's table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seat(usize);

pub struct Scheduler {
    jobs: usize,
    table: Mutex<Table>,
    changed: Condvar,
}

#[derive(Default)]
struct Table {
    runners: Vec<Runner>,
    is_over: bool,
    spares_memory: bool,
}

struct Runner {
    entry: Entry,
    status: Status,
    is_dismissed: bool,
    /// The ticks that it has had, divided by its share.
    standing: f64,
    used: u64,
    used_before_turn: u64,
    counted_until: Instant,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Waiting,
    Running,
    Done,
}

impl Scheduler {
    pub fn new(jobs: usize) -> Self {
        Self { jobs: jobs.max(1), table: Mutex::default(), changed: Condvar::new() }
    }

    /// Adds an engine, level with the one that has had least.
    pub fn admit(&self, entry: Entry) -> Seat {
        let mut table = self.table();
        let standings = table.live().map(|runner| runner.standing);
        let standing = standings.min_by(f64::total_cmp).unwrap_or_default();
        let lateness = if matches!(entry.share, Share::Late(_)) { LATENESS } else { 0.0 };
        table.runners.push(Runner {
            entry,
            status: Status::Waiting,
            is_dismissed: false,
            standing: standing.max(lateness),
            used: 0,
            used_before_turn: 0,
            counted_until: Instant::now(),
        });
        self.grant(&mut table);
        Seat(table.runners.len() - 1)
    }

    /// Charges `ticks`, and returns once the engine may go on.
    ///
    /// If it must wait for that, the result of `on_wait` is held meanwhile.
    pub fn poll<T>(&self, seat: Seat, ticks: u64, on_wait: impl FnOnce() -> T) -> Work<()> {
        let mut table = self.table();
        let runner = &mut table.runners[seat.0];
        if runner.status == Status::Running {
            let since = std::mem::replace(&mut runner.counted_until, Instant::now());
            let clocked = ticks_in(since.elapsed());
            if runner.charge(if self.jobs == 1 { ticks } else { clocked }) {
                runner.status = Status::Waiting;
                self.grant(&mut table);
            }
        }
        let must_wait = |table: &mut Table| {
            let runner = &table.runners[seat.0];
            runner.status == Status::Waiting && !runner.is_dismissed && !table.is_over
        };
        let _held = must_wait(&mut table).then(on_wait);
        let table =
            self.changed.wait_while(table, must_wait).unwrap_or_else(PoisonError::into_inner);
        if table.is_over {
            Err(Stop::Cancelled)
        } else if table.runners[seat.0].is_dismissed {
            Err(Stop::Failed("memory is running short".into()))
        } else {
            Ok(())
        }
    }

    /// Gives an engine most of the time, because it has an answer to check. The others go on, since
    /// a check can be harder than another proof.
    pub fn hurry(&self, seat: Seat) {
        let runner = &mut self.table().runners[seat.0];
        runner.standing -= HEAD_START / runner.entry.share.after(0);
        runner.entry.share = Share::Steady(CHECKING_SHARE);
        runner.entry.appetite = Appetite::Modest;
    }

    pub fn leave(&self, seat: Seat) {
        let mut table = self.table();
        table.runners[seat.0].status = Status::Done;
        self.grant(&mut table);
    }

    /// Whether modest engines go before all others. With one permit they never do, so that the
    /// schedule repeats.
    pub fn spare_memory(&self, spares: bool) {
        self.table().spares_memory = spares && self.jobs > 1;
    }

    /// Stops the greedy engines, unless no other is left.
    pub fn dismiss_greedy(&self) {
        let mut table = self.table();
        if table.live().any(|runner| !runner.entry.is_greedy()) {
            table
                .runners
                .iter_mut()
                .for_each(|runner| runner.is_dismissed = runner.entry.is_greedy());
            self.changed.notify_all();
        }
    }

    pub fn is_empty(&self) -> bool {
        self.table().live().next().is_none()
    }

    /// Stops every engine at its next poll.
    pub fn end(&self) {
        self.table().is_over = true;
        self.changed.notify_all();
    }

    fn grant(&self, table: &mut Table) {
        let running = table.live().filter(|runner| runner.status == Status::Running).count();
        for _ in running..self.jobs {
            let Some(next) = table.next_in_line() else { break };
            next.status = Status::Running;
            next.used_before_turn = next.used;
            next.counted_until = Instant::now();
            self.changed.notify_all();
        }
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Table {
    fn live(&self) -> impl Iterator<Item = &Runner> {
        self.runners.iter().filter(|runner| runner.status != Status::Done)
    }

    fn next_in_line(&mut self) -> Option<&mut Runner> {
        let is_held_back =
            |runner: &Runner| self.spares_memory && runner.entry.appetite != Appetite::Modest;
        let waiting = self.runners.iter_mut().filter(|runner| runner.status == Status::Waiting);
        waiting.min_by(|a, b| {
            is_held_back(a).cmp(&is_held_back(b)).then(a.standing.total_cmp(&b.standing))
        })
    }
}

impl Runner {
    /// Counts work, and tells whether the turn is over.
    fn charge(&mut self, ticks: u64) -> bool {
        self.used += ticks;
        self.standing += ticks as f64 / self.entry.share.after(self.used);
        self.used - self.used_before_turn >= (self.used / 4).clamp(MIN_TURN_TICKS, MAX_TURN_TICKS)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether a free core goes to a greedy engine that has had less than the one other that waits.
    fn greedy_comes_first(jobs: usize, spares_memory: bool) -> bool {
        let scheduler = Scheduler::new(jobs);
        let running: Vec<_> = (0..jobs).map(|_| scheduler.admit(Entry::steady("", 1))).collect();
        let greedy = scheduler.admit(Entry::steady("", 1).greedy());
        scheduler.admit(Entry::late("", 1));
        scheduler.spare_memory(spares_memory);
        scheduler.leave(running[0]);
        scheduler.table().runners[greedy.0].status == Status::Running
    }

    #[test]
    fn a_greedy_engine_waits_only_while_memory_fills_fast_on_several_cores() {
        assert!(!greedy_comes_first(2, true));
        assert!(greedy_comes_first(2, false));
        assert!(greedy_comes_first(1, true));
    }
}
