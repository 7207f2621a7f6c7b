//! However rotor ends, it leaves behind no compiler and no temporary file.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command};

use rotor::{Monitor, Options, Refinement};

use crate::{Folder, Run, assert_mentions, eventually, signal, state_of};

/// It stands in for gcc: it makes a temporary file, and waits for a pass that never ends.
const ENDLESS_COMPILER: &str = r#"#!/bin/sh
case "$1" in -print-file-name=*) echo /found; exit;; esac
mktemp
sleep 600 &
echo $! > pass
wait
"#;

fn start(folder: &Folder, mut command: Command) -> Child {
    let compiler = folder.path("riscv64-unknown-elf-gcc");
    // Written by another process, since a file cannot run while a fork of this one has it open.
    folder.write("script", ENDLESS_COMPILER);
    assert!(
        Command::new("cp").arg(folder.path("script")).arg(&compiler).status().unwrap().success()
    );
    fs::set_permissions(compiler, Permissions::from_mode(0o755)).unwrap();
    fs::create_dir(folder.path("temporary")).unwrap();
    folder.write("slow.c", "");
    let path = format!("{}:{}", folder.path("").display(), std::env::var("PATH").unwrap());
    command.env("PATH", path).env("TMPDIR", folder.path("temporary")).spawn().unwrap()
}

#[track_caller]
fn assert_nothing_is_left(folder: &Folder) {
    if let Ok(pass) = fs::read_to_string(folder.path("pass")) {
        eventually("the compiler is dead", || matches!(state_of(pass.trim()), None | Some('Z')));
    }
    let is_empty = || fs::read_dir(folder.path("temporary")).unwrap().next().is_none();
    eventually("the temporary files are gone", is_empty);
}

#[test]
fn a_signal_ends_the_compiler_too() {
    for verb in ["check", "refine", "validate"] {
        for name in ["INT", "TERM", "KILL"] {
            let folder = Folder::new();
            let rotor = start(&folder, folder.command(&format!("{verb} slow.c")));
            folder.await_line("pass");
            signal(&rotor, name);
            assert_ne!(Run::of(rotor).status, Some(0));
            assert_nothing_is_left(&folder);
        }
    }
}

#[test]
fn a_timeout_ends_the_compiler_too() {
    for verb in ["check", "refine", "validate"] {
        let folder = Folder::new();
        let rotor = start(&folder, folder.command(&format!("{verb} slow.c --timeout 0.5 --json")));
        assert_mentions(&Run::of(rotor).json(2)["reason"], "timeout");
        assert_nothing_is_left(&folder);
    }
}

/// It runs itself again, with the endless compiler on its `PATH`.
#[test]
fn the_library_ends_the_compiler_when_it_is_cancelled() {
    if !fs::exists("slow.c").unwrap() {
        let folder = Folder::new();
        let mut tests = Command::new(std::env::current_exe().unwrap());
        tests.arg("the_library_ends_the_compiler").current_dir(folder.path(""));
        tests.stdout(std::process::Stdio::piped());
        let run = Run::of(start(&folder, tests));
        return assert!(run.status == Some(0) && run.stdout.contains("1 passed"), "{run:?}");
    }
    let monitor = Monitor::default();
    let answer = std::thread::scope(|scope| {
        scope.spawn(|| {
            eventually("the compiler runs", || fs::read("pass").is_ok_and(|it| !it.is_empty()));
            monitor.cancel();
        });
        Refinement::default().check("slow.c", &Options::default(), &monitor).unwrap()
    });
    assert_eq!(answer.reason.unwrap(), "interrupted while compiling");
    assert_eq!(fs::read_dir("temporary").unwrap().count(), 0);
    let pass = fs::read_to_string("pass").unwrap();
    eventually("the compiler is dead", || matches!(state_of(pass.trim()), None | Some('Z')));
}
