//! The one budget that every long loop polls.
//!
//! Work is counted in ticks of roughly ten nanoseconds, so that runs repeat. Spending is where an
//! engine gives up its core to another, and where it learns that the race is over.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

/// The ticks between two visits to the scheduler: about a millisecond.
const POLL_TICKS: u64 = 100_000;

const NANOSECONDS_PER_TICK: u64 = 10;

/// The ticks for work that only the clock can measure.
pub fn ticks_in(time: Duration) -> u64 {
    time.as_nanos() as u64 / NANOSECONDS_PER_TICK
}

/// Why work ended without a result.
#[derive(Clone, Debug)]
pub enum Stop {
    /// The result is no longer wanted.
    Cancelled,
    /// This engine cannot go on, though others may.
    Failed(String),
    /// The model does not suit this engine. That is worth saying only if no other answers.
    Declined(String),
    /// Evidence failed its check.
    Internal(String),
}

/// The result of something that spends a budget.
pub type Work<T> = Result<T, Stop>;

/// One thread's meter. Clones share it.
#[derive(Clone)]
pub struct Budget(Rc<Meter>);

struct Meter {
    spent: Cell<u64>,
    polled_at: Cell<u64>,
    poll: Box<dyn Fn(u64) -> Work<()>>,
}

impl Budget {
    /// A budget that now and then tells `poll` the ticks spent since the last time.
    pub fn new(poll: impl Fn(u64) -> Work<()> + 'static) -> Self {
        Self(Rc::new(Meter { spent: Cell::new(0), polled_at: Cell::new(0), poll: Box::new(poll) }))
    }

    #[cfg(test)]
    pub fn unlimited() -> Self {
        Self::new(|_| Ok(()))
    }

    #[inline]
    pub fn spend(&self, ticks: usize) -> Work<()> {
        let spent = self.spent() + ticks as u64;
        self.0.spent.set(spent);
        if spent - self.0.polled_at.get() < POLL_TICKS { Ok(()) } else { self.poll() }
    }

    /// Visits the scheduler now.
    #[cold]
    pub fn poll(&self) -> Work<()> {
        (self.0.poll)(self.spent() - self.0.polled_at.replace(self.spent()))
    }

    pub fn spent(&self) -> u64 {
        self.0.spent.get()
    }

    /// A part of this budget, for a step that is worth only so many ticks.
    pub fn allow(&self, ticks: u64) -> Allowance<'_> {
        Allowance { budget: self, end: self.spent().saturating_add(ticks) }
    }
}

/// A number of ticks that its holder keeps to by itself.
pub struct Allowance<'a> {
    budget: &'a Budget,
    end: u64,
}

impl Allowance<'_> {
    pub fn is_spent(&self) -> bool {
        self.budget.spent() >= self.end
    }
}
