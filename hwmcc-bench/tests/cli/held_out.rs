//! Choosing between the two corpora.

use std::fs;

use crate::{Bench, CAT};

#[test]
fn the_built_in_manifest_has_the_second_corpus_only_on_request() {
    let bench = Bench::new();
    let run = format!("run --corpus 'my corpus' --cache cache --out out.jsonl {CAT}");
    for (selection, count) in [
        ("", 531),
        ("--suite all", 531),
        ("--track bv", 244),
        ("--track array", 287),
        ("--suite smoke", 40),
        ("--suite quick", 90),
        ("--suite held-out", 249),
        ("--suite held-out --track bv", 67),
        ("--suite held-out --track array", 54),
        ("--suite held-out --track aig", 78),
        ("--suite held-out --track live", 50),
    ] {
        bench.call(&format!("{run} {selection}"), 2).has(&format!("lacks {count} of {count} "));
    }
    bench.call(&format!("{run} --track live"), 2).has("some do with --suite held-out");
}

#[test]
fn a_given_manifest_or_results_file_is_taken_whole() {
    let bench = Bench::new();
    bench.add("hard.aig", "2\nb0\n.\n", "aig\th\tunknown\theld-out");
    bench.run(&format!("{CAT} --suite all"), 0).has("[3/3]").lacks("x/hard");
    bench.run(CAT, 0).has("resuming: 3 of 4").has("x/hard");
    bench.call("compare out.jsonl --suite all", 0).lacks("aig/h");
    bench.call("compare out.jsonl --unsolved left.tsv", 0);
    assert!(bench.read("left.tsv").contains("\taig\th\tunknown\theld-out\n"));
    let run = format!("run --corpus 'my corpus' --cache cache --out left.jsonl {CAT}");
    bench.call(&format!("{run} --manifest left.tsv"), 0).has("[2/2]").has("x/hard");
}

#[test]
fn namesakes_in_two_tracks_are_told_apart() {
    let bench = Bench::new();
    bench.add("bv/core.btor2", "unsat\n", "bv\th\tproved\theld-out");
    bench.add("array/core.btor2", "sat\n", "array\th\treachable\theld-out");
    bench.run(&format!("{CAT} --suite held-out --require-solved"), 0).has("[2/2]");
    fs::remove_file(bench.path("my corpus/bv/core.btor2")).unwrap();
    bench.run(&format!("{CAT} --suite held-out"), 2).has("lacks 1 of 2 instances: x/bv/core");
}
