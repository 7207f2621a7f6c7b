//! Shares a few cores among a tree of tasks, by hierarchical fair queueing.
//!
//! Each task has a thread, which runs only while it holds one of `jobs` permits. A free permit goes
//! down the tree, at each level to the task that has had least for its weight (Goyal, Guo and Vin,
//! "A Hierarchical CPU Scheduler for Multimedia Operating Systems"). A task that waits for a group
//! holds no permit, and is charged for the work of the members. The root needs none.
//!
//! With one permit, use is counted in ticks, and so the whole schedule repeats. With more, nothing
//! could repeat, and the clock is the better measure.

use std::collections::BTreeMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::budget::ticks_in;
use crate::memory::{Pressure, touched_bytes};
use crate::profile::{MemoryClass, Profile, Schedule};
use crate::stop::{Stop, Work};
use crate::{lock, tunable};

tunable! {
    /// The ticks of the longest turn on a core. Turns grow, since each starts with a cold cache.
    MAX_TURN: "scheduler.max-turn" = 10_000_000, MIN_TURN..=u64::MAX;
    /// The ticks, for each unit of their weights, that the others get before a late task starts.
    LATENESS: "scheduler.lateness" = 2_000_000, 0..=u64::MAX;
}
const MIN_TURN: u64 = 200_000;
/// A task whose memory is bounded and below this is not worth stopping.
const MIN_SHED_BYTES: u64 = 32 << 20;
/// How much sooner a task is stopped if its memory grows without end.
const UNBOUNDED_PENALTY: f64 = 4.0;
/// The time in which the memory of a stopped task comes back, and is measured.
const SHED_INTERVAL: Duration = Duration::from_millis(30);
/// The weight of a task with priority, which is above those of all its siblings together.
const PRIORITY_WEIGHT: u64 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TaskId(u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct GroupId(u64);

pub const ROOT: TaskId = TaskId(0);

pub struct Scheduler(Mutex<Table>);

struct Table {
    jobs: usize,
    tasks: BTreeMap<TaskId, Entry>,
    groups: BTreeMap<GroupId, Group>,
    last_id: u64,
    pressure: Pressure,
    /// No task is stopped for its memory before then.
    next_shedding: Instant,
}

struct Entry {
    profile: Profile,
    group: Option<GroupId>,
    status: Status,
    wake: Arc<Condvar>,
    /// The ticks that it has had, divided by its weight.
    virtual_time: f64,
    used: u64,
    used_before_turn: u64,
    counted_until: Instant,
    /// An estimate of its memory.
    bytes: u64,
    has_priority: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Ready,
    Running,
    /// It lends its time to this group.
    Awaiting(GroupId),
    Cancelled,
    /// Stopped to make room in memory.
    Dismissed,
}

/// It is paused unless its parent awaits it.
struct Group {
    parent: TaskId,
    members: Vec<TaskId>,
    /// The ticks after which it is paused.
    allowance: u64,
}

impl Scheduler {
    pub fn new(jobs: usize) -> Self {
        let root = Entry { status: Status::Running, ..Entry::new(Profile::new("", 1), None, 0.0) };
        Self(Mutex::new(Table {
            jobs: jobs.max(1),
            tasks: BTreeMap::from([(ROOT, root)]),
            groups: BTreeMap::new(),
            last_id: 0,
            pressure: Pressure::Low,
            next_shedding: Instant::now(),
        }))
    }

    /// An empty group, which is paused.
    pub fn open(&self, parent: TaskId) -> GroupId {
        let mut table = lock(&self.0);
        let id = GroupId(table.new_id());
        table.groups.insert(id, Group { parent, members: Vec::new(), allowance: 0 });
        id
    }

    /// Cancels the members of a group, and lets its parent go on.
    pub fn close(&self, group: GroupId) {
        let mut table = lock(&self.0);
        table.pause(group);
        for member in table.groups.remove(&group).into_iter().flat_map(|it| it.members) {
            table.set(member, Status::Cancelled);
        }
        table.grant();
    }

    /// Adds a task, level with the member that has had least. A closed group takes none.
    pub fn admit(&self, group: GroupId, profile: Profile) -> Option<TaskId> {
        debug_assert!(profile.weight > 0, "a task without weight would never be charged its due");
        let mut table = lock(&self.0);
        let times = table.groups.get(&group)?.members.iter().map(|it| table.tasks[it].virtual_time);
        let lateness = if profile.schedule == Schedule::Late { LATENESS.get() } else { 0 };
        let start = times.min_by(f64::total_cmp).unwrap_or_default().max(lateness as f64);
        let id = TaskId(table.new_id());
        table.tasks.insert(id, Entry::new(profile, Some(group), start));
        table.groups.get_mut(&group)?.members.push(id);
        table.grant();
        Some(id)
    }

    /// Cancels the members with this name, unless they have priority.
    pub fn cancel(&self, group: GroupId, name: &str) {
        let mut table = lock(&self.0);
        let members = table.groups.get(&group).map(|it| it.members.clone()).unwrap_or_default();
        for member in members {
            let Entry { profile, has_priority, .. } = table.tasks[&member];
            if profile.name == name && !has_priority {
                table.set(member, Status::Cancelled);
            }
        }
        table.grant();
    }

    pub fn leave(&self, task: TaskId) {
        let mut table = lock(&self.0);
        if let Some(id) = table.tasks.remove(&task).and_then(|entry| entry.group)
            && let Some(group) = table.groups.get_mut(&id)
        {
            group.members.retain(|&member| member != task);
            if group.members.is_empty() {
                table.pause(id);
            }
        }
        table.grant();
    }

    /// Charges `ticks`, and returns once the task may go on.
    ///
    /// If it must wait for that, the result of `on_wait` is held meanwhile.
    pub fn poll<T>(&self, task: TaskId, ticks: u64, on_wait: impl FnOnce() -> T) -> Work<()> {
        let bytes = touched_bytes();
        let mut table = lock(&self.0);
        table.entry(task).bytes = bytes;
        if table.tasks[&task].status == Status::Running && table.charge(task, ticks) {
            table.set(task, Status::Ready);
            table.grant();
        }
        let _held = table.tasks[&task].is_waiting().then(on_wait);
        while table.tasks[&task].is_waiting() {
            table = sleep(table, task, Duration::MAX);
        }
        match table.tasks[&task].status {
            Status::Cancelled => Err(Stop::Cancelled),
            Status::Dismissed => Err(Stop::Failed("memory is running short".into())),
            _ => Ok(()),
        }
    }

    /// Has the parent lend its time to a group, until that has spent `allowance` or has no members.
    pub fn resume(&self, id: GroupId, allowance: u64) {
        let mut table = lock(&self.0);
        let Some(group) = table.groups.get_mut(&id).filter(|it| !it.members.is_empty()) else {
            return;
        };
        group.allowance = allowance;
        let parent = group.parent;
        if table.tasks[&parent].status == Status::Running {
            table.set(parent, Status::Awaiting(id));
            table.grant();
        }
    }

    pub fn pause(&self, group: GroupId) {
        lock(&self.0).pause(group);
    }

    /// Whether the root still awaits a group after at most this time.
    pub fn is_root_waiting(&self, time: Duration) -> bool {
        let table = lock(&self.0);
        table.tasks[&ROOT].is_waiting() && sleep(table, ROOT, time).tasks[&ROOT].is_waiting()
    }

    pub fn has_members(&self, group: GroupId) -> bool {
        lock(&self.0).groups.get(&group).is_some_and(|group| !group.members.is_empty())
    }

    /// The ticks of a task and of the groups that it has awaited.
    pub fn used(&self, task: TaskId) -> u64 {
        lock(&self.0).tasks[&task].used
    }

    /// Gives a task most of its group's time, and a turn before any other member.
    pub fn prioritise(&self, task: TaskId) {
        let mut table = lock(&self.0);
        let entry = table.entry(task);
        entry.virtual_time -= MAX_TURN.get() as f64 / entry.profile.weight as f64;
        entry.profile = Profile::new(entry.profile.name, PRIORITY_WEIGHT);
        entry.has_priority = true;
    }

    /// Under high pressure, tasks are stopped one at a time.
    pub fn set_pressure(&self, pressure: Pressure) {
        let mut table = lock(&self.0);
        table.pressure = pressure;
        if pressure == Pressure::High
            && Instant::now() >= table.next_shedding
            && let Some(task) = table.least_promising()
        {
            table.next_shedding = Instant::now() + SHED_INTERVAL;
            table.set(task, Status::Dismissed);
            table.grant();
        }
    }

    pub fn is_short_of_memory(&self) -> bool {
        lock(&self.0).is_short_of_memory()
    }
}

fn sleep(table: MutexGuard<Table>, task: TaskId, time: Duration) -> MutexGuard<Table> {
    let wake = Arc::clone(&table.tasks[&task].wake);
    wake.wait_timeout(table, time).unwrap_or_else(PoisonError::into_inner).0
}

impl Table {
    fn new_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    fn entry(&mut self, task: TaskId) -> &mut Entry {
        self.tasks.get_mut(&task).expect("a task is listed until it leaves")
    }

    fn set(&mut self, task: TaskId, status: Status) {
        let entry = self.entry(task);
        entry.status = status;
        if !entry.is_waiting() {
            (entry.used_before_turn, entry.counted_until) = (entry.used, Instant::now());
            entry.wake.notify_one();
        }
    }

    /// The task that has the most memory for its weight. The last of a group is spared.
    fn least_promising(&self) -> Option<TaskId> {
        let is_alive =
            |it: &&TaskId| !matches!(self.tasks[it].status, Status::Dismissed | Status::Cancelled);
        let groups = self.groups.values().map(|group| group.members.iter().filter(is_alive));
        let burden = |&task: &TaskId| {
            let Entry { profile, bytes, used, status, .. } = self.tasks[&task];
            let factor = match profile.memory {
                _ if matches!(status, Status::Awaiting(_)) => return None,
                MemoryClass::Unbounded => UNBOUNDED_PENALTY,
                _ if bytes < MIN_SHED_BYTES => return None,
                _ => 1.0,
            };
            Some((factor * bytes as f64 / profile.weight_after(used), task))
        };
        let candidates = groups.filter(|members| members.clone().count() > 1).flatten();
        candidates.filter_map(burden).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, task)| task)
    }

    /// With one permit, only high pressure counts, so that the schedule repeats.
    fn is_short_of_memory(&self) -> bool {
        self.pressure == Pressure::High || self.pressure == Pressure::Rising && self.jobs > 1
    }

    /// The members stop at their next polls.
    fn pause(&mut self, group: GroupId) {
        if let Some(parent) = self.awaiting(group) {
            self.set(parent, if parent == ROOT { Status::Running } else { Status::Ready });
        }
    }

    /// The parent of a group that is not paused.
    fn awaiting(&self, group: GroupId) -> Option<TaskId> {
        let parent = self.groups.get(&group)?.parent;
        (self.tasks.get(&parent)?.status == Status::Awaiting(group)).then_some(parent)
    }

    /// Counts the work of a task and of its ancestors, and tells whether its turn is over.
    fn charge(&mut self, mut task: TaskId, ticks: u64) -> bool {
        let since = std::mem::replace(&mut self.entry(task).counted_until, Instant::now());
        let ticks = if self.jobs == 1 { ticks } else { ticks_in(since.elapsed()) };
        let &Entry { used, used_before_turn, .. } = &self.tasks[&task];
        let turn = ((used + ticks) / 4).clamp(MIN_TURN, MAX_TURN.get());
        let mut is_over = task != ROOT && used + ticks - used_before_turn >= turn;
        loop {
            let entry = self.entry(task);
            entry.used += ticks;
            entry.virtual_time += ticks as f64 / entry.profile.weight_after(entry.used);
            let Some(id) = entry.group else { return is_over };
            let Some((parent, group)) = self.awaiting(id).zip(self.groups.get_mut(&id)) else {
                return true;
            };
            group.allowance = group.allowance.saturating_sub(ticks);
            if group.allowance == 0 {
                self.pause(id);
                is_over = true;
            }
            task = parent;
        }
    }

    fn grant(&mut self) {
        let is_running =
            |(id, it): &(&TaskId, &Entry)| **id != ROOT && it.status == Status::Running;
        for _ in self.tasks.iter().filter(is_running).count()..self.jobs {
            let Some(next) = self.next_below(ROOT) else { break };
            self.set(next, Status::Running);
        }
    }

    /// The task that should run on the time of `task`. While memory fills, small ones go first.
    fn next_below(&self, task: TaskId) -> Option<TaskId> {
        let Status::Awaiting(group) = self.tasks[&task].status else {
            return (self.tasks[&task].status == Status::Ready).then_some(task);
        };
        let candidates = self.groups[&group].members.iter().filter_map(|member| {
            let next = self.next_below(*member)?;
            let is_large = self.tasks[&next].profile.memory != MemoryClass::Small;
            Some((is_large && self.is_short_of_memory(), self.tasks[member].virtual_time, next))
        });
        candidates.min_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))).map(|(.., next)| next)
    }
}

