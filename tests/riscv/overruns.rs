//! Random programs on one byte of input. QEMU runs each on all 256 with explicit checks, and
//! `rotor check` has to find just the lines and the checks that fail there.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::*;

const OBJECTS: [&str; 5] = ["local", "wide", "global", "block", "zeros"];

fn number(random: &mut Rng) -> String {
    let source = random.choice(["x", "y", "(x ^ y)", "(x >> 4)", "(x * 7)"]).unwrap();
    match random.u32(..8) {
        0 => format!("({source} == {} ? {} : 1)", random.u8(..), random.i32(-70..70)),
        1 => format!("({source} % {} - 1)", random.u32(2..8)),
        _ => format!("({source} % {})", random.u32(2..7)),
    }
}

fn statement(random: &mut Rng) -> String {
    let (object, index) = (random.choice(OBJECTS).unwrap(), number(random));
    let guard = format!("if (x {} {})", random.choice(["<", ">", "&"]).unwrap(), random.u8(..));
    // Only an index that is added to the start of an array may go past its red zone.
    let near = format!("(x % {} - {})", random.u32(2..8), random.u32(..8) / 7);
    let shape = random.choice(["STEPPED", "FROM_END"]).unwrap();
    match random.u32(..18) {
        12 | 13 => format!("{guard} {shape}({object}, {near}) = y + 1;"),
        14 | 15 => format!("y = {shape}({object}, {near}) & 255;"),
        16.. => format!("{guard} COPY({object}, {near});"),
        0 => format!("{guard} FREE({});", random.choice(["block", "zeros"]).unwrap()),
        1 => format!("{guard} y = DIVIDE(200, {index}) & 255;"),
        2 => format!("ASSERT(y != {});", random.u32(..8)),
        3 => format!("for (int i = 0; i < {index}; i++) AT({object}, i) = i;"),
        4 => format!("{guard} FILL({object}, {index} & 7);"),
        5..9 => format!("{guard} AT({object}, {index}) = y + 1;"),
        _ => format!("y = AT({object}, {index}) & 255;"),
    }
}

fn agree_with_qemu(seed: u64, flags: &str) {
    let (mut random, folder) = (Rng::with_seed(seed), Folder::new());
    let body: Vec<_> = (0..8).map(|_| statement(&mut random)).collect();
    let frame = std::fs::read_to_string(fixture("overruns.c")).unwrap();
    folder.write("a.c", &frame.replace("STATEMENTS", &body.join("\n")));
    folder.tool(&format!("{LINUX_GCC} -static -w -DORACLE a.c -o oracle"));
    let printed = folder.tool("qemu-riscv64 oracle");
    let by_input: Vec<&str> = printed.lines().collect();
    assert_eq!(by_input.len(), 256);

    let answer = folder.ask(&format!("check a.c --all-properties {flags}"));
    let mut found = BTreeSet::new();
    for failure in answer["failures"].as_array().into_iter().flatten() {
        let told = format!("{} {}", failure["check"].as_str().unwrap(), failure["place"]["line"]);
        let input: usize = failure["inputs"]["x"].as_str().unwrap().parse().unwrap();
        assert_eq!(by_input[input], told, "seed {seed}: {body:#?}");
        found.insert(by_input[input]);
    }
    let expected: BTreeSet<_> = by_input.iter().copied().filter(|&line| line != "fine").collect();
    assert_eq!(found, expected, "seed {seed}: {body:#?} {answer}");
    assert_eq!(answer["verdict"], if expected.is_empty() { "proved" } else { "reachable" });
}

#[test]
fn the_same_failures_are_found() {
    let builds = ["-O0", "-O2", "-O0 --layer 2", "-O0 --compiler clang"];
    (0..8 * seeds().end)
        .zip(builds.iter().cycle())
        .for_each(|(seed, flags)| agree_with_qemu(seed, flags));
}
