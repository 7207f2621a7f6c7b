//! Bitwuzla, Z3 and Spacer, and what happens to their worker.

use crate::{Folder, assert_mentions};

const SOLVERS: [(&str, bool); 3] =
    [("builtin", true), ("bitwuzla", cfg!(feature = "bitwuzla")), ("z3", cfg!(feature = "z3"))];

#[test]
fn each_solver_decides_the_examples_or_says_how_to_get_it() {
    let folder = Folder::new();
    for (solver, is_built) in SOLVERS {
        let solve =
            |model, status| folder.json(&format!("solve-btor2 {model} --solver {solver}"), status);
        if is_built {
            assert_eq!(solve("counter.btor2 --bound 20", 1)["step"], 10);
            assert_eq!(solve("memory.btor2", 1)["property"], "b1");
            assert_eq!(solve("memory.btor2 --property b0", 0)["verdict"], "proved");
        } else {
            assert_mentions(&solve("counter.btor2", 2)["reason"], "`make build` includes it");
        }
    }
}

#[cfg(feature = "bitwuzla")]
#[test]
fn what_bitwuzla_lacks_is_left_to_the_builtin_solver() {
    let folder = Folder::new();
    let model = "1 sort bitvec 1\n2 sort bitvec 64\n3 sort array 2 2\n4 ones 2\n5 state 3\n\
        6 init 3 5 4\n7 input 3\n8 eq 1 5 7\n9 bad 8\n";
    folder.write("filled.btor2", model);
    let answer = folder.json("solve-btor2 filled.btor2 --engine bmc --solver bitwuzla", 1);
    assert_mentions(&answer["warnings"][0], "constant arrays, so the built-in solver took over");
}

#[cfg(feature = "z3")]
#[test]
fn z3_is_not_asked_whether_an_overwritten_constant_array_equals_another() {
    let mut model = "1 sort bitvec 1\n2 sort bitvec 4\n3 sort array 2 1\n4 zero 1\n5 state 3\n\
        6 init 3 5 -4\n10 state 3\n11 init 3 10 4\n"
        .to_owned();
    for index in 0..16 {
        let (array, constant) = (10 + 2 * index + usize::from(index > 0), 12 + 2 * index);
        model += &format!(
            "{constant} constd 2 {index}\n{} write 3 {array} {constant} -4\n",
            constant + 1
        );
    }
    let folder = Folder::new();
    folder.write("full.btor2", model + "50 eq 1 43 5\n51 bad 50\n");
    let answer = folder.json("solve-btor2 full.btor2 --engine bmc --bound 0 --solver z3", 1);
    assert_mentions(&answer["warnings"][0], "constant array, so the built-in solver took over");
}

#[cfg(feature = "z3")]
mod spacer {
    use std::os::unix::fs::PermissionsExt;
    use std::process::Command;

    use crate::{ENDLESS, Folder, Run, assert_mentions};

    #[test]
    fn its_evidence_is_that_of_any_engine() {
        let folder = Folder::new();
        let solve = |arguments, status| {
            folder.json(&format!("solve-btor2 {arguments} --engine spacer"), status)
        };
        assert_eq!(solve("counter.btor2 --bound 20", 1)["step"], 10);
        assert_eq!(solve("counter.btor2 --bound 9", 0)["verdict"], "unreachable");
        let answer = solve("memory.btor2 --property b0 --show-invariant --certificate proof", 0);
        assert_mentions(&answer["invariant"], "memory[0]");
        assert_eq!(folder.json("certify memory.btor2 proof --property b0", 0)["verdict"], "valid");
    }

    #[test]
    fn a_missing_worker_is_named() {
        let folder = Folder::new();
        let mut rotor = folder.command("solve-btor2 arbiter.btor2 --engine spacer --json");
        let answer = Run::of(rotor.env("ROTOR_WORKER", "./absent").spawn().unwrap()).json(2);
        assert_mentions(&answer["reason"], "cannot run ./absent");
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn a_killed_worker_costs_only_its_engine() {
        let folder = Folder::new();
        folder.write("endless.btor2", ENDLESS);
        let worker = env!("CARGO_BIN_EXE_rotor-worker");
        let note = "cut -d ' ' -f 5 /proc/$$/stat > group; echo $$ > pid";
        folder.write("worker", format!("#!/bin/sh\n{note}\nexec '{worker}' \"$@\"\n"));
        std::fs::set_permissions(folder.path("worker"), PermissionsExt::from_mode(0o755)).unwrap();
        // The other engine answers once nothing is left of the worker's group.
        let wait = "until [ -s pid ] && [ ! -d /proc/$(cat group) ]; do sleep 0.01; done";
        folder.write("checker", format!("{wait}; echo unsat"));

        let mut rotor = folder.command("solve-btor2 endless.btor2 --engine spacer --jobs 1 --json");
        let rotor =
            rotor.args(["--external", "sh checker"]).env("ROTOR_WORKER", "./worker").spawn();
        let kill =
            Command::new("sh").args(["-c", "kill -s KILL $0", &folder.await_line("pid")]).status();
        assert!(kill.unwrap().success());
        let answer = Run::of(rotor.unwrap()).json(0);
        assert_eq!(answer["backend"], "external");
        assert_mentions(
            &answer["warnings"][0],
            "spacer stopped: the z3 worker ended with signal: 9",
        );
    }
}
