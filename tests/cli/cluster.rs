//! The properties of one model on a real Slurm.

mod faults;

use std::fs;
use std::process::{Child, Command};

use slurm::Loopback;

use crate::{ENDLESS, Folder, Run, assert_mentions, eventually};

/// b0 is too deep, b1 fails at step 1, and b2 holds.
fn mixed() -> String {
    format!("{ENDLESS}10 redor 1 4\n11 bad 10\n12 and 1 8 -10\n13 bad 12\n")
}

fn spawn(folder: &Folder, slurm: &Loopback, arguments: &str) -> Child {
    let mut command =
        folder.command(&format!("solve it's --all-properties --slurm $run {arguments}"));
    command.env("SLURM_CONF", slurm.configuration()).spawn().unwrap()
}

#[test]
fn answers_are_merged_and_only_stale_ones_are_sought_again() {
    let (folder, slurm) = (Folder::new(), Loopback::start().unwrap());
    let run = |arguments| Run::of(spawn(&folder, &slurm, arguments));
    folder.write("it's", mixed());

    let first = run("--bound 3 --witness it.wit --json");
    assert!(first.stderr.contains("submitted 3 of 3"), "{first:?}");
    let answer = first.json(1);
    let verdicts = answer["properties"].as_array().unwrap().iter().map(|it| &it["verdict"]);
    assert_eq!(Vec::from_iter(verdicts), ["unreachable", "reachable", "unreachable"]);
    assert_eq!((&answer["property"], &answer["step"]), (&"b1".into(), &1.into()));
    folder.json("certify it's it.b1.wit --property b1", 0);

    let again = run("--bound 3 --witness it.wit --timeout 100");
    assert!(again.stdout.contains("in all   : 1 reachable, 2 unreachable"), "{again:?}");
    assert!(!again.stderr.contains("submitted"), "{again:?}");

    folder.write("it's", ENDLESS);
    assert_eq!(run("--bound 3 --witness it.wit --json").json(0)["verdict"], "unreachable");
}

#[test]
fn a_folder_of_the_first_version_is_resumed() {
    let (folder, slurm) = (Folder::new(), Loopback::start().unwrap());
    folder.write("it's", "1 sort bitvec 1\n2 input 1\n3 bad 2\n4 zero 1\n5 bad 4\n");
    fs::create_dir(folder.path("$run")).unwrap();
    let stored = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/cluster/first_version");
    for file in fs::read_dir(stored).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), folder.path("$run").join(file.file_name())).unwrap();
    }
    let run = Run::of(spawn(&folder, &slurm, "--json"));
    assert!(!run.stderr.contains("submitted"), "{run:?}");
    let properties = &run.json(1)["properties"];
    assert_eq!((&properties[0]["step"], &properties[1]["backend"]), (&0.into(), &"cegar".into()));
}

#[test]
fn a_run_outlives_its_leader_and_ctrl_c_cancels_it() {
    let (folder, slurm) = (Folder::new(), Loopback::start().unwrap());
    folder.write("it's", mixed());
    let jobs = || slurm.ask("squeue -h -r -o %A,%T").unwrap();
    let answers = || {
        let files = std::fs::read_dir(folder.path("$run")).into_iter().flatten().flatten();
        files.filter(|file| file.path().extension().is_some_and(|it| it == "out")).count()
    };
    let mut leader = spawn(&folder, &slurm, "");
    eventually("all but the deep one", || answers() == 2 && jobs().lines().count() == 1);
    leader.kill().and_then(|()| leader.wait()).unwrap();

    let (first, mut leader) = (jobs(), spawn(&folder, &slurm, "--json"));
    let mut said = std::io::BufRead::lines(std::io::BufReader::new(leader.stderr.take().unwrap()));
    assert!(said.next().unwrap().unwrap().contains("waiting for the jobs of an earlier run"));
    assert_eq!(jobs(), first);
    slurm.ask("scancel --partition=all").unwrap();
    assert!(said.next().unwrap().unwrap().contains("submitted 1 of 3"));

    let interrupt = format!("kill -INT {}", leader.id());
    assert!(Command::new("sh").args(["-c", &interrupt]).status().unwrap().success());
    let answer = Run::of(leader).json(1);
    assert_mentions(&answer["properties"][0]["reason"], "interrupted");
    assert_eq!(answer["properties"][2]["verdict"], "proved");
    eventually("an empty queue", || jobs().is_empty());
}

#[test]
fn what_cannot_be_shared_out_is_refused() {
    let folder = Folder::new();
    for (arguments, message) in [
        ("counter.btor2", "needs --all-properties"),
        ("- --all-properties", "files that the nodes share"),
        ("counter.btor2 --all-properties --vcd -", "files that the nodes share"),
    ] {
        folder.run(&format!("solve {arguments} --slurm run")).assert_error(message);
    }
    let changed = "solve --slurm-task b0 0123 counter.btor2 --all-properties --slurm run --json";
    folder.run(changed).assert_error("the design has changed");
}

#[test]
fn the_files_of_a_project_are_validated_on_the_nodes() {
    let (folder, slurm) = (Folder::new(), Loopback::start().unwrap());
    let entry = |file| serde_json::json!({"directory": ".", "file": file, "arguments": ["gcc", "-O2", "-c", file]});
    folder.write(
        "compile_commands.json",
        serde_json::json!([entry("a.c"), entry("b.c")]).to_string(),
    );
    folder.write("a.c", "#include \"a.h\"\nint next(unsigned x) { return x + STEP; }");
    folder.write("a.h", "#define STEP 1");
    folder.write("b.c", "int half(int x) { return x / 2; }");
    let run = || {
        let mut command = folder.command("validate compile_commands.json --slurm run --json");
        Run::of(command.env("SLURM_CONF", slurm.configuration()).spawn().unwrap())
    };
    let first = run();
    assert!(first.stderr.contains("submitted 2 of 2"), "{first:?}");
    assert_eq!(first.json(0)["functions"][1]["function"], "half");

    folder.write("a.h", "#ifdef __OPTIMIZE__\n#define STEP 2\n#else\n#define STEP 1\n#endif");
    let second = run();
    assert!(second.stderr.contains("submitted 1 of 2"), "{second:?}");
    assert_eq!(second.json(1)["functions"][0]["verdict"], "reachable");
}
