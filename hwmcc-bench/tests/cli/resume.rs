//! Continuing a results file, and refusing to.

use crate::{Bench, CAT};

#[test]
fn only_what_is_missing_is_run() {
    let bench = Bench::new();
    bench.run(CAT, 0);
    let whole = bench.read("out.jsonl");
    bench.write("out.jsonl", &whole[..whole.len() - 20]);
    bench.run(CAT, 0).has("resuming: 2 of 3").has("[3/3]");
    bench.write("out.jsonl", bench.read("out.jsonl").trim_end());
    bench.run(&format!("{CAT} --tool 'new=cat {{model}}'"), 0).has("resuming: 3 of 6");
    assert_eq!(bench.stored("/tool"), ["cat", "cat", "cat", "new", "new", "new"]);
}

#[test]
fn changed_limits_and_commands_are_refused() {
    let bench = Bench::new();
    bench.run(CAT, 0);
    let before = bench.read("out.jsonl");
    bench.run(&format!("{CAT} --timeout 5"), 2).has("its limits are 10 s");
    bench.run(&format!("{CAT} --memory-limit 500"), 2).has("its limits are");
    bench.run("--tool 'cat=cat -u {model}'", 2).has("a new name");
    assert_eq!(bench.read("out.jsonl"), before);
}

#[test]
fn a_rebuilt_tool_gets_a_warning() {
    let bench = Bench::new();
    bench.script("tool", "true");
    bench.run("--tool 't=./tool {model}'", 0).lacks("rebuilt");
    bench.script("tool", "false");
    bench.run("--tool 't=./tool {model}'", 0).has("`t` was rebuilt");
}

#[test]
fn other_files_are_left_alone() {
    let bench = Bench::new();
    for content in ["notes", "{\"a\":1}\n{\"b", "\n"] {
        bench.write("out.jsonl", content);
        bench.run(CAT, 2).has("out.jsonl:1: not a results file");
        assert_eq!(bench.read("out.jsonl"), content);
    }
}
