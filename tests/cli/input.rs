//! Reading models, printing them, and errors.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::{Folder, Run, assert_mentions};

#[test]
fn a_packed_model_is_read_from_standard_input() {
    let folder = Folder::new();
    let mut child = folder.spawn("solve-btor2 - --bound 12 --json");
    let mut packer = GzEncoder::new(child.stdin.take().unwrap(), Compression::fast());
    packer.write_all(folder.read("counter.btor2").as_bytes()).unwrap();
    packer.finish().unwrap();
    assert_eq!(Run::of(child).json(1)["step"], 10);
}

#[test]
fn the_canonical_form_is_stable_and_keeps_the_verdict() {
    let folder = Folder::new();
    let canonical = folder.run("btor2-roundtrip counter.btor2").stdout;
    assert!(!canonical.contains("count") && !canonical.contains("zero"));
    folder.write("canonical.btor2", &canonical);
    assert_eq!(folder.run("btor2-roundtrip canonical.btor2").stdout, canonical);
    assert_eq!(folder.json("solve-btor2 canonical.btor2 --bound 12", 1)["step"], 10);
}

#[test]
fn an_error_names_the_file_the_line_and_the_cause() {
    let folder = Folder::new();
    folder.write("broken.btor2", "1 sort bitvec 1\n\n2 bad 7\n");
    folder.write("empty.btor2", "; nothing\n");
    for (file, message) in [
        ("broken.btor2", "broken.btor2: line 3: id 7 is not defined"),
        ("empty.btor2", "empty.btor2: the file is empty"),
        ("missing.btor2", "missing.btor2: "),
    ] {
        for command in ["solve-btor2", "btor2-roundtrip", "certify counter.btor2"] {
            folder.run(&format!("{command} {file}")).assert_error(message);
        }
        assert_mentions(&folder.json(&format!("solve-btor2 {file}"), 2)["error"], message);
    }
    assert_eq!(folder.json("solve-btor2 broken.btor2", 2)["line"], 3);
}

#[test]
fn a_wrong_flag_is_an_error_in_json_too() {
    let folder = Folder::new();
    for flag in ["--jobs 0", "--timeout nan", "--engine magic", "--bound x", "--frobnicate"] {
        let answer = folder.json(&format!("solve-btor2 counter.btor2 {flag}"), 2);
        assert_mentions(&answer["error"], flag.split(' ').next().unwrap());
    }
}

#[test]
fn a_closed_pipe_changes_no_exit_status() {
    let folder = Folder::new();
    for (command, status) in [("btor2-roundtrip", 0), ("solve-btor2", 1)] {
        let mut command = folder.command(&format!("{command} counter.btor2"));
        let (_, writer) = std::io::pipe().unwrap();
        let run = Run::of(command.stdout(writer).spawn().unwrap());
        assert_eq!((run.status, &run.stderr[..]), (Some(status), ""));
    }
}
