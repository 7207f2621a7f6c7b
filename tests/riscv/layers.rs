//! Holds every layer to the verdict and the step of layer 0.

use super::cases::{builds, cases};
use super::*;

/// More steps than any run of these fixtures takes.
const BOUND: u64 = 40;

fn agree(name: &str, flags: &str) {
    let folder = builds(name, &format!("{GCC} {BARE} {flags}"));
    for case in cases(name).iter().filter(|case| !case.arguments.contains("plain.elf")) {
        let ask = |layer: u32, bound: u64| {
            let answer = folder.ask(&format!("{} --layer {layer} --bound {bound}", case.arguments));
            (answer["verdict"].clone(), answer["step"].as_u64())
        };
        let reference = ask(0, BOUND);
        if !case.arguments.contains("counts_") {
            assert_eq!(
                reference.0,
                case.verdict.replace("proved", "unreachable"),
                "{}",
                case.arguments
            );
        }
        for layer in [1, 2, 3] {
            assert_eq!(ask(layer, BOUND), reference, "{} at layer {layer}", case.arguments);
        }
        if let Some(before) = reference.1.and_then(|step| step.checked_sub(1)) {
            assert_eq!(ask(3, before), ask(0, before), "{} up to step {before}", case.arguments);
        }
    }
}

#[test]
fn on_control() {
    agree("control.c", RV64_O2);
    agree("control.c", RV32_OS);
}

#[test]
fn on_memory() {
    agree("memory.c", RV32_OS);
}

#[test]
fn on_types() {
    agree("types.c", RV64_O2);
}

#[test]
fn on_pairs() {
    agree("pairs.c", RV32_OS);
}

#[test]
fn on_a_built_in_check() {
    let folder = Folder::new();
    folder.write("a.c", "int fail(const char *row, char index) { return 100 / row[index & 1]; }");
    folder.tool(&format!("{GCC} {BARE} {RV32_OS} a.c -o a.elf"));
    for (flags, check) in
        [("--check out-of-bounds", "out-of-bounds"), ("--elements 2", "division-by-zero")]
    {
        let answers = [0, 1, 2, 3].map(|layer| {
            let question =
                format!("check a.elf --function fail --bound 10 --layer {layer} {flags}");
            let answer = folder.expect(&question, "reachable");
            (answer["step"].clone(), answer["check"].clone())
        });
        assert!(
            answers.iter().all(|answer| *answer == answers[0] && answer.1 == check),
            "{answers:?}"
        );
    }
}

#[test]
fn on_the_shortest_way_through_a_loop() {
    let folder = Folder::with("loops.c", RV32_OS);
    let answers = [0, 1, 2, 3].map(|layer| {
        let question = "find-input a.elf --function triples --such-that 'result > 7' --bound 60";
        let answer = folder.expect(&format!("{question} --layer {layer}"), "reachable");
        (answer["step"].clone(), answer["inputs"]["n"].clone())
    });
    assert!(answers.iter().all(|answer| *answer == answers[0] && answer.1 == "3"), "{answers:?}");
}
