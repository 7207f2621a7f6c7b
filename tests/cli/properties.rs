//! Justice, and a verdict for each of many properties.

use std::io::{BufRead, BufReader};
use std::process::Command;
use std::time::Duration;

use crate::{ENDLESS, Folder, Run, assert_mentions, signal};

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

/// `b0` fails at once, and so many others are not decided.
fn one_fails(others: usize) -> String {
    let others = (12..12 + others).map(|id| format!("{id} bad 8\n"));
    let counter = ENDLESS.replace("9 bad 8\n", "");
    format!("{counter}10 input 1\n11 bad 10\n{}", String::from_iter(others))
}

#[test]
fn a_failure_is_kept_however_long_the_report_takes() {
    let folder = Folder::new();
    folder.write("model", one_fails(30_000));
    let mut child = folder.spawn("solve model --all-properties");
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.next().unwrap().starts_with("b0       : reachable"));
    signal(&child, "INT");
    // As a pager does, this leaves the pipe full for longer than any grace.
    std::thread::sleep(Duration::from_secs(1));
    assert_eq!(lines.last().unwrap(), "in all   : 1 reachable, 30000 unknown");
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn a_verdict_is_kept_when_its_evidence_stalls() {
    let folder = Folder::new();
    assert!(Command::new("mkfifo").arg(folder.path("pipe")).status().unwrap().success());
    // The witness is more than a pipe holds.
    folder.write("model", one_fails(1) + "20 sort bitvec 2000000\n21 input 20\n");
    let child = folder.spawn("solve model --all-properties --witness pipe --json");
    let _unread = std::fs::File::open(folder.path("pipe")).unwrap();
    signal(&child, "INT");
    let answer = Run::of(child).json(2);
    assert_eq!(answer["verdict"], "reachable");
    assert_eq!(answer["error"], "interrupted while writing the evidence");
    assert_eq!(answer["properties"][1]["verdict"], "unknown");
}

#[test]
fn each_of_many_properties_gets_its_own_shortest_failure() {
    let folder = Folder::new();
    // Each value of the input fails one line, except that the lines for odd values never fail.
    let line = |value: usize| {
        let [number, equal, bad] = [0, 1, 2].map(|offset| 10 + 3 * value + offset);
        format!("{number} constd 2 {value}\n{equal} eq 1 4 {number}\n{bad} bad {equal} is{value}\n")
    };
    let start = "1 sort bitvec 1\n2 sort bitvec 10\n3 input 2\n4 add 2 3 3\n";
    folder.write("model", start.to_owned() + &String::from_iter((0..600).map(line)));
    let answer = folder.json("solve model --all-properties --bound 1", 1);
    let properties = answer["properties"].as_array().unwrap();
    assert_eq!(properties.len(), 600);
    for (value, property) in properties.iter().enumerate() {
        assert_eq!(property["step"].as_u64(), value.is_multiple_of(2).then_some(0), "{property}");
        assert_mentions(&property["meaning"], &format!("b{value} (is{value})"));
    }
}

#[test]
fn a_hard_property_of_a_specification_holds_up_no_other() {
    let folder = Folder::new();
    let system = "{ var x : int  initial x = 0  transition x' = x + 1 }";
    let property = |(name, goal)| format!("property {name} : {system} models G({goal})\n");
    let properties = [("deep", "x < 1000000000000"), ("shallow", "x < 3")].map(property).concat();
    folder.write("mixed.sts", format!("specification S {{ {properties} }}"));
    let answer = folder.json("solve mixed.sts --tune sts.first-round-ticks=1000 --timeout 100", 1);
    assert_eq!(answer["property_name"], "shallow");
}

#[test]
fn assertions_and_covers_have_evidence_about_their_own_models() {
    let folder = Folder::new();
    let design = "module m(input clk); reg [2:0] n = 0; always @(posedge clk) n <= (n + 1) & 3;
        always @* begin assert (n != 5); assert (n != 2); cover (n == 3); cover (n == 6); end
        endmodule";
    folder.write("m.sv", design);
    let answer = folder.json("solve m.sv --all-properties --witness it --certificate it", 1);
    let verdicts = answer["properties"].as_array().unwrap().iter().map(|it| &it["verdict"]);
    assert_eq!(Vec::from_iter(verdicts), ["proved", "reachable", "reachable", "proved"]);
    for (kind, flag) in [("b", ""), ("c", "--cover")] {
        folder.write("model", folder.run(&format!("convert m.sv {flag}")).stdout);
        for bad in 0..2 {
            folder.json(&format!("certify model it.{kind}{bad} --property b{bad}"), 0);
        }
    }
}
