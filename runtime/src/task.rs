//! Tasks, and the groups in which they race for a result.
//!
//! A parent never waits for the threads of its group, so a limit holds whatever they are doing. They
//! end at their next poll.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::{Arc, mpsc};

use crate::budget::Budget;
use crate::memory::release_freed_pages;
use crate::monitor::Monitor;
use crate::process::ProcessGroups;
use crate::profile::{Profile, engine_of};
use crate::scheduler::{GroupId, ROOT, Scheduler, TaskId};
use crate::stop::{Limit, Stop, Work};
use crate::watchdog::{Limits, Watchdog};
use crate::{Process, Scratch, address_space};

/// What all tasks under one root share.
struct Shared {
    scheduler: Scheduler,
    processes: Arc<ProcessGroups>,
    monitor: Monitor,
}

/// What a thread has while it works for a run. Clones are the same task.
#[derive(Clone)]
pub struct Task {
    /// What it charges its work to.
    pub budget: Budget,
    name: &'static str,
    id: TaskId,
    shared: Arc<Shared>,
    /// Only the root has one.
    watchdog: Option<Rc<RefCell<Watchdog>>>,
}

/// Tasks that race for a `T`, on the time of their parent. Dropping it cancels them.
pub struct TaskGroup<T> {
    /// What the user should know: the members that have failed.
    pub warnings: Vec<String>,
    refusal: Option<String>,
    parent: Task,
    spawner: Spawner<T>,
    inbox: mpsc::Receiver<(&'static str, Work<Option<T>>)>,
}

/// Adds members to a group, from any thread.
pub struct Spawner<T> {
    group: GroupId,
    shared: Arc<Shared>,
    results: mpsc::Sender<(&'static str, Work<Option<T>>)>,
}

impl Task {
    /// The calling thread, as the root of tasks of which `jobs` may run at once. It watches the
    /// limits whenever it polls its budget or waits for a group.
    pub fn root(limits: Limits, jobs: usize, monitor: &Monitor) -> Self {
        let (scheduler, monitor) = (Scheduler::new(jobs), monitor.clone());
        let watchdog = Rc::new(RefCell::new(Watchdog::new(limits, &monitor)));
        let shared = Arc::new(Shared { scheduler, processes: Arc::default(), monitor });
        let (name, polled) = ("main", (Arc::clone(&shared), Rc::clone(&watchdog)));
        let budget = Budget::recording(shared.monitor.enrol(name), move |ticks| {
            polled.0.watch(&polled.1)?;
            polled.0.scheduler.poll(ROOT, ticks, || ())
        });
        Self { budget, name, id: ROOT, shared, watchdog: Some(watchdog) }
    }

    /// The name of its profile.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// That name without its variant.
    pub fn engine(&self) -> &'static str {
        engine_of(self.name)
    }

    /// The ticks that it has had, with those of its groups. It is the unit of their allowances.
    pub fn used(&self) -> u64 {
        self.shared.scheduler.used(self.id)
    }

    /// Takes most of its group's time, as to check an answer. The others go on, since a check can
    /// be harder than another proof.
    pub fn prioritise(&self) {
        self.shared.scheduler.prioritise(self.id);
    }

    /// Whether paused work had better be dropped than kept.
    pub fn is_short_of_memory(&self) -> bool {
        self.shared.scheduler.is_short_of_memory()
    }

    /// Starts a program that works on this task's time. Its temporary files go to `scratch`.
    pub fn start_process(
        &self,
        command: std::process::Command,
        scratch: Option<&Scratch>,
    ) -> std::io::Result<Process> {
        Process::start(command, scratch, self.id, &self.shared.processes, &self.budget)
    }

    /// Lends its time to `group`, and returns once that is paused or over.
    fn run(&self, group: GroupId, ticks: u64) -> Work<()> {
        let scheduler = &self.shared.scheduler;
        self.budget.poll()?;
        scheduler.resume(group, ticks);
        let Some(watchdog) = &self.watchdog else { return self.budget.poll() };
        self.budget.idle(|| {
            while scheduler.is_root_waiting(Watchdog::INTERVAL) {
                self.shared.watch(watchdog).inspect_err(|_| scheduler.pause(group))?;
            }
            Ok(())
        })
    }
}

impl Shared {
    fn watch(&self, watchdog: &RefCell<Watchdog>) -> Result<(), Limit> {
        let pressure = watchdog.borrow_mut().pressure(&self.processes.leaders())?;
        self.scheduler.set_pressure(pressure);
        Ok(())
    }
}

impl<T: Send + 'static> TaskGroup<T> {
    /// A group without members. They will run only while the parent resumes it.
    pub fn new(parent: &Task) -> Self {
        let ((results, inbox), shared) = (mpsc::channel(), Arc::clone(&parent.shared));
        let spawner = Spawner { group: shared.scheduler.open(parent.id), shared, results };
        Self { warnings: Vec::new(), refusal: None, parent: parent.clone(), spawner, inbox }
    }

