//! Measures the process, and the programs that work for it, against the memory limit.

use std::time::{Duration, Instant};

use nix::sys::resource::{RLIM_INFINITY, Resource, getrlimit};
use nix::unistd::{Pid, getpgid};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// Without a limit, the part of the machine's memory that may be used.
const MACHINE_FRACTION: f64 = 0.8;
/// The same for a cap on address space, which also has to hold stacks and a table that doubles.
const ADDRESS_FRACTION: f64 = 0.4;
/// The part of the limit at which greedy engines make room for the others.
const HIGH_FRACTION: f64 = 0.75;
/// The bytes past which hungry engines let the others go first. Each can take some 200 MB a second,
/// mostly on models that are too large for it.
const FIRST_ALLOWANCE: f64 = 1e9;
const ALLOWANCE_PER_SECOND: f64 = 1e8;
/// How often all of the machine's processes are searched for members of our groups.
const CENSUS_INTERVAL: Duration = Duration::from_millis(200);

pub enum Pressure {
    Low,
    /// Far from the limit, but filling fast.
    Rising,
    High,
    Exceeded,
}

pub struct Gauge {
    limit: Option<u64>,
    members: Vec<sysinfo::Pid>,
    counted_at: Option<Instant>,
    started: Instant,
}

impl Gauge {
    pub fn new(limit: Option<u64>) -> Self {
        let limit = match (limit, address_limit()) {
            (Some(asked), Some(cap)) => Some(asked.min(cap)),
            (asked, cap) => asked.or(cap),
        };
        Self { limit, members: Vec::new(), counted_at: None, started: Instant::now() }
    }

    /// `groups` are the process groups that count too.
    pub fn pressure(&mut self, groups: &[Pid]) -> Pressure {
        let limit = *self.limit.get_or_insert_with(machine_limit) as f64;
        let own = memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem as u64);
        let others = if groups.is_empty() { 0 } else { self.used_by(groups) };
        let allowance =
            FIRST_ALLOWANCE + ALLOWANCE_PER_SECOND * self.started.elapsed().as_secs_f64();
        match (own + others) as f64 {
            used if used >= limit => Pressure::Exceeded,
            used if used >= limit * HIGH_FRACTION => Pressure::High,
            used if used >= allowance => Pressure::Rising,
            _ => Pressure::Low,
        }
    }

    fn used_by(&mut self, groups: &[Pid]) -> u64 {
        let wanted = if self.counted_at.is_some_and(|then| then.elapsed() < CENSUS_INTERVAL) {
            ProcessesToUpdate::Some(&self.members)
        } else {
            self.counted_at = Some(Instant::now());
            ProcessesToUpdate::All
        };
        let mut machine = System::new();
        let memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
        machine.refresh_processes_specifics(wanted, true, memory);
        let is_member = |process: &&sysinfo::Process| {
            let pid = Pid::from_raw(process.pid().as_u32() as i32);
            getpgid(Some(pid)).is_ok_and(|group| groups.contains(&group))
        };
        let members = machine.processes().values().filter(is_member);
        self.members = members.clone().map(sysinfo::Process::pid).collect();
        members.map(sysinfo::Process::memory).sum()
    }
}

/// What may be used under `ulimit -v` or `-d`, past which an allocation aborts the process.
fn address_limit() -> Option<u64> {
    let caps = [Resource::RLIMIT_AS, Resource::RLIMIT_DATA].map(|it| Some(getrlimit(it).ok()?.0));
    let cap = caps.into_iter().flatten().filter(|&cap| cap != RLIM_INFINITY).min()?;
    Some((cap as f64 * ADDRESS_FRACTION) as u64)
}

fn machine_limit() -> u64 {
    let mut machine = System::new();
    machine.refresh_memory();
    match machine.cgroup_limits().map_or(machine.total_memory(), |limits| limits.total_memory) {
        0 => u64::MAX,
        total => (total as f64 * MACHINE_FRACTION) as u64,
    }
}
