//! The one budget that every long loop polls.
//!
//! Work is counted in ticks of roughly ten nanoseconds, so that runs repeat. Spending is where a
//! task gives up its core to another, and where it learns that it has to stop.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use crate::memory::touched_bytes;
use crate::statistics::{Counter, Record, Size};
use crate::stop::Work;

/// The ticks between two visits to the scheduler: about a millisecond.
const POLL_TICKS: u64 = 100_000;

const NANOSECONDS_PER_TICK: u128 = 10;

/// The ticks for work that only the clock can measure.
pub fn ticks_in(time: Duration) -> u64 {
    (time.as_nanos() / NANOSECONDS_PER_TICK).try_into().unwrap_or(u64::MAX)
}

/// One thread's meter. Clones share it.
#[derive(Clone)]
pub struct Budget(Rc<Meter>);

struct Meter {
    spent: Cell<u64>,
    polled_at: Cell<u64>,
    poll: Box<dyn Fn(u64) -> Work<()>>,
    record: Arc<Record>,
    /// The time for which the thread has had a core, up to `resumed`.
    busy: Cell<Duration>,
    resumed: Cell<Instant>,
    touched: Cell<u64>,
}

impl Budget {
    /// A budget outside any task, which now and then tells `poll` the ticks since the last time.
    pub fn new(poll: impl Fn(u64) -> Work<()> + 'static) -> Self {
        Self::recording(Arc::default(), poll)
    }

    /// A budget that never stops its holder.
    pub fn unlimited() -> Self {
        Self::new(|_| Ok(()))
    }

    pub(crate) fn recording(record: Arc<Record>, poll: impl Fn(u64) -> Work<()> + 'static) -> Self {
        let (spent, polled_at, busy) = Default::default();
        let (resumed, touched) = (Instant::now().into(), touched_bytes().into());
        let poll = Box::new(poll);
        Self(Rc::new(Meter { spent, polled_at, poll, record, busy, resumed, touched }))
    }

    /// Charges some work.
    #[inline]
    pub fn spend(&self, ticks: usize) -> Work<()> {
        let spent = self.spent() + ticks as u64;
        self.0.spent.set(spent);
        if spent - self.0.polled_at.get() < POLL_TICKS { Ok(()) } else { self.poll() }
    }

    /// Visits the scheduler now.
    #[cold]
    pub fn poll(&self) -> Work<()> {
        self.idle(|| (self.0.poll)(self.spent() - self.0.polled_at.replace(self.spent())))
    }

    /// The ticks charged so far.
    pub fn spent(&self) -> u64 {
        self.0.spent.get()
    }

    /// A part of this budget, for a step that is worth only so many ticks.
    pub fn allow(&self, ticks: u64) -> Allowance<'_> {
        Allowance { budget: self, end: self.spent().saturating_add(ticks) }
    }

    /// Adds to a figure of the statistics.
    pub fn count(&self, counter: Counter, amount: usize) {
        self.0.record.counters[counter as usize].fetch_add(amount as u64, Ordering::Relaxed);
    }

    /// Shows the user the step, the frame or the ring that the task works on.
    pub fn report(&self, depth: usize) {
        let [latest, greatest] = &self.0.record.depths;
        latest.store(depth as u64 + 1, Ordering::Relaxed);
        if greatest.fetch_max(depth as u64 + 1, Ordering::Relaxed) <= depth as u64 {
            tracing::trace!(task = self.0.record.name, depth);
        }
    }

    /// Runs a pass on a system of the size `before`, and notes its time and its effect.
    pub fn pass<T>(
        &self,
        name: &'static str,
        before: Size,
        pass: impl FnOnce() -> Work<(T, Size)>,
    ) -> Work<T> {
        let busy = || self.0.busy.get() + self.0.resumed.get().elapsed();
        let start = busy();
        let (result, after) = pass()?;
        let time = busy() - start;
        tracing::debug!(task = self.0.record.name, ?time, ?before, ?after, "{name}");
        self.0.record.add_pass(name, time, [before, after]);
        Ok(result)
    }

    /// Brings the statistics up to date, and keeps the time of `wait` out of them.
    pub(crate) fn idle<T>(&self, wait: impl FnOnce() -> T) -> T {
        let Meter { record, busy, resumed, touched, .. } = &*self.0;
        let (time, bytes) = (resumed.get().elapsed(), touched_bytes());
        busy.set(busy.get() + time);
        record.nanoseconds.fetch_add(time.as_nanos() as u64, Ordering::Relaxed);
        record.bytes.fetch_add(bytes.saturating_sub(touched.replace(bytes)), Ordering::Relaxed);
        let result = wait();
        resumed.set(Instant::now());
        result
    }
}

/// A number of ticks that its holder keeps to by itself.
pub struct Allowance<'a> {
    budget: &'a Budget,
    end: u64,
}

impl Allowance<'_> {
    /// Whether they are gone.
    pub fn is_spent(&self) -> bool {
        self.budget.spent() >= self.end
    }
}

impl bvdd::Meter for Budget {
    fn spend(&mut self, steps: usize) -> bool {
        const TICKS_PER_STEP: usize = 10;
        Budget::spend(self, TICKS_PER_STEP * steps).is_ok()
    }
}
