//! Under a cap on address space, a failed allocation aborts. So each run must stop before one.

use std::process::{Command, Stdio};

use rotor::{Design, Error, Model, ReadOptions};

use crate::{Folder, Run, assert_mentions};

/// `program` under `ulimit -v`, in the `folder`.
fn capped(folder: &Folder, megabytes: usize, program: &str, arguments: &str) -> Run {
    let script = format!("ulimit -v {}; exec \"$0\" {arguments}", megabytes << 10);
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, program]).current_dir(folder.path(""));
    Run::of(shell.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap())
}

fn capped_rotor(folder: &Folder, megabytes: usize, arguments: &str) -> Run {
    capped(folder, megabytes, env!("CARGO_BIN_EXE_rotor"), arguments)
}

fn lines(range: std::ops::Range<usize>, line: impl Fn(usize) -> String) -> String {
    range.map(|number| line(number) + "\n").collect()
}

/// Each constant takes 2 MB.
fn wide_constants() -> String {
    "1 sort bitvec 16777216\n".to_owned() + &lines(2..600, |id| format!("{id} constd 1 -{id}"))
}

/// So many nodes, which add an input to a state or flip it with that, and then a `bad` line.
fn chain(length: usize, bad: &str) -> String {
    let start = "1 sort bitvec 1\n2 sort bitvec 64\n3 input 2\n4 zero 2\n5 state 2\n6 init 2 5 4\n";
    let link = |id: usize| format!("{id} {} 2 {} 3\n", ["add", "xor"][id % 2], id - 1);
    let (links, end) = (String::from_iter((11..10 + length).map(link)), 10 + length);
    let [next, test, line] = [end, end + 1, end + 2];
    format!(
        "{start}10 inc 2 5\n{links}{next} next 2 5 {}\n{test} {bad} 1 5\n{line} bad {test}\n",
        end - 1
    )
}

#[test]
fn a_chain_too_long_for_gates_is_answered_or_left_open() {
    let folder = Folder::new();
    let solve = |bad, status| {
        folder.write("chain", chain(100_000, bad));
        capped_rotor(&folder, 1950, "solve chain --json --jobs 2").json(status)
    };
    assert_eq!(solve("redor", 1)["backend"], "simulation");
    assert_mentions(&solve("redand", 2)["reason"], "memory");
}

#[test]
fn reading_stops_at_the_default_limit_in_every_format() {
    let folder = Folder::new();
    folder.write("wide", wide_constants());
    folder.write("chain", chain(3_000_000, "redor"));
    folder.write("gates", format!("aig 9000001 1 0 0 9000000\n{}", "\x01\x01".repeat(9_000_000)));
    let properties = lines(0..350, |it| format!("property p{it} : s models G(true)"));
    let sum = "1 + ".repeat(5000);
    folder.write(
        "sts",
        format!("specification S {{ system s := {{ initial {sum}1 > 0 }} {properties} }}"),
    );
    for file in ["wide", "chain", "gates", "sts"] {
        let answer = capped_rotor(&folder, 300, &format!("solve {file} --json")).json(2);
        assert_eq!(answer["reason"], "memory limit while reading the model", "{file}");
    }
    for command in ["convert", "btor2-roundtrip"] {
        capped_rotor(&folder, 300, &format!("{command} wide"))
            .assert_error("wide: reading it takes more than the memory limit");
    }
}

#[test]
fn a_witness_too_large_to_read_is_not_invalid() {
    let folder = Folder::new();
    folder.write("model", "aag 1 1 0 0 0 1\n2\n2\n");
    folder.write("aiger", format!("1\nb0\n\n{}.\n", "1\n".repeat(2_000_000)));
    folder
        .write("btor2", format!("sat\nb0\n{}.\n", lines(0..2_000_000, |it| format!("@{it}\n0 1"))));
    for witness in ["aiger", "btor2"] {
        let run = capped_rotor(&folder, 500, &format!("certify model {witness} --json"));
        assert_mentions(&run.json(2)["reason"], "memory limit");
    }
}

/// It runs itself again under a cap.
#[test]
fn the_library_refuses_what_it_cannot_read() {
    const CAPPED: &str = "wide-constants-under-a-cap";
    if !std::fs::exists(CAPPED).unwrap() {
        let (folder, tests) = (Folder::new(), std::env::current_exe().unwrap());
        folder.write(CAPPED, wide_constants());
        let run = capped(&folder, 600, tests.to_str().unwrap(), "the_library_refuses_what");
        return assert!(run.status == Some(0) && run.stdout.contains("1 passed"), "{run:?}");
    }
    assert!(matches!(Model::read(CAPPED), Err(Error::MemoryLimit { .. })));
    let mut options = ReadOptions::default();
    let text = chain(100_000, "redor");
    assert!(Design::parse("chain", text.as_bytes(), &options).is_ok());
    options.memory_limit = Some(1);
    let refusal = Design::parse("chain", text.as_bytes(), &options);
    assert!(matches!(refusal, Err(Error::MemoryLimit { .. })));
}

#[test]
fn the_threads_of_the_engines_do_not_fill_the_cap() {
    let answer = capped_rotor(&Folder::new(), 250, "solve arbiter.btor2 --json --timeout 120");
    assert_eq!(answer.json(0)["warnings"], serde_json::json!([]));
}

#[test]
fn a_step_takes_no_memory_for_terms_that_only_the_first_step_needs() {
    let folder = Folder::new();
    // Each state starts as the one before it, and stays so.
    let state = |it: usize| {
        let (id, [init, next], before) = (3 * it, [3 * it + 1, 3 * it + 2], 3 * it - 3);
        format!("{id} state 1\n{init} init 1 {id} {before}\n{next} next 1 {id} {id}")
    };
    folder.write(
        "inits",
        format!("1 sort bitvec 1\n3 zero 1\n{}9001 bad 8997\n", lines(2..3000, state)),
    );
    let arguments = "solve inits --engine bmc --no-bvdd --bound 100000 --json";
    assert_eq!(capped_rotor(&folder, 1000, arguments).json(0)["verdict"], "unreachable");
}
