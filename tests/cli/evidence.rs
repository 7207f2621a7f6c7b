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
    folder.json("solve-btor2 arbiter.btor2 --witness old --vcd wave", 0);
    let answer = folder.json("solve-btor2 arbiter.btor2 --bound 3 --certificate proof", 0);
    assert_mentions(&answer["warnings"][0], "no certificate");
    assert_eq!(folder.read("old"), "kept");
    folder.json("solve-btor2 counter.btor2 --witness old --certificate proof", 1);
    assert!(folder.read("old").starts_with("sat\nb0\n"));
    assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 4, "the examples and `old`");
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
