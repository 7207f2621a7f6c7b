//! What an engine has while it runs.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::scheduler::Seat;
use super::{Arena, Entry};
use crate::budget::Budget;
use crate::{Monitor, Options};

/// An engine's budget, the question, and what the engines tell each other.
#[derive(Clone)]
pub struct Context {
    pub budget: Budget,
    name: &'static str,
    pub(super) seat: Seat,
    pub(super) arena: Arc<Arena>,
}

impl Context {
    pub(super) fn new(name: &'static str, seat: Seat, arena: Arc<Arena>) -> Self {
        let polled = Arc::clone(&arena);
        let budget = Budget::new(move |ticks| {
            // The programs that work for the engine wait with it.
            polled.scheduler.poll(seat, ticks, || polled.groups.pause(seat))
        });
        Self { budget, name, seat, arena }
    }

    /// A context outside any race. Only `budget` can stop its holder, and nobody hears what it says.
    pub(super) fn detached(options: Options, budget: Budget) -> Self {
        let (arena, entry) =
            (Arena::new(options, Monitor::default()), Entry::steady("detached", 1));
        Self { budget, name: entry.name, seat: arena.scheduler.admit(entry), arena }
    }

    pub fn options(&self) -> &Options {
        &self.arena.options
    }

    /// The number of steps, from step 0, at which some engine has ruled out a bad state.
    pub fn cleared(&self) -> usize {
        self.arena.cleared.load(Ordering::Relaxed)
    }

    /// Tells the others that no bad state is reached before step `steps`.
    pub fn clear(&self, steps: usize) {
        self.arena.cleared.fetch_max(steps, Ordering::Relaxed);
    }

    /// Whether the question has a bound, and every step up to it is cleared.
    pub fn is_bound_cleared(&self) -> bool {
        self.options().bound.is_some_and(|bound| self.cleared() > bound)
    }

    /// Shows the user how deep this engine is.
    pub fn report(&self, depth: usize) {
        self.arena.monitor.report(self.name, depth);
    }

    /// Tells the user, once, whichever engine answers.
    pub fn warn(&self, warning: String) {
        let mut warnings = self.arena.warnings();
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    /// Takes most of a core, to check an answer.
    pub fn hurry(&self) {
        self.arena.scheduler.hurry(self.seat);
    }
}
