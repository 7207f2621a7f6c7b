//! `certify` accepts sound evidence and nothing else.

use crate::{Folder, assert_mentions};

/// Written without the engine: `memory.btor2`, with 1 stored in cell 1.
const WITNESS: &str = "sat\nb1\n@0\n0 01\n1 00000001\n@1\n.\n";

/// Bit 0 stays clear, so bit 1, which copies it, does too. The property alone is not inductive.
const PIPELINE: &str = "\
1 sort bitvec 1
2 zero 1
3 state 1
4 state 1
5 init 1 3 2
6 init 1 4 2
7 next 1 3 3
8 next 1 4 3
9 or 1 3 4
10 bad 4
";

#[test]
fn what_solve_writes_is_valid() {
    let folder = Folder::new();
    for (model, property, status, kind) in [
        ("counter.btor2", "", 1, "witness"),
        ("memory.btor2", "--property b1", 1, "witness"),
        ("memory.btor2", "--property b0", 0, "certificate"),
        ("arbiter.btor2", "", 0, "certificate"),
    ] {
        folder.json(&format!("solve-btor2 {model} {property} --{kind} evidence"), status);
        let answer = folder.json(&format!("certify {model} evidence {property}"), 0);
        assert_eq!([&answer["verdict"], &answer["evidence"]], ["valid", kind]);
    }
}

#[test]
fn a_mutated_witness_is_invalid() {
    let folder = Folder::new();
    folder.write("witness", WITNESS);
    let answer = folder.json("certify memory.btor2 witness", 0);
    assert_eq!(answer["meaning"], "b1 is reached at step 1");
    let answer = folder.json("certify memory.btor2 witness --property b0", 1);
    assert_mentions(&answer["reason"], "not about b0");

    for (old, new, reason) in [
        ("0 01", "0 10", "b1 holds at no step"),
        ("00000001", "00000000", "b1 holds at no step"),
        ("@1\n", "", "b1 holds at no step"),
        ("b1", "b0 b1", "b0 holds at no step"),
        ("b1\n", "", "names no property"),
        ("b1", "b2", "witness: line 2: the model has no property"),
        ("@0", "#0\n0 [01] 00000001\n@0", "contradicts the model"),
        (".\n", "", "without its final `.`"),
        (".\n", ".\nsat\nb0\n@0\n.\n", "b0 holds at no step"),
    ] {
        folder.write("witness", WITNESS.replace(old, new));
        let answer = folder.json("certify memory.btor2 witness", 1);
        assert_eq!(answer["verdict"], "invalid");
        assert_mentions(&answer["reason"], reason);
    }
}

#[test]
fn a_mutated_certificate_is_invalid() {
    let folder = Folder::new();
    folder.write("model", PIPELINE);
    let certificate = PIPELINE.replace("bad 4", "bad 9");
    folder.write("proof", &certificate);
    assert_eq!(folder.json("certify model proof", 0)["verdict"], "valid");

    for (old, new) in [
        ("bad 9", "bad 4"),
        ("bad 9", "bad 3"),
        ("bad 9", "bad -2"),
        ("10 bad 9\n", ""),
        ("init 1 3 2", "init 1 3 -2"),
        ("next 1 4 3", "next 1 4 2"),
        ("10 bad 9", "10 bad 9\n11 constraint 2"),
    ] {
        folder.write("proof", certificate.replace(old, new));
        assert_eq!(folder.json("certify model proof", 1)["verdict"], "invalid", "{old} -> {new}");
    }
    folder.write("proof", certificate.replace("init 1 3 2", "init 1 3 -3"));
    folder.run("certify model proof").assert_error("proof: line 5: cyclic `init`");
}

/// Cells that start clear are copied to each other, so none is ever set.
const COPIES: &str = "1 sort bitvec 1\n2 sort bitvec 32\n3 sort array 2 1\n4 zero 1\n5 state 3\n\
    6 init 3 5 4\n7 input 2\n8 input 2\n9 read 1 5 7\n10 write 3 5 8 9\n11 next 3 5 10\n";

#[test]
fn a_quantified_certificate_needs_its_instance_and_a_variable_that_is_free() {
    let folder = Folder::new();
    folder.write("model", format!("{COPIES}12 bad 9\n"));
    let certificate = format!(
        "{COPIES}12 state 2 forall\n13 next 2 12 12\n14 read 1 5 12\n15 bad 14\n16 output 7 instance\n"
    );
    folder.write("proof", &certificate);
    assert_eq!(folder.json("certify model proof", 0)["verdict"], "valid");

    for (old, new, reason) in [
        ("7 instance", "7", "property check"),
        ("7 instance", "8 instance", "property check"),
        ("2 forall", "2", "property check"),
        ("7 instance", "9 instance", "sorts"),
        ("2 12 12", "2 12 7", "its own `next`"),
        ("7 instance\n", "7 instance\n17 zero 2\n18 init 2 12 17\n", "no `init`"),
        ("7 instance\n", "7 instance\n17 constraint -14\n", "reads a `forall`"),
        ("7 instance\n", "7 instance\n17 state 1\n18 next 1 17 14\n", "reads a `forall`"),
    ] {
        folder.write("proof", certificate.replace(old, new));
        assert_mentions(&folder.json("certify model proof", 1)["reason"], reason);
    }

    folder.write("model", format!("{}12 bad 9\n", COPIES.replace("5 8 9", "5 8 4")));
    let answer =
        folder.json("solve-btor2 model --engine cegar --certificate found --timeout 60", 0);
    assert_mentions(&answer["warnings"][0], "only `rotor certify`");
    assert_eq!(folder.json("certify model found", 0)["verdict"], "valid");
    let setting = COPIES.replace("5 8 9", "5 8 -9");
    folder.write("model", format!("{setting}12 bad 9\n"));
    folder.write("proof", certificate.replace(COPIES, &setting));
    assert_mentions(&folder.json("certify model proof", 1)["reason"], "step check");
}

