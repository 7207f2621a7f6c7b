//! `--statistics`, `-v`, `--tune`, and the configuration that has answered.

use serde_json::Value;

use crate::{ENDLESS, Folder, assert_mentions};

#[track_caller]
fn row<'a>(answer: &'a Value, table: &str, name: &str) -> &'a Value {
    let mut rows = answer["statistics"][table].as_array().unwrap().iter();
    rows.find(|row| row["name"] == name).unwrap_or_else(|| panic!("no {name} in {answer}"))
}

fn count(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

#[test]
fn statistics_give_the_effect_of_each_pass_and_the_work_of_each_engine() {
    let folder = Folder::new();
    let twins = "1 sort bitvec 1\n2 input 1\n3 zero 1\n4 state 1\n5 state 1\n6 init 1 4 3\n\
                 7 init 1 5 3\n8 next 1 4 2\n9 next 1 5 2\n10 and 1 4 5\n11 bad 10\n";
    folder.write("twins", twins);
    let answer = folder.json("solve twins --engine bmc --statistics", 1);
    let pass = row(&answer, "passes", "state correspondence");
    assert_eq!([&pass["before"], &pass["after"]].map(|size| count(&size["states"])), [2, 1]);
    assert!(pass["seconds"].as_f64() > Some(0.0));

    let answer = folder.json("solve arbiter.btor2 --engine ic3 --jobs 1 --statistics", 0);
    let ic3 = row(&answer, "engines", answer["configuration"].as_str().unwrap());
    assert!(["queries", "lemmas", "depth"].iter().all(|key| count(&ic3[key]) > 0), "{ic3}");
    assert!(ic3["seconds"].as_f64() > Some(0.0) && ic3["memory_bytes"].is_u64(), "{ic3}");
    assert!(folder.json("solve arbiter.btor2", 0).get("statistics").is_none());
}

#[test]
fn statistics_follow_the_report_even_at_a_limit() {
    let folder = Folder::new();
    folder.write("endless", ENDLESS);
    let run = folder.run("solve endless --engine bmc --timeout 2 --statistics");
    let sections = Vec::from_iter(run.stdout.split("\n\n"));
    let [report, passes, engines] = sections[..] else { panic!("{run:?}") };
    assert!(report.starts_with("verdict  : unknown") && passes.contains(" 1 -> 1 "), "{run:?}");
    assert!(engines.starts_with("engine ") && engines.contains("\nbmc "), "{run:?}");
}

#[test]
fn many_properties_and_certificates_have_statistics_too() {
    let folder = Folder::new();
    let answer =
        folder.json("solve memory.btor2 --all-properties --certificate it --statistics", 1);
    assert_eq!(answer["properties"].as_array().unwrap().len(), 2);
    row(&answer, "engines", "main");
    let checked = folder.json("certify memory.btor2 it.b0 --property b0 --statistics", 0);
    row(&checked, "engines", "main");
}

#[test]
fn the_log_goes_to_standard_error_and_grows_with_its_level() {
    let folder = Folder::new();
    let [quiet, passes, depths] = ["", "-v", "-vv"].map(|flag| {
        let run = folder.run(&format!("solve counter.btor2 --engine bmc --json {flag}"));
        assert_eq!(run.json(1)["step"], 10);
        run.stderr
    });
    assert_eq!(quiet, "");
    assert!(
        passes.contains("reading the model") && passes.contains("cone of influence"),
        "{passes}"
    );
    assert!(!passes.contains("depth=") && depths.contains("depth="), "{depths}");
}

#[test]
fn a_weight_of_zero_leaves_the_answer_to_another_configuration() {
    let folder = Folder::new();
    let solve = |flags: &str| format!("solve counter.btor2 --engine bmc --jobs 1 {flags}");
    let plain = folder.json(&solve("--tune weight.bmc.diagrams=0"), 1);
    assert_eq!([&plain["backend"], &plain["configuration"]], ["bmc", "bmc"]);
    let narrow = folder.json(&solve("--tune weight.bmc=0"), 1);
    assert_eq!([&narrow["backend"], &narrow["configuration"]], ["bmc", "bmc.diagrams"]);
    let text = folder.run(&solve("--tune weight.bmc=0")).stdout;
    assert!(text.contains("backend  : bmc\nconfig   : bmc.diagrams\n"), "{text}");
    folder.json(&solve("--tune weight.bmc=0 --tune weight.bmc.diagrams=0"), 2);
}

#[test]
fn every_listed_constant_can_be_set_within_its_range_only() {
    let folder = Folder::new();
    let list = folder.run("--list-tuning").stdout;
    let rows = Vec::from_iter(list.lines().skip(1).map(|it| Vec::from_iter(it.split_whitespace())));
    assert!(rows.iter().any(|row| row[0] == "weight.bmc" && row[2] == "0..1000"), "{list}");
    let defaults = String::from_iter(rows.iter().map(|it| format!(" --tune {}={}", it[0], it[1])));
    folder.json(&format!("solve arbiter.btor2 {defaults}"), 0);
    for (setting, message) in [
        ("weight.bmc=1001", "must be from 0 to 1000"),
        ("magic=1", "no tuning constant is called `magic`"),
        ("weight.bmc", "a whole number"),
    ] {
        let refusal = folder.json(&format!("solve arbiter.btor2 --tune {setting}"), 2);
        assert_mentions(&refusal["error"], message);
    }
}
