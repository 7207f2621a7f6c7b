//! The files that `solve-btor2` writes.

use std::collections::HashMap;
use std::fs::{self, File};

use vcd::{Command, ScopeItem};

use crate::{Folder, Run, assert_mentions};

/// The last value of each wire, by name.
fn final_values(dump: &str) -> HashMap<String, String> {
    let mut parser = vcd::Parser::new(dump.as_bytes());
    let header = parser.parse_header().unwrap();
    let changes = parser.filter_map(|command| match command.unwrap() {
        Command::ChangeScalar(code, value) => Some((code, value.to_string())),
        Command::ChangeVector(code, value) => Some((code, value.to_string())),
        _ => None,
    });
    let values: HashMap<_, _> = changes.collect();
    let wires = header.find_scope(&["top"]).unwrap().items.iter().map(|item| match item {
        ScopeItem::Var(wire) => (wire.reference.clone(), values[&wire.code].clone()),
        other => panic!("{other:?} is no wire"),
    });
    wires.collect()
}

#[test]
fn the_waveform_shows_signals_and_cells_by_name() {
    let folder = Folder::new();
    folder.json("solve-btor2 counter.btor2 --bound 10 --vcd counter.vcd", 1);
    let values = final_values(&folder.read("counter.vcd"));
    assert_eq!(["count", "full", "past_nine"].map(|name| &values[name]), ["1010", "1", "1"]);

    folder.json("solve-btor2 memory.btor2 --bound 1 --vcd memory.vcd", 1);
    let values = final_values(&folder.read("memory.vcd"));
    assert!(values["memory<1>"].contains('1') && values["memory<*>"] == "00000000");
}

#[test]
fn every_signal_gets_a_wire_whatever_its_symbol() {
    let folder = Folder::new();
    let inputs = "2 input 1 $end\n3 input 1 x\n4 input 1 x_2\n5 input 1 x\n6 input 1\n7 input 1 $a";
    folder.write("odd.btor2", format!("1 sort bitvec 1\n{inputs}\n8 bad 2\n"));
    folder.json("solve-btor2 odd.btor2 --vcd odd.vcd", 1);
    let mut names: Vec<_> = final_values(&folder.read("odd.vcd")).into_keys().collect();
    names.sort();
    assert_eq!(names, ["\\$a", "_end", "b0", "input4", "x", "x_2", "x_2_2"]);
}

#[test]
fn only_the_evidence_of_the_verdict_is_written() {
    let folder = Folder::new();
    folder.write("old", "kept");
    let count_files = || fs::read_dir(&folder.0).unwrap().count();
    let files = count_files();
    folder.json("solve-btor2 arbiter.btor2 --witness old --vcd wave", 0);
    let answer = folder.json("solve-btor2 arbiter.btor2 --bound 3 --certificate proof", 0);
    assert_mentions(&answer["warnings"][0], "no certificate");
    assert_eq!(folder.read("old"), "kept");
    folder.json("solve-btor2 counter.btor2 --witness old --certificate proof", 1);
    assert!(folder.read("old").starts_with("sat\nb0\n"));
    assert_eq!(count_files(), files);
}

#[test]
fn a_destination_that_cannot_work_is_refused() {
    let folder = Folder::new();
    let model = folder.read("counter.btor2");
    fs::hard_link(folder.path("counter.btor2"), folder.path("alias")).unwrap();
    for (flags, message) in [
        ("--witness ./counter.btor2", "it is the input file"),
        ("--certificate alias", "it is the input file"),
        ("--vcd nowhere/wave", "cannot write nowhere/wave"),
        ("--vcd .", "names a directory"),
        ("--witness both --vcd ./both", "the same file"),
    ] {
        folder.run(&format!("solve-btor2 counter.btor2 {flags}")).assert_error(message);
    }
    let mut redirected = folder.command("solve-btor2 - --witness counter.btor2");
    redirected.stdin(File::open(folder.path("counter.btor2")).unwrap());
    Run::of(redirected.spawn().unwrap()).assert_error("it is the input file");
    assert_eq!(folder.read("counter.btor2"), model);
}

#[test]
fn a_dash_is_standard_output() {
    let folder = Folder::new();
    let run = folder.run("solve-btor2 counter.btor2 --witness -");
    assert!(run.stdout.starts_with("sat\n") && run.stdout.contains("\n.\nverdict"), "{run:?}");
    assert_mentions(&folder.json("solve-btor2 counter.btor2 --witness -", 2)["error"], "--json");
}

#[cfg(target_os = "linux")]
#[test]
fn the_log_behind_standard_error_is_appended_to() {
    let folder = Folder::new();
    folder.write("log", "earlier\n");
    let mut command = folder.command("solve-btor2 counter.btor2 --witness /dev/stderr");
    command.stderr(File::options().append(true).open(folder.path("log")).unwrap());
    assert_eq!(Run::of(command.spawn().unwrap()).status, Some(1));
    let log = folder.read("log");
    assert!(log.starts_with("earlier\nsat\n"), "{log}");
}

#[cfg(unix)]
#[test]
fn a_link_is_followed_and_permissions_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = Folder::new();
    folder.write("real", "old");
    fs::set_permissions(folder.path("real"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real", folder.path("link")).unwrap();
    folder.json("solve-btor2 counter.btor2 --witness link", 1);
    assert!(folder.path("link").is_symlink() && folder.read("real").starts_with("sat"));
    assert_eq!(folder.path("real").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn the_invariant_has_the_names_of_the_model() {
    let folder = Folder::new();
    let answer = folder.json("solve-btor2 arbiter.btor2 --engine ic3 --show-invariant", 0);
    assert_mentions(&answer["invariant"], "!grant_a");
    let run = folder.run("solve-btor2 arbiter.btor2 --engine kind --show-invariant");
    assert!(run.stdout.contains("\ninvariant: !grant_a || !grant_b\n"), "{run:?}");
    assert!(folder.json("solve-btor2 arbiter.btor2", 0)["invariant"].is_null());
    let answer = folder.json("solve-btor2 arbiter.btor2 --bound 3 --show-invariant", 0);
    assert_mentions(&answer["warnings"][0], "no invariant");
}

/// A memory that starts full of zeros and keeps them. Induction needs two steps, since it is read
/// through a register.
fn delayed_read(index_width: u32) -> String {
    format!(
        "1 sort bitvec 1\n2 sort bitvec {index_width}\n3 sort array 2 1\n4 zero 1\n5 state 3\n\
         6 init 3 5 4\n7 zero 2\n8 input 2\n9 write 3 5 8 4\n10 next 3 5 9\n11 read 1 5 7\n\
         12 state 1\n13 init 1 12 4\n14 next 1 12 11\n15 state 1\n16 init 1 15 4\n\
         17 next 1 15 12\n18 bad 15\n"
    )
}

#[test]
fn a_certificate_that_cannot_be_written_exactly_is_not_written() {
    let folder = Folder::new();
    folder.write("large.btor2", delayed_read(32));
    let answer = folder.json("solve-btor2 large.btor2 --engine kind --certificate proof", 0);
    assert_eq!(answer["warnings"].as_array().unwrap().len(), 1, "{answer}");
    assert_mentions(&answer["warnings"][0], "no certificate: it needs a large constant array");
    assert!(!folder.path("proof").exists());

    folder.write("small.btor2", delayed_read(2));
    folder.json("solve-btor2 small.btor2 --engine kind --certificate proof", 0);
    assert_eq!(folder.json("certify small.btor2 proof", 0)["verdict"], "valid");
}
