//! Choosing instances, reading commands and judging verdicts.

use crate::{Bench, CAT};

#[test]
fn tools_take_turns_on_each_instance() {
    let bench = Bench::new();
    bench.script("peer", r#"[ "$2" = --limit=7 ] && cat "$1"; exit 20"#);
    let tools = format!("{CAT} --tool 'peer=./peer {{model}} --limit={{timeout}}' --timeout 7");
    bench.run(&tools, 0).has("[6/6] peer proved").has("| peer | 2 | 1 | 1 |");
    assert_eq!(bench.stored("/tool"), ["cat", "peer"].repeat(3));
}

#[test]
fn instances_are_selected() {
    for (selection, name) in [
        ("--suite smoke", "x/safe"),
        ("--suite quick", "x/buggy"),
        ("--track array", "x/open"),
        ("--match ugg", "x/buggy"),
    ] {
        Bench::new().run(&format!("{CAT} {selection}"), 0).has("[1/1]").has(name);
    }
    let bench = Bench::new();
    bench.run(&format!("{CAT} --sample 1 --seed 5"), 0);
    bench.run(&format!("{CAT} --sample 2 --seed 5"), 0).has("resuming: 1 of 2");
}

#[test]
fn a_wrong_verdict_fails_the_run_and_its_resumption() {
    let bench = Bench::new();
    bench.script("optimist", "echo unsat");
    for _ in 0..2 {
        bench.run("--tool 'o=./optimist {model}'", 1).has("failed: o on x/buggy: wrong verdict");
    }
    bench.call("compare out.jsonl", 1).has("wrong verdict");
}

#[test]
fn a_contradiction_fails_the_run() {
    let bench = Bench::new();
    bench.script("say", "echo $2");
    bench.run("--match open --tool 'a=./say {model} sat'", 0);
    bench.run("--match open --tool 'b=./say {model} unsat'", 1).has("contradiction on x/open");
}

#[test]
fn a_bounded_answer_is_neither_wrong_nor_a_solution() {
    let bench = Bench::new();
    bench.script("bmc", "echo 'verdict  : unreachable'");
    bench.run("--tool 'b=./bmc {model}'", 0);
    bench.run("--tool 'b=./bmc {model}' --require-solved", 1).has("did not solve x/safe");
    bench.run(&format!("{CAT} --track bv --require-solved"), 0);
}

#[test]
fn a_crash_is_recorded_with_its_last_words() {
    let bench = Bench::new();
    bench.script("broken", "echo oops >&2; exit 3");
    bench.run("--suite smoke --tool 'b=./broken {model}'", 0).has("exit status: 3: oops");
    assert_eq!(bench.stored("/status"), ["crash"]);
}

#[test]
fn bad_arguments_are_refused_before_anything_runs() {
    let bench = Bench::new();
    for (arguments, cause) in [
        ("--tool 'cat {model}'", "NAME=COMMAND"),
        ("--tool 'a=cat'", "lacks {model}"),
        ("--tool 'a=cat {modle}'", "{modle} is none of"),
        ("--tool 'a=./absent {model}'", "no executable `./absent`"),
        ("--tool 'a=cat {model} {certificate}'", "needs --certify"),
        ("--tool 'a=cat {model} {witness}' --btorsim ./absent", "needs --btorsim"),
        ("--tool 'cat=cat -u {model}'", "two tools"),
        ("--timeout nan", "seconds"),
        ("--match nothing", "no instance matches"),
    ] {
        bench.run(&format!("{CAT} {arguments}"), 2).has(cause);
    }
    assert!(!bench.path("out.jsonl").exists());
}
