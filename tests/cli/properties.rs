//! Justice, and a verdict for each of many properties.

use std::io::{BufRead, BufReader};

use crate::{ENDLESS, Folder, assert_mentions};

/// A counter of two bits. It is zero again and again, but does not stay below three.
const CYCLE: &str = "\
1 sort bitvec 1
2 sort bitvec 2
3 zero 2
4 state 2
5 init 2 4 3
6 inc 2 4
7 next 2 4 6
8 redor 1 4
9 zero 1
10 state 1 started
11 init 1 10 9
12 next 1 10 -9
13 justice 1 -10 never_starts
14 justice 1 -8 returns
";

#[test]
fn a_lasso_names_its_loop() {
    let folder = Folder::new();
    folder.write("cycle", CYCLE);
    assert_eq!(folder.json("solve cycle --property never_starts", 0)["verdict"], "proved");
    assert_eq!(folder.json("solve cycle --bound 3", 0)["verdict"], "unreachable");
    let answer = folder.json("solve cycle --bound 4 --witness witness", 1);
    assert_mentions(&answer["meaning"], "j1 (returns), by repeating steps 1 to 4");
    assert_eq!(answer["loop"], 1);
    folder.json("certify cycle witness --property j1", 0);
    folder.json("certify cycle witness --property j0", 1);
}

#[test]
fn a_loop_is_repeated_until_every_state_comes_back_if_that_is_soon() {
    let folder = Folder::new();
    folder.write("soon", format!("{CYCLE}15 justice 1 10\n"));
    let answer = folder.json("solve soon --property j2", 1);
    assert!(answer["step"].as_u64() >= Some(4) && answer["warnings"][0].is_null(), "{answer}");
    folder.write("never", format!("{ENDLESS}10 input 1\n11 justice 1 10\n"));
    assert_mentions(&folder.json("solve never --property j0", 1)["warnings"][0], "do not repeat");
}

#[test]
fn each_property_gets_its_own_evidence() {
    let folder = Folder::new();
    let answer =
        folder.json("solve memory.btor2 --all-properties --witness it.wit --certificate proof", 1);
    let verdicts = answer["properties"].as_array().unwrap().iter().map(|it| &it["verdict"]);
    assert_eq!(Vec::from_iter(verdicts), ["proved", "reachable"]);
    assert_eq!(answer["property"], "b1");
    folder.json("certify memory.btor2 proof.b0 --property b0", 0);
    folder.json("certify memory.btor2 it.b1.wit --property b1", 0);
    assert!(!folder.path("it.wit").exists() && !folder.path("proof.b1").exists());
}

#[test]
fn the_evidence_of_one_property_does_not_replace_the_input() {
    let folder = Folder::new();
    folder.write("it.b1", folder.read("memory.btor2"));
    let answer = folder.json("solve it.b1 --all-properties --witness it", 2);
    assert_mentions(&answer["error"], "it is the input file");
    assert_eq!(folder.read("it.b1"), folder.read("memory.btor2"));
}

#[test]
fn a_hard_property_holds_up_no_other() {
    let folder = Folder::new();
    folder.write("mixed", format!("{ENDLESS}10 redor 1 4\n11 bad 10\n12 and 1 8 -10\n13 bad 12\n"));
    let mut child = folder.spawn("solve mixed --all-properties");
    let lines = BufReader::new(child.stdout.take().unwrap()).lines().take(2);
    let mut lines: Vec<String> = lines.map(Result::unwrap).collect();
    child.kill().and_then(|()| child.wait()).unwrap();
    lines.sort();
    assert!(lines[0].starts_with("b1       : reachable at step 1:"), "{lines:?}");
    assert!(lines[1].starts_with("b2       : proved:"), "{lines:?}");
}

#[test]
fn what_is_left_open_is_unknown() {
    let folder = Folder::new();
    folder.write("hard", format!("{ENDLESS}10 bad 8\n"));
    let answer = folder.json("solve hard --all-properties --timeout 0.2", 2);
    assert_mentions(&answer["reason"], "timeout");
}
