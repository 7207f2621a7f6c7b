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

/// The text as other editors and systems save it, with an accent in one of its names.
fn untidy(text: &str, name: &str) -> [String; 7] {
    [
        text.replace('\n', "\r\n"),
        text.trim_end().replace('\n', "\r") + "\n",
        format!("\u{feff}{text}"),
        text.replace(' ', "\t"),
        format!("\n{}", text.replace('\n', "\n\n")),
        text.trim_end().into(),
        text.replace(name, &format!("{name}é")),
    ]
}

#[test]
fn untidy_files_give_the_same_answers() {
    let folder = Folder::new();
    folder.json("solve memory.btor2 --witness clean.wit", 1);
    for (file, name, command) in [
        ("memory.btor2", "address", "solve {} --all-properties --bound 9"),
        ("bakery.sts", "ticket_a", "solve {} --all-properties --bound 9"),
        ("clean.wit", "address", "certify memory.btor2 {}"),
    ] {
        let gist = |file| {
            let run = folder.run(&(command.replace("{}", file) + " --json"));
            let answer: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
            let all = answer["properties"].as_array().into_iter().flatten().chain([&answer]);
            Vec::from_iter(all.map(|it| [&it["verdict"], &it["step"]].map(Clone::clone)))
        };
        let clean = gist(file);
        assert!(clean[0][0].is_string() && folder.read(file).contains(name));
        for text in untidy(&folder.read(file), name) {
            folder.write("modèle.txt", &text);
            assert_eq!(gist("modèle.txt"), clean, "{text}");
        }
    }
}

#[test]
fn a_lone_carriage_return_ends_a_comment() {
    let folder = Folder::new();
    folder.write("model.btor2", "1 sort bitvec 1\n2 input 1 ; a request\r3 bad 2\n");
    folder.write("model.aag", "aag 1 1 0 0 0 1\n2\r2\ni0 request\rb0 requested\n");
    assert_eq!(folder.json("solve model.btor2", 1)["step"], 0);
    assert_eq!(folder.json("solve model.aag", 1)["property_name"], "requested");
    for (model, witness) in [
        ("model.btor2", "sat\nb0\n@0 ; the only step\r0 1\n.\n"),
        ("model.aag", "1\nb0\n\nc the only step\r1\n.\n"),
    ] {
        folder.write("witness", witness);
        folder.json(&format!("certify {model} witness"), 0);
    }
    folder.write("broken", "; one\r; two\r\n; three\n1 bad 7\n");
    assert_eq!(folder.json("solve-btor2 broken", 2)["line"], 4);
}

#[test]
fn the_library_takes_utf_16_in_every_format() {
    let (folder, options) = (Folder::new(), rotor::ReadOptions::default());
    for example in ["counter.btor2", "handshake.aag", "bakery.sts"] {
        let text = folder.read(example);
        let wide =
            Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes));
        let [plain, wide] = [text.as_bytes(), &wide]
            .map(|bytes| slurm::fingerprint(&rotor::Design::parse("it", bytes, &options).unwrap()));
        assert_eq!(plain, wide, "{example}");
    }
}
