//! Tasks that count ticks stand in for engines.

use std::sync::{Arc, Mutex, mpsc};
use std::time::Instant;

use rotor_runtime::{Limit, Limits, Monitor, Profile, Stop, Task, TaskGroup, Work, tuning};

const STEP: usize = 100_000;

type Log = Arc<Mutex<String>>;

fn root(jobs: usize) -> Task {
    Task::root(Limits::default(), jobs, &Monitor::default())
}

/// Writes `mark` for each of so many steps.
fn work(task: &Task, log: &Log, mark: char, steps: usize) -> Work<Option<char>> {
    for _ in 0..steps {
        log.lock().unwrap().push(mark);
        task.budget.spend(STEP)?;
    }
    Ok(Some(mark))
}

fn spawn(group: &TaskGroup<char>, log: &Log, mark: char, weight: u64, steps: usize) {
    let log = Arc::clone(log);
    group.spawner().spawn(Profile::new("worker", weight), move |it| work(it, &log, mark, steps));
}

#[test]
fn a_paused_group_goes_on_where_it_was() {
    let (mut group, log) = (TaskGroup::new(&root(1)), Log::default());
    spawn(&group, &log, 'a', 1, 25);
    for done in [10, 20] {
        assert_eq!(group.resume(10 * STEP as u64).unwrap(), None);
        assert_eq!(log.lock().unwrap().len(), done);
    }
    assert_eq!(group.resume(u64::MAX).unwrap(), Some('a'));
    assert_eq!(log.lock().unwrap().len(), 25);
}

#[test]
fn subtasks_share_the_weight_of_their_parent_in_a_schedule_that_repeats() {
    let run = || {
        let (mut group, log) = (TaskGroup::new(&root(1)), Log::default());
        spawn(&group, &log, 'a', 1, 2000);
        let inner = Arc::clone(&log);
        group.spawner().spawn(Profile::new("parent", 3), move |task| {
            let mut group = TaskGroup::new(task);
            spawn(&group, &inner, 'b', 1, usize::MAX);
            spawn(&group, &inner, 'c', 2, usize::MAX);
            group.resume(u64::MAX)
        });
        assert_eq!(group.resume(u64::MAX).unwrap(), Some('a'));
        log.lock().unwrap().clone()
    };
    let log = run();
    assert_eq!(log, run());
    assert!((1800..2200).contains(&log.matches('b').count()));
    assert!((3600..4400).contains(&log.matches('c').count()));
}

#[test]
fn a_limit_reaches_every_level() {
    for jobs in [1, 2, 8] {
        let (monitor, (sender, stops)) = (Monitor::default(), mpsc::channel());
        let mut group = TaskGroup::<()>::new(&Task::root(Limits::default(), jobs, &monitor));
        group.spawner().spawn(Profile::new("parent", 1), move |task| {
            let mut group = TaskGroup::new(task);
            group.spawner().spawn(Profile::new("child", 1), move |task| {
                monitor.cancel();
                sender.send((0..).find_map(|_| task.budget.spend(1).err())).unwrap();
                Ok(None)
            });
            group.resume(u64::MAX)
        });
        assert!(matches!(group.resume(u64::MAX), Err(Stop::Limit(Limit::Interrupted))));
        drop(group);
        assert!(matches!(stops.recv().unwrap(), Some(Stop::Cancelled)));
    }
}

#[test]
fn the_root_hears_of_its_deadline_as_it_spends() {
    let limits = Limits { deadline: Some(Instant::now()), ..Limits::default() };
    let spent = Task::root(limits, 1, &Monitor::default()).budget.spend(STEP);
    assert!(matches!(spent, Err(Stop::Limit(Limit::Time))));
}

#[test]
fn a_crash_is_a_warning_and_the_last_failure_the_reason() {
    let (mut group, log) = (TaskGroup::new(&root(1)), Log::default());
    group.spawner().spawn(Profile::new("clumsy.variant", 1), |_| panic!("on purpose"));
    spawn(&group, &log, 'a', 1, 1);
    assert_eq!(group.resume(u64::MAX).unwrap(), Some('a'));
    assert_eq!(group.warnings, ["clumsy stopped: it crashed"]);

    let mut group = TaskGroup::<()>::new(&root(2));
    group.spawner().spawn(Profile::new("picky", 1), |_| Err(Stop::Declined("no".into())));
    assert_eq!(group.resume(u64::MAX).unwrap_err().to_string(), "picky stopped: no");
}

#[test]
fn a_constant_is_set_by_name_and_within_its_range() {
    rotor_runtime::tunable! {
        /// For this test.
        SIZE: "test.size" = 3, 1..=9;
    }
    assert_eq!(tuning::set("test.size", 10).unwrap_err(), "`test.size` must be from 1 to 9");
    assert!(tuning::set("test.colour", 1).is_err());
    assert_eq!((tuning::set("test.size", 9), SIZE.get()), (Ok(()), 9));
}