#[test]
fn a_certificate_that_is_slow_to_check_is_written_with_a_warning() {
    let folder = Folder::new();
    let wide = "1 sort bitvec 1\n2 sort bitvec 4096\n3 zero 2\n4 state 2\n5 init 2 4 3\n6 input 2\n\
        7 and 2 4 6\n8 next 2 4 7\n9 redor 1 4\n10 bad 9\n";
    folder.write("model", wide);
    let flags = "--tune certificate.min-checking-ticks=1 --tune certificate.checking-percent=0";
    let answer = folder.json(&format!("solve-btor2 model --jobs 1 --certificate proof {flags}"), 0);
    assert_mentions(&answer["warnings"][0], "`rotor certify` does that");
    assert_eq!(folder.json("certify model proof", 0)["verdict"], "valid");
}

#[test]
fn a_certificate_does_not_carry_over_to_an_unsafe_model() {
    let folder = Folder::new();
    folder.json("solve-btor2 arbiter.btor2 --certificate proof", 0);
    folder.write("greedy", folder.read("arbiter.btor2").replace("next 1 7 12", "next 1 7 4"));
    assert_eq!(folder.json("certify greedy proof", 1)["verdict"], "invalid");

    folder.json("solve-btor2 memory.btor2 --property b0 --certificate proof", 0);
    assert_eq!(folder.json("certify memory.btor2 proof", 1)["verdict"], "invalid");
}

#[test]
fn a_claim_about_justice_needs_a_fair_loop() {
    let folder = Folder::new();
    folder.write("live", "1 sort bitvec 1\n2 input 1\n3 state 1\n4 next 1 3 2\n5 justice 1 3\n");
    let certify = |steps: &str, status| {
        folder.write("witness", format!("sat\nj0\n#0\n0 0\n{steps}.\n"));
        folder.json("certify live witness", status)
    };
    assert_mentions(&certify("@0\n0 1\n@1\n0 1\n", 0)["meaning"], "a loop from step 1");
    assert_mentions(&certify("@0\n0 1\n", 1)["reason"], "leads back to no earlier state");
    assert_mentions(&certify("@0\n0 0\n", 1)["reason"], "never holds in the loop");
}

#[test]
fn a_certificate_leaves_justice_open() {
    let folder = Folder::new();
    folder.write("live", folder.read("arbiter.btor2") + "20 justice 1 6\n");
    folder.json("solve-btor2 live --property b0 --certificate proof", 0);
    assert_eq!(folder.json("certify live proof --property b0", 0)["verdict"], "valid");
    assert_mentions(&folder.json("certify live proof", 2)["reason"], "justice");
}

#[test]
fn a_proof_of_justice_has_a_certificate_in_either_language() {
    let folder = Folder::new();
    // A counter that stops at its last value. The condition is that it has not.
    let counter = "1 sort bitvec 1\n2 sort bitvec 32\n3 zero 2\n4 state 2\n5 init 2 4 3\n6 redand 1 4\n\
                   7 inc 2 4\n8 ite 2 6 4 7\n9 next 2 4 8\n10 justice 1 -6\n";
    folder.write("live.btor2", counter);
    folder.write("wraps.btor2", counter.replace("next 2 4 8", "next 2 4 7"));
    for name in ["live", "wraps"] {
        assert_eq!(folder.run(&format!("convert {name}.btor2 -o {name}.aag")).status, Some(0));
    }
    for language in ["btor2", "aag"] {
        folder.json(&format!("solve live.{language} --certificate proof.{language}"), 0);
        let answer =
            folder.json(&format!("certify live.{language} proof.{language} --property j0"), 0);
        assert_mentions(&answer["meaning"], "j0 is never violated");
        folder.json(&format!("certify live.{language} proof.{language}"), 0);
        folder.json(&format!("certify wraps.{language} proof.{language}"), 1);
    }
}

#[test]
fn the_competitions_command_writes_one_of_two_files() {
    let folder = Folder::new();
    folder.write("fails.aag", "aag 1 0 1 0 0 1\n2 3\n2\n");
    folder.write("holds.aag", "aag 1 0 1 0 0 1\n2 2\n2\n");
    for (model, line, status) in [("fails", "sat", 1), ("holds", "unsat", 0)] {
        let run = folder.run(&format!("hwmcc {model}.aag {model}.sat {model}.unsat"));
        assert_eq!((run.stdout.trim(), run.status), (line, Some(status)));
        folder.json(&format!("certify {model}.aag {model}.{line}"), 0);
    }
}
