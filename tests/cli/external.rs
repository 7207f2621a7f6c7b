//! Racing other checkers, which shell scripts stand in for.

use std::process::Child;

use serde_json::{Value, json};

use crate::{
    ENDLESS, Folder, Run, assert_mentions, assert_no_init_reads_an_input, eventually, state_of,
};

/// It fails for the two prime factors of a number, which no solver finds in the time of a test.
/// `late` starts as `early`, so the two change places when the model is printed.
const FACTORS: &str = "\
1 sort bitvec 1
2 sort bitvec 128
3 sort bitvec 64
4 state 3 late
5 state 3 early
6 init 3 4 5
7 input 3 other
8 uext 2 4 64
9 uext 2 7 64
10 mul 2 8 9
11 constd 2 184414122558883438209383523368554055321
12 eq 1 10 11
13 zero 1
14 bad 13
15 bad 12 factored
";

/// BMC against `script`. BMC never ends on a safe model, so there only the script can answer.
fn start(folder: &Folder, arguments: &str, script: &str) -> Child {
    folder.write("my checker", script);
    let mut command = folder.command(&format!("solve-btor2 --engine bmc --json {arguments}"));
    command.args(["--external", "sh 'my checker'"]).spawn().unwrap()
}

fn race(folder: &Folder, arguments: &str, script: &str, status: i32) -> Value {
    Run::of(start(folder, arguments, script)).json(status)
}

#[test]
fn a_proof_is_reported_as_the_checkers_own() {
    let folder = Folder::new();
    let answer = race(&folder, "arbiter.btor2 --certificate proof", "echo unsat; echo b0", 0);
    assert_eq!(json!([answer["verdict"], answer["backend"]]), json!(["proved", "external"]));
    assert_mentions(&answer["warnings"][0], "no certificate");
    assert_mentions(&answer["warnings"][1], "by sh, and is not checked");
    assert!(!folder.path("proof").exists());
}

#[test]
fn the_checker_gets_no_init_that_reads_an_input() {
    let folder = Folder::new();
    folder.write("reset", format!("{ENDLESS}10 input 1\n11 state 1\n12 init 1 11 10\n"));
    race(&folder, "reset", r#"cp "$1" given; echo unsat"#, 0);
    assert_no_init_reads_an_input(&folder.read("given"));
}

#[test]
fn a_witness_is_replayed_on_the_model_as_it_was_given() {
    let folder = Folder::new();
    folder.write("factors.btor2", FACTORS);
    let (early, other) = (15255285973977042803u64, 12088539203621811907u64);
    let witness = format!("a log\nsat\nb0\n#0\n0 {early:064b}\n@0\n0 {other:064b}\n@1\n.");
    let answer = race(&folder, "factors.btor2 --witness trace", &format!("echo '{witness}'"), 1);
    let summary = json!([answer["backend"], answer["property"], answer["step"]]);
    assert_eq!(summary, json!(["external", "b1", 0]));
    assert_eq!(folder.json("certify factors.btor2 trace", 0)["verdict"], "valid");
}

#[test]
fn the_checker_gets_a_plain_file_with_the_one_property() {
    let folder = Folder::new();
    let script = "cp \"$1\" copy.btor2; echo \"$1\" > path; echo unsat";
    let mut rotor = start(&folder, "- --property cell0_changed", script);
    std::io::Write::write_all(
        rotor.stdin.as_mut().unwrap(),
        folder.read("memory.btor2").as_bytes(),
    )
    .unwrap();
    assert_eq!(Run::of(rotor).json(0)["property"], "b0");
    assert_eq!(folder.read("copy.btor2").matches(" bad ").count(), 1);
    assert_eq!(folder.json("solve-btor2 copy.btor2", 0)["verdict"], "proved");
    assert!(!std::path::Path::new(folder.read("path").trim()).exists());
}

#[test]
fn a_command_is_words_and_no_shell_sees_it() {
    let folder = Folder::new();
    let run = |command: &str| {
        let mut rotor = folder.command("solve-btor2 arbiter.btor2 --engine bmc --json --external");
        Run::of(rotor.arg(command).spawn().unwrap())
    };
    folder.write("checker", "printf '%s\\n' \"$@\" > words; echo unsat");
    run("sh checker '$(a b)' ; --file={model} *").json(0);
    let words = folder.read("words");
    assert!(words.starts_with("$(a b)\n;\n--file=/") && words.ends_with(".btor2\n*\n"), "{words}");
    assert_mentions(&run("sh 'checker").json(2)["error"], "a quote is not closed");
    assert_mentions(&run(" ").json(2)["error"], "expected a command");
}

#[test]
fn its_children_count_towards_the_memory_limit() {
    let folder = Folder::new();
    folder.write("factors.btor2", FACTORS);
    let hoard = "(text=$(head -c 400000000 /dev/zero | tr '\\0' a); sleep 600) & wait";
    let answer = race(&folder, "factors.btor2 --memory-limit 300", hoard, 2);
    assert_eq!(answer["reason"], "memory limit");
}

#[test]
fn its_children_take_turns_and_die_with_rotor() {
    let folder = Folder::new();
    folder.write("endless.btor2", ENDLESS);
    // `timeout` asks for a process group of its own.
    let script = "echo \"$1\" > path; exec timeout 600 sh -c 'sleep 600 & echo $! > child; wait'";
    let mut rotor = start(&folder, "endless.btor2 --jobs 1", script);
    let (child, path) = (folder.await_line("child"), folder.await_line("path"));
    eventually("the child is paused", || state_of(&child) == Some('T'));
    eventually("the child goes on", || state_of(&child) == Some('S'));
    rotor.kill().unwrap();
    rotor.wait().unwrap();
    eventually("the child is dead", || matches!(state_of(&child), None | Some('Z')));
    eventually("the model is removed", || !std::path::Path::new(&path).exists());
}
