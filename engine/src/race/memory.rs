//! Measures the process against its memory limit.

use sysinfo::System;

/// Without a limit, the part of the machine's memory that may be used.
const MACHINE_FRACTION: f64 = 0.8;
/// The part of the limit at which greedy engines make room for the others.
const HIGH_FRACTION: f64 = 0.75;

pub enum Pressure {
    Low,
    High,
    Exceeded,
}

pub struct Gauge {
    limit: Option<u64>,
}

impl Gauge {
    pub fn new(limit: Option<u64>) -> Self {
        Self { limit }
    }

    pub fn pressure(&mut self) -> Pressure {
        let limit = *self.limit.get_or_insert_with(machine_limit) as f64;
        match memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem) as f64 {
            used if used >= limit => Pressure::Exceeded,
            used if used >= limit * HIGH_FRACTION => Pressure::High,
            _ => Pressure::Low,
        }
    }
}

fn machine_limit() -> u64 {
    let mut machine = System::new();
    machine.refresh_memory();
    match machine.cgroup_limits().map_or(machine.total_memory(), |limits| limits.total_memory) {
        0 => u64::MAX,
        total => (total as f64 * MACHINE_FRACTION) as u64,
    }
}
