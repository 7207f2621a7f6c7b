//! `rotor convert`.

use std::process::Command;

use crate::{Folder, assert_no_init_reads_an_input};

#[track_caller]
fn convert(folder: &Folder, arguments: &str) -> String {
    let run = folder.run(&format!("convert {arguments}"));
    assert_eq!(run.status, Some(0), "{run:?}");
    run.stdout
}

#[test]
fn each_form_keeps_the_verdicts_and_the_names() {
    let folder = Folder::new();
    for output in ["it.btor2", "it.aig", "it.aag", "it.btor2 --simplify", "it.aig --simplify"] {
        convert(&folder, &format!("memory.btor2 -o {output}"));
        let file = output.split(' ').next().unwrap();
        folder.json(&format!("solve {file} --property cell0_changed"), 0);
        let step = |file| folder.json(&format!("solve {file} --bound 9"), 1)["step"].clone();
        assert_eq!(step(file), step("memory.btor2"));
    }
    assert!(folder.read("it.aag").contains(" memory[1][7]\n"));
}

#[test]
fn aiger_keeps_its_inputs_and_latches_unless_it_is_simplified() {
    let folder = Folder::new();
    folder.write("idle.aag", "aag 4 2 2 0 0 1\n2\n4\n6 6\n8 4\n8\n");
    assert_eq!(convert(&folder, "idle.aag --to aag"), folder.read("idle.aag"));
    assert_eq!(convert(&folder, "idle.aag --to aag --simplify"), "aag 2 1 1 0 0 1\n2\n4 2\n4\n");
}

#[test]
fn no_init_reads_an_input() {
    let folder = Folder::new();
    // One latch resets to the input, and the other to a gate over that latch and a second input.
    folder.write("reset.aag", "aag 6 3 2 0 1 2\n2\n4\n6\n8 8 2\n10 10 12\n10\n6\n12 8 4\n");
    for flags in ["", "--simplify"] {
        let text = convert(&folder, &format!("reset.aag {flags}"));
        assert_no_init_reads_an_input(&text);
        folder.write("reset.btor2", text);
        assert_eq!(folder.json("solve reset.btor2 --property b0 --bound 2", 1)["step"], 0);
    }
    assert_eq!(convert(&folder, "reset.aag").matches(" input ").count(), 1);
}

#[test]
fn yosys_reads_what_rotor_writes() {
    let folder = Folder::new();
    convert(&folder, "counter.btor2 -o counter.aig");
    let script = "read_aiger counter.aig; simplemap; write_aiger -ascii again.aag";
    let status = Command::new("yosys").args(["-q", "-p", script]).current_dir(&folder.0).status();
    assert!(status.unwrap().success());
    assert_eq!(folder.json("solve again.aag --bound 20", 1)["step"], 10);
}

#[test]
fn a_drawing_quotes_its_names() {
    let folder = Folder::new();
    folder.write("odd", "1 sort bitvec 1\n2 input 1 a\"];\\N&lt;\n3 bad 2 oops\n");
    let drawing = convert(&folder, "odd --to dot");
    assert!(drawing.contains(r#"t2 [label="a\"];\\N&amp;lt;"];"#), "{drawing}");
    assert!(drawing.contains("[label=\"b0 oops\", shape=octagon];\n  t2 -> line0;"), "{drawing}");
}

#[test]
fn what_cannot_be_written_leaves_the_file_alone() {
    let folder = Folder::new();
    let huge = "1 sort bitvec 1\n2 sort bitvec 64\n3 sort array 2 1\n4 state 3\n5 next 3 4 4\n\
        6 input 2\n7 read 1 4 6\n8 bad 7\n";
    folder.write("huge", huge);
    folder.write("old.aig", "kept");
    folder.run("convert huge -o old.aig").assert_error("an array is too large");
    folder.run("convert bakery.sts -o old.aig").assert_error("no model in BTOR2");
    assert_eq!(folder.read("old.aig"), "kept");
    folder.run("convert huge -o it.png").assert_error("choose one with --to");
    folder.run("convert huge -o huge --to dot").assert_error("it is the input file");
}
