//! What the scheduler needs to know of a task.

use crate::tunable;

tunable! {
    /// The ticks after which a fading weight is half of what it was.
    HALF_LIFE: "scheduler.half-life" = 40_000_000, 1..=u64::MAX;
}

/// A task's name, and its claim on the cores.
#[derive(Clone, Copy, Debug)]
pub struct Profile {
    /// The name of an engine, and after a dot that of a variant.
    pub name: &'static str,
    /// Its time, relative to the weights of its siblings.
    pub weight: u64,
    /// When it gets that time.
    pub schedule: Schedule,
    /// How its memory grows.
    pub memory: MemoryClass,
}

/// When a task gets its time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Schedule {
    /// From the start.
    Steady,
    /// Once the others have had a first go, so that easy inputs do not pay for it.
    Late,
    /// Ever less the longer it has run, because it wins quickly or never.
    Fading,
}

/// How a task's memory grows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryClass {
    /// Slowly.
    Small,
    /// Fast, so it lets the others go first while memory fills.
    Large,
    /// Also without end, so it is among the first to be stopped when memory is short.
    Unbounded,
}

impl Profile {
    /// That of a steady task which needs little memory.
    pub const fn new(name: &'static str, weight: u64) -> Self {
        Self { name, weight, schedule: Schedule::Steady, memory: MemoryClass::Small }
    }

    /// The same, with memory that grows without end.
    pub const fn unbounded(self) -> Self {
        Self { memory: MemoryClass::Unbounded, ..self }
    }

    /// The weight after so many ticks of work.
    pub(crate) fn weight_after(self, ticks: u64) -> f64 {
        let half_life = HALF_LIFE.get() as f64;
        match self.schedule {
            Schedule::Steady | Schedule::Late => self.weight as f64,
            Schedule::Fading => self.weight as f64 * half_life / (half_life + ticks as f64),
        }
    }
}

/// A profile's name without its variant.
pub fn engine_of(name: &'static str) -> &'static str {
    name.split_once('.').map_or(name, |(engine, _)| engine)
}
