//! Shares cores, time and memory among tasks, and keeps them to their limits.
//!
//! The caller's thread is the root [`Task`]. Any task may start a [`TaskGroup`], whose members race
//! for one result on their parent's time. A group runs only while its parent waits for it, so it can
//! be paused after some work and resumed later. Every long loop charges its work to a [`Budget`],
//! which is where a task gives up its core or learns that it has to stop.
//!
//! This crate is internal to rotor, and its interface may change in any release.

mod address_space;
mod budget;
mod memory;
mod monitor;
mod process;
mod profile;
mod scheduler;
mod statistics;
mod stop;
mod supervisor;
mod task;
pub mod tuning;
mod watchdog;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use address_space::limit_heaps;
pub use budget::{Allowance, Budget, ticks_in};
pub use memory::headroom;
pub use monitor::Monitor;
pub use nix::sys::signal::Signal;
pub use process::{GuardedProgram, Process, Scratch, ToolError, read_back, run_tool};
pub use profile::{MemoryClass, Profile, Schedule, engine_of};
pub use statistics::{Counter, PassStatistics, Size, Statistics, TaskStatistics};
pub use stop::{Limit, Stop, Work};
pub use supervisor::Supervisor;
pub use task::{Spawner, Task, TaskGroup};
pub use watchdog::{Limits, Watchdog};

/// Locks `mutex`, whose data no task leaves half changed even if it panics.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
