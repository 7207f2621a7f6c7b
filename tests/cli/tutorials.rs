//! Runs the commands of the tutorials, and holds them to the output that is shown.

use std::path::Path;
use std::process::Command;

use crate::Folder;

#[test]
fn hardware() {
    follow(include_str!("../../docs/tutorial-hardware.md"));
}

#[test]
fn binaries() {
    follow(include_str!("../../docs/tutorial-binaries.md"));
}

fn follow(tutorial: &str) {
    let folder = Folder::new();
    let binaries = Path::new(env!("CARGO_BIN_EXE_rotor")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
    let tutorial = tutorial.replace("\\\n", "");
    let blocks = tutorial.split("```console").skip(1).map(|it| it.split("\n```").next().unwrap());
    let steps = Vec::from_iter(blocks.flat_map(|block| block.split("\n$ ").skip(1)));
    assert!(steps.len() > 5);
    for step in steps {
        let mut shown = step.lines();
        let mut shell = Command::new("sh");
        shell.args(["-c", shown.next().unwrap()]).env("PATH", &path).current_dir(folder.path(""));
        let output = shell.output().unwrap();
        assert!(matches!(output.status.code(), Some(0 | 1)), "{step}\n{output:?}");

        let printed = String::from_utf8_lossy(&output.stdout);
        let mut printed = printed.lines();
        for line in shown {
            let start = line.strip_suffix("...");
            let fits = |it: &str| start.map_or(it == line, |start| it.starts_with(start));
            assert!(line == "..." || printed.any(fits), "no `{line}` from {step}\n{output:?}");
        }
    }
}
