//! Stopping a tool, with all its children.

use std::process::Command;
use std::time::Duration;

use sysinfo::{Pid, ProcessStatus, ProcessesToUpdate, System};

use crate::Bench;

const TOOL: &str = "--suite smoke --tool 't=./tool {model}'";

/// Signals take a moment to arrive, so this waits, though not for as long as the child sleeps.
fn assert_child_ends(bench: &Bench) {
    let pid: Pid = bench.read("child").trim().parse().unwrap();
    let has_ended = || {
        std::thread::sleep(Duration::from_millis(20));
        let mut system = System::new();
        system.refresh_processes(ProcessesToUpdate::Some(&[pid]), true);
        system.process(pid).is_none_or(|child| child.status() == ProcessStatus::Zombie)
    };
    assert!((0..3000).any(|_| has_ended()));
}

#[test]
fn the_wall_limit_stops_a_tool() {
    let bench = Bench::new();
    bench.script("tool", "sleep 600");
    bench.run(&format!("{TOOL} --timeout 0.1"), 0);
    assert_eq!(bench.stored("/status"), ["timeout"]);
}

#[test]
fn no_child_outlives_its_tool() {
    let bench = Bench::new();
    bench.script("tool", "sleep 600 & echo $! > child; echo unsat");
    bench.run(TOOL, 0).has("t proved");
    assert_child_ends(&bench);
}

#[test]
fn the_memory_limit_counts_children_together() {
    let bench = Bench::new();
    let hog = "(x=$(head -c 8000000 /dev/zero | tr '\\0' x); sleep 600; echo $x) &";
    bench.script("tool", &format!("for i in 1 2 3 4 5 6; do {hog} done; wait"));
    bench.run(&format!("{TOOL} --timeout 100 --memory-limit 40"), 0);
    assert_eq!(bench.stored("/status"), ["out-of-memory"]);
}

#[test]
fn an_interrupt_kills_the_tool_and_records_nothing() {
    let bench = Bench::new();
    bench.script("tool", "sleep 600 & echo $! > child; kill -INT $PPID; wait");
    bench.run(&format!("{TOOL} --timeout 600"), 130).has("interrupted");
    assert_child_ends(&bench);
    assert!(bench.stored("/status").is_empty());
}

#[test]
fn no_tool_outlives_a_runner_that_is_killed() {
    let bench = Bench::new();
    bench.script("tool", "sleep 1; sleep 600 & echo $! > child; kill -KILL $PPID; wait");
    let mut runner = Command::new(env!("CARGO_BIN_EXE_hwmcc-bench"));
    let flags = "run --manifest manifest.tsv --cache cache --out out --corpus . --timeout 600";
    runner.args(shlex::split(&format!("{flags} {TOOL}")).unwrap()).current_dir(bench.path(""));
    assert_eq!(runner.env("TMPDIR", bench.path("")).output().unwrap().status.code(), None);
    assert_child_ends(&bench);
}
