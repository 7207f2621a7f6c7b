//! Witness circuits, as Certifaiger reads them.

use fastrand::Rng;
use rotor::{Certification, Design, Evidence, Monitor, Options, ReadOptions, Verdict};

use crate::{Folder, assert_mentions};

/// The first latch toggles. The second stays clear, and is the bad state.
const MODEL: &str = "aag 2 0 2 0 0 1\n2 3\n4 4\n4\n";
/// One latch that stays clear, and one that stays set. Each is bad when it does not.
const CLEAR: &str = "aag 1 0 1 0 0 1\n2 2\n2\n";
const SET: &str = "aag 1 0 1 0 0 1\n2 2 1\n3\n";

/// The reason, after checking the exit status.
#[track_caller]
fn certify(model: &str, certificate: &str, status: i32) -> serde_json::Value {
    let folder = Folder::new();
    folder.write("model", model);
    folder.write("proof", certificate);
    folder.json("certify model proof", status)["reason"].take()
}

#[test]
fn the_name_of_the_file_chooses_the_encoding() {
    let folder = Folder::new();
    folder.write("model", MODEL);
    for (name, header) in [("it.aig", "aig "), ("it.aag", "aag "), ("it", "aag ")] {
        folder.json(&format!("solve model --certificate {name}"), 0);
        assert!(std::fs::read(folder.path(name)).unwrap().starts_with(header.as_bytes()));
        folder.json(&format!("certify model {name}"), 0);
    }
    folder.json("solve model --all-properties --certificate it.aig", 0);
    assert!(std::fs::read(folder.path("it.b0.aig")).unwrap().starts_with(b"aig "));
    let run = folder.run("solve arbiter.btor2 --certificate it.aig");
    assert!(run.stderr.contains("the certificate is in BTOR2"), "{run:?}");
}

#[test]
fn each_fairness_condition_has_a_counterpart_that_always_holds() {
    let folder = Folder::new();
    folder.write("fair", "aag 2 1 1 0 0 1 0 0 2\n2\n4 4\n4\n2\n3\n");
    folder.json("solve fair --certificate proof", 0);
    let circuit =
        aiger::parse(folder.read("proof").as_bytes(), &btor2::Meter::unlimited()).unwrap();
    assert_eq!(Vec::from_iter(circuit.fairness.iter().map(|it| it.term)), [btor2::Term::TRUE; 2]);
    folder.json("certify fair proof", 0);
}

#[test]
fn a_mapping_is_read_in_each_of_its_forms() {
    for (circuit, mapping, status) in [
        (CLEAR, "", 1),
        (CLEAR, "l0 =4\n", 0),
        (CLEAR, "l0 = 4\n", 0),
        (CLEAR, "l0 stuck =  4 < 2\n", 0),
        (CLEAR, "l0 = 5\n", 1),
        (SET, "l0 = 5\n", 0),
        (CLEAR, "c\nby hand\nMAPPING 1\n2 4\nthe end\n", 0),
        (CLEAR, "c\nMAPPING 1\n3 5\n", 0),
        (SET, "c\nMAPPING 1\n3 4\n", 0),
        (SET, "c\nMAPPING 1\n2 4\n", 1),
        // A whole comment comes before the symbols, and those before the positions.
        (CLEAR, "l0 = 2\nc\nMAPPING 1\n2 4\n", 0),
        (CLEAR, "l0 = 4\nc\nMAPPING 0\n", 1),
        (CLEAR, "l0 = 4\nc\nMAPPING 2\n2 2\n", 0),
        (CLEAR, "l0 = 4\nc\nMAPPING is by symbol\n", 0),
        (MODEL, "l0 =toggle\n", 0),
    ] {
        certify(MODEL, &format!("{circuit}{mapping}"), status);
    }
    assert_mentions(&certify(MODEL, &format!("{CLEAR}l0 = 7\n"), 1), "7 is no input or latch");

    let folder = Folder::new();
    folder.write("model", MODEL);
    folder.write("binary", b"aig 2 0 1 0 1 1\n2\n4\n\x02\x01c\nMAPPING 1\n2 4\n");
    folder.json("certify model binary", 0);
    folder.write("faulty", format!("{CLEAR}c\nMAPPING 1\n8 4\n"));
    folder.run("certify model faulty").assert_error("line 6: literal 8 is not defined");
}

#[test]
fn a_gate_may_simulate_a_latch() {
    // The first latch starts at any value, and must be clear once the second is set. In the
    // circuit it is an input that a latch masks after the first step.
    let model = "aag 3 0 2 0 1 1\n2 0 2\n4 1\n6\n6 4 2\n";
    let circuit = "aag 3 1 1 0 1 1\n2\n4 0 1\n0\n6 4 2\nc\nMAPPING 2\n6 2\n4 5\n";
    certify(model, circuit, 0);
    assert_mentions(&certify(&model.replace("2 0 2", "2 1 2"), circuit, 1), "mapping check");
    // A false entry does no harm if the proof does not need it.
    certify(MODEL, &format!("{CLEAR}c\nMAPPING 2\n2 4\n0 2\n"), 0);
}

#[test]
fn a_mapping_that_cannot_hold_proves_nothing() {
    let toggle_is_bad = "aag 2 0 2 0 0 1\n2 3\n4 4\n2\n";
    certify(toggle_is_bad, &format!("{CLEAR}c\nMAPPING 1\n0 2\n"), 1);
    certify(toggle_is_bad, &format!("{CLEAR}c\nMAPPING 2\n2 4\n2 2\n"), 1);
    let inputs_differ = "aag 3 2 0 0 1 1\n2\n4\n6\n6 5 2\n";
    certify(inputs_differ, "aag 1 1 0 0 0 1\n2\n0\nc\nMAPPING 2\n2 2\n2 4\n", 1);
    certify(inputs_differ, "aag 4 2 0 0 2 1\n2\n4\n0\n6 4 2\n8 4 2\nc\nMAPPING 2\n6 2\n8 4\n", 1);
}

/// One input, two latches and two gates.
fn random_circuit(random: &mut Rng) -> String {
    let latches = [4, 6].map(|own| {
        let resets = [0, 0, 1, own, random.u32(..own)];
        format!("{own} {} {}\n", random.u32(..12), resets[random.usize(..5)])
    });
    let gates = [8, 10].map(|own| format!("{own} {} {}\n", random.u32(2..own), random.u32(2..own)));
    let bad = [0, random.u32(4..11)][random.usize(..2)];
    format!("aag 5 1 2 0 2 1\n2\n{}{bad}\n{}", latches.concat(), gates.concat())
}

#[test]
fn no_random_mapping_proves_an_unsafe_model() {
    let (options, monitor, mut valid) = (Options::default(), Monitor::default(), 0);
    for seed in crate::seeds(1000) {
        let random = &mut Rng::with_seed(seed);
        let (model, count) = (random_circuit(random), random.u32(1..4));
        let mut circuit = random_circuit(random) + &format!("c\nMAPPING {count}\n");
        circuit.extend((0..count).map(|_| format!("{} {}\n", random.u32(..12), random.u32(2..8))));

        let design = Design::parse("model", model.as_bytes(), &ReadOptions::default()).unwrap();
        let evidence = Evidence::parse("proof", circuit.as_bytes()).unwrap();
        let checked = design.model().unwrap().certify(&evidence, &options, &monitor).unwrap();
        if let Certification::Valid(_) = checked {
            let verdict = design.solve(&options, &monitor).unwrap().verdict;
            assert_eq!(verdict, Verdict::Proved, "{model}{circuit}");
            valid += 1;
        }
    }
    assert!(valid > 10, "{valid}");
}