impl Entry {
    fn new(profile: Profile, group: Option<GroupId>, virtual_time: f64) -> Self {
        let (wake, used, used_before_turn) = Default::default();
        let (status, counted_until) = (Status::Ready, Instant::now());
        Self {
            profile,
            group,
            status,
            wake,
            virtual_time,
            used,
            used_before_turn,
            counted_until,
            bytes: 0,
            has_priority: false,
        }
    }

    fn is_waiting(&self) -> bool {
        matches!(self.status, Status::Ready | Status::Awaiting(_))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether a free core goes to a large task that has had less than the one other that waits.
    fn large_comes_first(jobs: usize, pressure: Pressure) -> bool {
        let (scheduler, small) = (Scheduler::new(jobs), Profile::new("", 1));
        let group = scheduler.open(ROOT);
        let running = Vec::from_iter((0..jobs).flat_map(|_| scheduler.admit(group, small)));
        scheduler.resume(group, u64::MAX);
        let large = scheduler.admit(group, small.unbounded()).unwrap();
        scheduler.admit(group, Profile { schedule: Schedule::Late, ..small });
        scheduler.set_pressure(pressure);
        scheduler.leave(running[0]);
        lock(&scheduler.0).tasks[&large].status == Status::Running
    }

    #[test]
    fn a_large_task_waits_while_memory_fills_fast_on_several_cores_and_goes_when_it_is_short() {
        assert!(!large_comes_first(2, Pressure::Rising));
        assert!(large_comes_first(2, Pressure::Low));
        assert!(large_comes_first(1, Pressure::Rising));
        assert!(!large_comes_first(1, Pressure::High));
    }
}
