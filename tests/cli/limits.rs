//! Time, memory and Ctrl-C end a run that would otherwise never end.

use crate::{ENDLESS, Folder, Run, assert_mentions, signal};

#[test]
fn the_timeout_stops_the_engines() {
    let folder = Folder::new();
    folder.write("endless.btor2", ENDLESS);
    let answer = folder.json("solve-btor2 endless.btor2 --timeout 0.3", 2);
    assert_eq!(answer["verdict"], "unknown");
    assert_mentions(&answer["reason"], "time");
}

#[test]
fn limits_hold_while_the_input_stalls() {
    let folder = Folder::new();
    for (arguments, reason) in [
        ("solve-btor2 - --timeout 0.1", "timeout while reading"),
        ("solve-btor2 - --memory-limit 1", "memory limit while reading"),
        ("certify counter.btor2 - --timeout 0.1", "timeout while reading"),
    ] {
        let mut child = folder.spawn(&format!("{arguments} --json"));
        let _open = child.stdin.take();
        assert_mentions(&Run::of(child).json(2)["reason"], reason);
    }
}

#[test]
fn limits_too_large_to_reach_are_none() {
    let limits = "--timeout 1e30 --memory-limit 18446744073709551615";
    let answer = Folder::new().json(&format!("solve-btor2 arbiter.btor2 {limits}"), 0);
    assert_eq!(answer["verdict"], "proved");
}

#[cfg(unix)]
#[test]
fn ctrl_c_prints_what_is_known() {
    use std::io::Write;

    let folder = Folder::new();
    let mut child = folder.spawn("solve-btor2 - --json");
    // This is more than a pipe holds, so rotor has begun to read, and by then it handles Ctrl-C.
    let text = ";".repeat(1 << 21) + "\n" + ENDLESS;
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    signal(&child, "INT");
    let answer = Run::of(child).json(2);
    assert_eq!(answer["verdict"], "unknown");
    assert_mentions(&answer["reason"], "interrupted");
}

#[test]
fn input_past_a_limit_is_refused() {
    let folder = Folder::new();
    std::fs::File::create(folder.path("huge")).unwrap().set_len((1 << 30) + 1).unwrap();
    folder.write("many.btor2", "1 bad 2\n".repeat(30_000_001));
    folder.write("many.aig", "aig 30000001 0 0 0 30000001\n");
    folder.write("wide.btor2", "1 sort bitvec 16777217\n");
    let nested = format!("{}true{}", "(".repeat(1001), ")".repeat(1001));
    folder.write("deep.sts", format!("specification S {{ property p : {{}} models G({nested}) }}"));
    for (file, message) in [
        ("huge", "huge: the text is longer than the limit of 1024 MB"),
        ("many.btor2", "line 30000001: the limit is 30000000 nodes"),
        ("many.aig", "line 1: the header defines 30000001 nodes"),
        ("wide.btor2", "line 1: the width 16777217"),
        ("deep.sts", "1000"),
    ] {
        folder.run(&format!("solve {file}")).assert_error(message);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let folder = Folder::new();
    for command in ["solve counter.btor2", "convert counter.btor2", "completions zsh"] {
        let full = std::fs::File::create("/dev/full").unwrap();
        let run = Run::of(folder.command(command).stdout(full).spawn().unwrap());
        run.assert_error("cannot write to standard output");
    }
    let answer = folder.json("solve counter.btor2 --witness /dev/full", 2);
    assert_eq!(answer["verdict"], "reachable");
    assert_mentions(&answer["error"], "cannot write /dev/full");
}