    /// What adds members to it.
    pub fn spawner(&self) -> &Spawner<T> {
        &self.spawner
    }

    /// Runs the members until one has a result, or gives `None` when they have had `ticks` more.
    /// If all end without a result, it declines with the last of their reasons.
    pub fn resume(&mut self, ticks: u64) -> Work<Option<T>> {
        let ending = self.parent.run(self.spawner.group, ticks);
        let has_members = self.parent.shared.scheduler.has_members(self.spawner.group);
        for (engine, result) in self.inbox.try_iter() {
            match result {
                Ok(Some(result)) => return Ok(Some(result)),
                Err(stop @ Stop::Internal(_)) => return Err(stop),
                Err(Stop::Failed(cause)) => {
                    self.warnings.push(format!("{engine} stopped: {cause}"))
                }
                Err(Stop::Declined(cause)) => {
                    self.refusal = Some(format!("{engine} stopped: {cause}"))
                }
                Ok(None) | Err(Stop::Cancelled | Stop::Limit(_)) => {}
            }
        }
        if ending.is_err() || has_members {
            return ending.map(|()| None);
        }
        let reason = self.warnings.pop().or(self.refusal.take());
        Err(Stop::Declined(reason.unwrap_or_else(|| "no engine applies".into())))
    }
}

impl<T> Drop for TaskGroup<T> {
    fn drop(&mut self) {
        self.parent.shared.scheduler.close(self.spawner.group);
    }
}

impl<T: Send + 'static> Spawner<T> {
    /// Adds a member, which gives `None` to leave the result to others. One without weight is left out.
    pub fn spawn(
        &self,
        profile: Profile,
        work: impl FnOnce(&Task) -> Work<Option<T>> + Send + 'static,
    ) {
        let admit = || self.shared.scheduler.admit(self.group, profile);
        let Some(id) = (profile.weight > 0).then(admit).flatten() else { return };
        let (name, spawner) = (profile.name, self.clone());
        let record = self.shared.monitor.enrol(name);
        let run = move || {
            let (shared, polled) = (Arc::clone(&spawner.shared), Arc::clone(&spawner.shared));
            // The programs that work for the task wait with it.
            let poll = move |ticks| polled.scheduler.poll(id, ticks, || polled.processes.pause(id));
            let task =
                Task { budget: Budget::recording(record, poll), name, id, shared, watchdog: None };
            let result = task.budget.poll().and_then(|()| {
                tracing::debug!(task = name, "starts");
                let crash = |_| Err(Stop::Failed("it crashed".into()));
                catch_unwind(AssertUnwindSafe(|| work(&task))).unwrap_or_else(crash)
            });
            task.budget.idle(|| spawner.retire(name, id, result));
        };
        address_space::limit_heaps();
        let thread = std::thread::Builder::new().name(name.into());
        if let Err(error) = thread.stack_size(address_space::stack_bytes()).spawn(run) {
            self.retire(name, id, Err(Stop::Failed(format!("it got no thread: {error}"))));
        }
    }

    /// Ends the members with this name, but for one that is checking its answer.
    pub fn cancel(&self, name: &str) {
        self.shared.scheduler.cancel(self.group, name);
    }

    fn retire(&self, task: &'static str, id: TaskId, result: Work<Option<T>>) {
        match &result {
            Ok(Some(_)) => tracing::debug!(task, "has a result"),
            Err(Stop::Cancelled) => {}
            Ok(None) => tracing::debug!(task, "is done"),
            Err(stop) => tracing::debug!(task, "stops: {stop}"),
        }
        let is_decisive = matches!(result, Ok(Some(_)) | Err(Stop::Internal(_)));
        // Nobody listens once the group is dropped.
        let _ = self.results.send((engine_of(task), result));
        if is_decisive {
            self.shared.scheduler.close(self.group);
        }
        self.shared.scheduler.leave(id);
        if self.shared.scheduler.has_members(self.group) {
            release_freed_pages();
        }
    }
}

impl<T> Clone for Spawner<T> {
    fn clone(&self) -> Self {
        Self { group: self.group, shared: Arc::clone(&self.shared), results: self.results.clone() }
    }
}
