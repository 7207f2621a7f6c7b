//! Measures the process, and the programs that work for it, against the memory limit.

use std::cell::LazyCell;
use std::time::{Duration, Instant};

use nix::unistd::{Pid, getpgid};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use crate::{address_space, tunable};

/// Without a limit, the part of the machine's memory that may be used.
const MACHINE_FRACTION: f64 = 0.8;
/// The same for a cap on address space, which also has to hold stacks and a table that doubles.
const ADDRESS_FRACTION: f64 = 0.4;
/// The part of the address space that was left at their start which engines may map.
const MAPPED_FRACTION: f64 = 0.7;
/// What a reader leaves of it for the widest constants, and for saying why it has stopped.
const SPARE_ADDRESS_BYTES: u64 = 16 << 20;
tunable! {
    /// The part of the limit from which tasks are stopped to make room for the others.
    HIGH_PERCENT: "memory.high-percent" = 75, 0..=100;
}
/// The bytes past which large tasks let the others go first. Each can take some 200 MB a second,
/// mostly on models that are too large for it.
const FIRST_ALLOWANCE: f64 = 1e9;
const ALLOWANCE_PER_SECOND: f64 = 1e8;
/// How often all of the machine's processes are searched for members of our groups.
const CENSUS_INTERVAL: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pressure {
    Low,
    /// Far from the limit, but filling fast.
    Rising,
    High,
}

pub struct Gauge {
    limit: Option<u64>,
    space: Option<Space>,
    members: Vec<sysinfo::Pid>,
    counted_at: Option<Instant>,
    started: Instant,
}

impl Gauge {
    pub fn new(limit: Option<u64>) -> Self {
        let (limit, space) = (within_cap(limit), Space::left());
        Self { limit, space, members: Vec::new(), counted_at: None, started: Instant::now() }
    }

    /// There is none past the limit. `groups` are the process groups that count too.
    pub fn pressure(&mut self, groups: &[Pid]) -> Option<Pressure> {
        let limit = *self.limit.get_or_insert_with(machine_limit) as f64;
        let own = Usage::now();
        let others = if groups.is_empty() { 0 } else { self.used_by(groups) };
        let allowance =
            FIRST_ALLOWANCE + ALLOWANCE_PER_SECOND * self.started.elapsed().as_secs_f64();
        let used = (own.resident + others) as f64;
        let mapped = self.space.map_or(0.0, |space| space.filled(own.mapped) / MAPPED_FRACTION);
        match mapped.max(used / limit) {
            1.0.. => None,
            part if part * 100.0 >= HIGH_PERCENT.get() as f64 => Some(Pressure::High),
            _ if used >= allowance => Some(Pressure::Rising),
            _ => Some(Pressure::Low),
        }
    }

    fn used_by(&mut self, groups: &[Pid]) -> u64 {
        let wanted = if self.counted_at.is_some_and(|then| then.elapsed() < CENSUS_INTERVAL) {
            ProcessesToUpdate::Some(&self.members)
        } else {
            self.counted_at = Some(Instant::now());
            ProcessesToUpdate::All
        };
        let machine = measure(wanted);
        let is_member = |process: &&sysinfo::Process| {
            let pid = Pid::from_raw(process.pid().as_u32() as i32);
            getpgid(Some(pid)).is_ok_and(|group| groups.contains(&group))
        };
        let members = machine.processes().values().filter(is_member);
        self.members = members.clone().map(sysinfo::Process::pid).collect();
        members.map(sysinfo::Process::memory).sum()
    }
}

fn measure(processes: ProcessesToUpdate) -> System {
    let (mut machine, memory) =
        (System::new(), ProcessRefreshKind::nothing().without_tasks().with_memory());
    machine.refresh_processes_specifics(processes, true, memory);
    machine
}

/// The bytes of this process.
#[derive(Default)]
struct Usage {
    resident: u64,
    mapped: u64,
}

impl Usage {
    fn now() -> Self {
        let own = [sysinfo::Pid::from_u32(std::process::id())];
        let machine = measure(ProcessesToUpdate::Some(&own));
        let usage =
            |it: &sysinfo::Process| Self { resident: it.memory(), mapped: it.virtual_memory() };
        machine.process(own[0]).map_or_else(Self::default, usage)
    }
}

/// What was left under `ulimit -v` when some work began. A library's host may have mapped the most.
#[derive(Clone, Copy)]
struct Space {
    start: u64,
    cap: u64,
}

impl Space {
    fn left() -> Option<Self> {
        address_space::cap().map(|cap| Self { start: Usage::now().mapped, cap })
    }

    /// The part of it that is gone when so many bytes are `mapped`.
    fn filled(self, mapped: u64) -> f64 {
        mapped.saturating_sub(self.start) as f64 / self.cap.saturating_sub(self.start).max(1) as f64
    }
}

/// The bytes that the calling thread has been the first to touch, going by its page faults.
pub fn touched_bytes() -> u64 {
    #[cfg(target_os = "linux")]
    if let Ok(usage) = nix::sys::resource::getrusage(nix::sys::resource::UsageWho::RUSAGE_THREAD) {
        const PAGE_BYTES: u64 = 4096;
        return usage.minor_page_faults() as u64 * PAGE_BYTES;
    }
    0
}

/// Gives the system the pages that the calling thread has freed. glibc would keep them for that thread.
pub fn release_freed_pages() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    const MIN_WORTHWHILE_BYTES: u64 = 16 << 20;
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if touched_bytes() >= MIN_WORTHWHILE_BYTES {
        #[expect(unsafe_code, reason = "no crate wraps `malloc_trim`")]
        // SAFETY: it takes a number, and touches only free chunks, under the allocator's locks.
        unsafe {
            nix::libc::malloc_trim(0)
        };
    }
}

/// Tells a reader whether it may take so many more bytes, under `limit` or the default one.
pub fn headroom(limit: Option<u64>) -> impl Fn(usize) -> bool {
    let limit = LazyCell::new(move || within_cap(limit).unwrap_or_else(machine_limit));
    let space = Space::left();
    move |bytes| {
        let Usage { resident, mapped } = Usage::now();
        let (resident, mapped) = (resident + bytes as u64, mapped + bytes as u64);
        // Each table may be about to double, while its old copy is still there.
        let fits = |space: Space| space.filled(mapped + SPARE_ADDRESS_BYTES) < 0.5;
        resident < *limit && space.is_none_or(fits)
    }
}

/// `limit`, lowered to what may be used under `ulimit -v` or `-d`.
fn within_cap(limit: Option<u64>) -> Option<u64> {
    let capped = address_space::lowest_cap().map(|cap| (cap as f64 * ADDRESS_FRACTION) as u64);
    capped.into_iter().chain(limit).min()
}

fn machine_limit() -> u64 {
    let mut machine = System::new();
    machine.refresh_memory();
    match machine.cgroup_limits().map_or(machine.total_memory(), |limits| limits.total_memory) {
        0 => u64::MAX,
        total => (total as f64 * MACHINE_FRACTION) as u64,
    }
}
