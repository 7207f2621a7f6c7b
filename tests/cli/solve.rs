//! Verdicts, and the flags that choose the question.

use serde_json::json;

use crate::{Folder, assert_mentions};

#[test]
fn the_text_has_one_line_for_each_key() {
    let run = Folder::new().run("solve-btor2 counter.btor2 --bound 20 --engine bmc --no-bvdd");
    let lines: Vec<_> =
        run.stdout.lines().filter(|line| !line.starts_with("elapsed  : ")).collect();
    let expected = [
        "verdict  : reachable",
        "bound    : 20",
        "step     : 10",
        "backend  : bmc",
        "property : b0",
        "meaning  : an execution reaches the bad state b0 (past_nine)",
    ];
    assert_eq!((run.status, &lines[..], &run.stderr[..]), (Some(1), &expected[..], ""));
}

#[test]
fn every_engine_decides_the_examples() {
    let folder = Folder::new();
    for engine in ["auto", "bmc", "kind", "ic3"] {
        let answer = folder.json(&format!("solve-btor2 counter.btor2 --engine {engine}"), 1);
        assert_eq!(answer["verdict"], "reachable");
        assert!(answer["step"].as_u64() >= Some(10) && answer["elapsed"].is_f64());
    }
    for engine in ["auto", "kind", "ic3"] {
        let answer = folder.json(&format!("solve-btor2 arbiter.btor2 --engine {engine}"), 0);
        assert_eq!(answer["verdict"], "proved");
    }
}

#[test]
fn the_largest_bound_counts_and_a_bounded_question_is_never_proved() {
    let folder = Folder::new();
    for (arguments, status, expected) in [
        ("counter.btor2 --bound 9 --bound 3", 0, json!(["unreachable", 9, null])),
        ("counter.btor2 --bound 3 --bound 10", 1, json!(["reachable", 10, 10])),
        ("arbiter.btor2 --bound 0", 0, json!(["unreachable", 0, null])),
        ("arbiter.btor2 --bound 5 --unbounded", 0, json!(["proved", null, null])),
        ("arbiter.btor2 --portfolio --jobs 1 --seed 7", 0, json!(["proved", null, null])),
    ] {
        let answer = folder.json(&format!("solve-btor2 {arguments}"), status);
        assert_eq!(json!([answer["verdict"], answer["bound"], answer["step"]]), expected);
    }
}

#[test]
fn a_property_is_chosen_by_position_or_by_name() {
    let folder = Folder::new();
    for (flag, status, property) in [
        ("", 1, "b1"),
        ("--property b0", 0, "b0"),
        ("--property cell0_changed", 0, "b0"),
        ("--property cell1_changed", 1, "b1"),
    ] {
        let answer = folder.json(&format!("solve-btor2 memory.btor2 {flag}"), status);
        assert_eq!(answer["property"], property);
    }
    let run = folder.run("solve-btor2 memory.btor2 --property b2");
    run.assert_error("no property is called `b2`; the model has b0 (cell0_changed), b1");
    folder.write("twins.btor2", folder.read("memory.btor2").replace("cell1", "cell0"));
    let run = folder.run("solve-btor2 twins.btor2 --property cell0_changed");
    run.assert_error("several properties");
}

#[test]
fn what_is_not_supported_is_unknown_with_the_reason() {
    let folder = Folder::new();
    let answer = folder.json("solve-btor2 arbiter.btor2 --engine bvdd --solver builtin", 2);
    assert_eq!(answer["verdict"], "unknown");
    assert_mentions(&answer["reason"], "diagrams");
}

#[test]
fn leaving_out_diagrams_keeps_the_verdict() {
    let folder = Folder::new();
    for flag in ["--no-bvdd", "--no-bvdd=reach", "--no-bvdd=frames,invariants,bmc"] {
        assert_eq!(folder.json(&format!("solve {flag} arbiter.btor2"), 0)["verdict"], "proved");
        assert_eq!(folder.json(&format!("solve {flag} counter.btor2 --bound 20"), 1)["step"], 10);
    }
    assert_mentions(&folder.json("solve arbiter.btor2 --no-bvdd=other", 2)["error"], "frames");
}

#[test]
fn the_format_is_recognised_by_the_content() {
    let folder = Folder::new();
    for (example, flags) in [
        ("arbiter.btor2", ""),
        ("handshake.aag", "--property b0"),
        ("bakery.sts", "--property modest --bound 2"),
        ("fifo.sv", ""),
    ] {
        let untidy = format!("\u{feff}\n{}", folder.read(example)).replace('\n', "\r\n");
        folder.write("design.txt", untidy.replace("  ", "\t"));
        folder.json(&format!("solve design.txt {flags}"), 0);
    }
    folder.run("solve arbiter.btor2 --top main").assert_error("it is not Verilog");
    folder.run("solve arbiter.btor2 memory.btor2").assert_error("only Verilog may come in several");
    folder.run("solve arbiter.btor2 --format aiger").assert_error("line 1: expected a header");
}

#[test]
fn an_empty_proof_says_so() {
    let folder = Folder::new();
    folder.write("vacuous.btor2", folder.read("counter.btor2") + "20 constraint 8\n");
    let answer = folder.json("solve-btor2 vacuous.btor2", 0);
    assert_mentions(&answer["meaning"], "no execution satisfies the constraints");
    folder.write("aimless.btor2", "1 sort bitvec 1\n2 input 1\n");
    assert_mentions(&folder.json("solve-btor2 aimless.btor2", 0)["warnings"][0], "no property");
}

#[test]
fn a_symbol_stays_text() {
    let folder = Folder::new();
    let name = "\"},\\\x1b[2Jé";
    folder.write("odd.btor2", format!("1 sort bitvec 1\n2 input 1\n3 bad 2 {name}\n"));
    assert_eq!(folder.json("solve-btor2 odd.btor2", 1)["property_name"], name);
    assert!(folder.run("solve-btor2 odd.btor2").stdout.contains("\\u{1b}[2Jé"));
}
