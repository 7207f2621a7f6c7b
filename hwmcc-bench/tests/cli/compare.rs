//! Reports, all made from results in format version 1. Never change the fixture: it stands for
//! the files that users have stored.

use crate::Bench;

const V1: &str = include_str!("../fixtures/v1.jsonl");

fn bench() -> Bench {
    let bench = Bench::new();
    bench.write("v1.jsonl", V1);
    bench
}

#[test]
fn version_1_opens_and_is_scored() {
    bench()
        .call("compare v1.jsonl", 0)
        .has("| old | 3 | 2 | 1 | 6.00 | 4001 | 0 | 1 | 0 | 0 | 0 |")
        .has("| new | 2 | 1 | 1 | 12.50 | 12 | 1 | 0 | 1 | 0 | 1 |")
        .has("| all | new | 4 | 2 | 12.50 | 4.00 | 2 | 0 |")
        .has("| bv/goel | old | 1 | 1 | 2.00 | 1.00 | 1 | 1 |")
        .has(r"| old | c\<b\>\|\* | proved | 2.00 |");
}

#[test]
fn a_virtual_best_is_scored_and_plotted() {
    let bench = bench();
    bench
        .call("compare v1.jsonl --best '<b>=new,old' --baseline new --plot p.svg", 0)
        .has(r"| all | \<b\> | 4 | 3 | 6.00 | 0.25 | 2 | 0 |");
    assert!(bench.read("p.svg").contains("&lt;b&gt; (3)"));
}

#[test]
fn the_gate_fails_on_lost_and_unrun_instances() {
    let bench = bench();
    bench.call("compare v1.jsonl --fail-on-loss", 1).has("new lost c<b>|*: timeout");
    bench.call("compare v1.jsonl --fail-on-loss --baseline new", 0);
    bench.call("compare v1.jsonl --fail-on-loss --match wolf", 0);
    bench.write("cut.jsonl", V1.lines().take(5).collect::<Vec<_>>().join("\n"));
    bench.call("compare v1.jsonl cut.jsonl --fail-on-loss", 1).has("cut:old lost b_2: not run");
}

#[test]
fn tools_that_are_not_named_are_neither_scored_nor_gated() {
    let bench = bench();
    bench.write("cut.jsonl", V1.lines().take(5).collect::<Vec<_>>().join("\n"));
    bench
        .call("compare v1.jsonl cut.jsonl --baseline v1:new --tool v1:old --fail-on-loss", 0)
        .has("| all | v1:old | 4 | 3 |")
        .lacks("cut:");
}

#[test]
fn the_unsolved_instances_are_a_manifest() {
    let bench = bench();
    let names = |tools: &str| {
        bench.call(&format!("compare v1.jsonl {tools} --unsolved left.tsv"), 0);
        let left = bench.read("left.tsv");
        left.lines().map(|row| row.split('\t').next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(names(""), ["name", "c<b>|*", "d_4"]);
    assert_eq!(names("--tool old"), ["name", "d_4"]);
}

#[test]
fn bad_input_is_explained() {
    let bench = bench();
    for (from, to, message) in [
        ("\"version\":1", "\"version\":99", "bad.jsonl:1: format version 99"),
        ("\"timeout_seconds\":10.0", "\"timeout_seconds\":5.0", "its limits are 5 s"),
        ("\"crash\"", "\"boom\"", "bad.jsonl:11: bad entry"),
    ] {
        bench.write("bad.jsonl", V1.replace(from, to));
        bench.call("compare v1.jsonl bad.jsonl", 2).has(message);
    }
    bench.call("compare v1.jsonl --baseline x", 2).has("there are old, new");
    bench.call("compare v1.jsonl --tool x", 2).has("--tool: no tool `x`");
    bench.call("compare v1.jsonl --unsolved v1.jsonl", 2).has("must end in .tsv");
    bench.call("compare v1.jsonl --plot v1.jsonl", 2).has("must end in .svg");
}
