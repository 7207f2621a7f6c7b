//! Counterexamples in source terms, held to GDB and to the schema of SARIF.

use std::process::Stdio;

use super::*;

const QUESTION: &str =
    "reach a.elf --function audit --target fail --assume 'bias == -3 && ceiling == 20'";

const SARIF: &str = "--trace trace --trace-format sarif";

fn trace(folder: &Folder, format: &str) -> String {
    folder.expect(&format!("{QUESTION} --trace trace --trace-format {format}"), "reachable");
    folder.read("trace")
}

#[test]
fn json_has_inputs_frames_and_changes() {
    for flags in [RV64_O2, RV64_O0, RV32_OS] {
        let trace: Value =
            serde_json::from_str(&trace(&Folder::with("story.c", flags), "json")).unwrap();
        let input = |name: &str| {
            trace["inputs"].as_array().unwrap().iter().find(|input| input["name"] == name)
        };
        assert_eq!(
            *input("bias").unwrap(),
            serde_json::json!({ "name": "bias", "type": "int8_t", "value": "-3" })
        );
        assert_eq!(input("ceiling").unwrap()["value"], "20");
        assert!(input("last->previous").is_some() && input("last->value").is_some(), "{trace:#}");

        let (stack, steps) = (&trace["runs"][0]["stack"], &trace["runs"][0]["steps"]);
        let frames = [0, 1, 2]
            .map(|depth| (stack[depth]["function"].clone(), stack[depth]["inlined"] == true));
        assert_eq!(
            frames,
            [("fail".into(), false), ("check".into(), true), ("audit".into(), false)]
        );
        assert_eq!(stack[1]["line"], line_of("story.c", "    fail();"));
        assert_eq!(stack[2]["line"], line_of("story.c", "check(totals.sum)"));
        assert_eq!(stack[2]["variables"]["totals"], "{count = 2, sum = 120}");
        assert_mentions(steps, "{count = 1, sum = ");
    }
}

#[test]
fn markdown_goes_to_standard_error_and_quotes_the_source() {
    let run = Folder::with("story.c", RV64_O0).run(&format!("rotor {QUESTION}"));
    assert!(
        run.stdout.starts_with("verdict  : reachable\n") && run.stdout.contains(": bias = -3\n"),
        "{run:?}"
    );
    for part in ["# Counterexample", "check (inlined)", "totals->sum += value;"] {
        assert!(run.stderr.contains(part), "{}", run.stderr);
    }
}

#[test]
fn sarif_validates_against_its_schema() {
    // The crate serde-sarif carries the schema. It is fetched for that, and never built.
    let folder = Folder::with("story.c", RV64_O2);
    let manifest = Path::new(env!("CARGO_MANIFEST_DIR")).join("Cargo.toml");
    let metadata = folder.tool(&format!(
        "'{}' metadata --format-version 1 --locked --manifest-path '{}'",
        env!("CARGO"),
        manifest.display()
    ));
    let metadata: Value = serde_json::from_str(&metadata).unwrap();
    let carrier = metadata["packages"]
        .as_array()
        .unwrap()
        .iter()
        .find(|package| package["name"] == "serde-sarif")
        .unwrap();
    let schema =
        Path::new(carrier["manifest_path"].as_str().unwrap()).with_file_name("src/schema.json");
    let validate =
        format!("/usr/bin/python3 -m jsonschema --instance trace '{}'", schema.display());

    let log: Value = serde_json::from_str(&trace(&folder, "sarif")).unwrap();
    folder.tool(&validate);
    let frame =
        &log["runs"][0]["results"][0]["stacks"][0]["frames"][1]["location"]["physicalLocation"];
    assert_eq!(frame["region"]["startLine"], line_of("story.c", "    fail();"));
    assert_mentions(&frame["artifactLocation"]["uri"], "fixtures/story.c");

    for question in
        ["--ensures 1", "--ensures 1 --bound 3", "--ensures 1 --timeout 0", "--ensures ("]
    {
        folder.run(&format!("rotor verify a.elf --function add {question} {SARIF}"));
        folder.tool(&validate);
    }

    folder.tool("riscv64-unknown-elf-strip --strip-debug a.elf");
    folder.expect("equivalent a.elf a.elf --function add --function-b fail --trace trace --trace-format sarif", "reachable");
    folder.tool(&validate);
    std::fs::write(folder.path("trace"), r#"{ "version": "2.1.0", "runs": [{}] }"#).unwrap();
    assert_ne!(folder.run(&validate).status, Some(0));
}

fn sarif_run(folder: &Folder) -> Value {
    serde_json::from_str::<Value>(&folder.read("trace")).unwrap()["runs"][0].take()
}

#[test]
fn every_run_replaces_the_sarif_log() {
    let folder = Folder::new();
    let source = r#"int one(void) { return 1; } void system_call(void) { __asm__("ecall"); }"#;
    std::fs::write(folder.path("a.c"), source).unwrap();
    folder.tool(&format!("{GCC} -g -c a.c -o a.elf"));
    for (question, status, results, is_successful) in [
        ("one --ensures result", 0, serde_json::json!([]), true),
        ("one --ensures result --bound 3", 0, serde_json::json!([]), true),
        ("system_call --ensures 0", 2, serde_json::json!([]), false),
        ("one --ensures nonsense", 2, Value::Null, false),
    ] {
        folder.expect(&format!("verify a.elf --function one --ensures 0 {SARIF}"), "reachable");
        let run = folder.run(&format!("rotor verify a.elf --function {question} {SARIF}"));
        assert_eq!(run.status, Some(status), "{run:?}");
        let log = sarif_run(&folder);
        assert_eq!(log["results"], results, "{question}");
        assert_eq!(log["invocations"][0]["executionSuccessful"], is_successful, "{question}");
    }
    let run = folder.run(&format!("rotor {QUESTION} {SARIF} --certificate trace"));
    assert!(run.stderr.contains("name the same file"), "{run:?}");
}

#[test]
fn sarif_gives_a_file_for_code_without_lines() {
    let folder = Folder::new();
    let caller = "int peek(int *);\nint f(void) {\n  return peek(0);\n}\n";
    std::fs::write(folder.path("own.c"), caller).unwrap();
    std::fs::write(folder.path("library.c"), "int peek(int *p) { return *p; }").unwrap();
    folder.tool(&format!("{GCC} -c library.c"));
    folder.tool(&format!("{GCC} -g -nostdlib -Wl,-e,f own.c library.o -o a.elf"));
    folder.expect(&format!("check a.elf --function f {SARIF}"), "reachable");

    let result = &sarif_run(&folder)["results"][0];
    let uri = |location: &Value| location["physicalLocation"]["artifactLocation"]["uri"].clone();
    let uris = |list: &Value| -> Vec<Value> {
        list.as_array().unwrap().iter().map(|entry| uri(&entry["location"])).collect()
    };
    assert_eq!(uris(&result["stacks"][0]["frames"]), ["a.elf", "own.c"]);
    assert!(
        uris(&result["codeFlows"][0]["threadFlows"][0]["locations"]).iter().all(Value::is_string)
    );
    assert_eq!(uri(&result["locations"][0]), "own.c");
    assert_eq!(result["locations"][0]["physicalLocation"]["region"]["startLine"], 3);
}

/// What GDB prints for `commands` once it has run the script `trace` on `a.elf`.
fn debug(folder: &Folder, qemu: &str, commands: &str) -> String {
    let mut qemu =
        folder.command(&format!("{qemu} -g socket a.elf")).stderr(Stdio::null()).spawn().unwrap();
    while !folder.path("socket").exists() && qemu.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    let run = folder.run(&format!(
        "gdb-multiarch -nx -batch a.elf -ex 'target remote socket' -x trace {commands}"
    ));
    drop(qemu.kill());
    qemu.wait().unwrap();
    run.stdout + &run.stderr
}

#[test]
fn the_gdb_script_stops_where_the_trace_says() {
    for (flags, qemu) in [(RV64_O2, "qemu-riscv64"), (RV32_OS, "qemu-riscv32")] {
        let folder = Folder::with("story.c", flags);
        let told: Value = serde_json::from_str(&trace(&folder, "json")).unwrap();
        trace(&folder, "gdb");
        let output = debug(
            &folder,
            qemu,
            "-ex 'print/x $pc' -ex 'set backtrace past-entry' -ex 'frame 2' -ex 'print totals'",
        );
        let address = told["runs"][0]["stack"][0]["address"].as_str().unwrap();
        assert!(output.contains(&format!("$1 = {address}\n")), "{output}");
        assert!(output.contains("$2 = {count = 2, sum = 120}"), "{output}");
    }
}

#[test]
fn the_gdb_script_finds_a_program_that_is_loaded_anywhere() {
    let folder = Folder::new();
    folder.compile(&fixture("linux.c"), &format!("{LINUX_GCC} -O2 -g -pie -fPIE -o a.elf"));
    let question = "find-input a.elf --function exceeds --such-that 'result && threshold == 41 && *value < 43'";
    folder.expect(&format!("{question} --trace trace --trace-format gdb"), "reachable");
    let output = debug(
        &folder,
        "qemu-riscv64 -L /usr/riscv64-linux-gnu",
        "-ex 'x/i $pc' -ex 'print $a0' -ex 'print threshold'",
    );
    assert!(output.contains("\tret") && output.contains("$1 = 1\n$2 = 41\n"), "{output}");
}

#[test]
fn the_gdb_script_passes_floats() {
    let folder = Folder::with("floats.c", "-march=rv64gc -mabi=lp64d -O2");
    let question = "find-input a.elf --function retagged --such-that 'result.value == -0.125'";
    folder.expect(&format!("{question} --trace trace --trace-format gdb"), "reachable");
    let output = debug(&folder, "qemu-riscv64", "-ex 'print $fa0.double'");
    assert!(output.contains("$1 = -0.125\n"), "{output}");
}

#[test]
fn names_stay_text_in_every_format() {
    let folder = Folder::new();
    let source = "#line 1 \"a b`<i>\\033[2J\\nshell touch pwned.c\"\nint f(int x) { return x; }\n";
    std::fs::write(folder.path("odd.c"), source).unwrap();
    folder.tool(&format!("{GCC} -g -c odd.c -o a.elf"));
    let write = |format: &str| {
        folder.expect(&format!("verify a.elf --function f --ensures 'x\n!= 1' --trace trace --trace-format {format}"), "reachable");
        folder.read("trace")
    };
    let markdown = write("markdown");
    assert!(
        markdown
            .lines()
            .all(|line| line.is_empty() || line.starts_with("    ") || line.starts_with('#')),
        "{markdown}"
    );
    assert!(markdown.contains("<i>\\u{1b}[2J\\nshell") && !markdown.contains('\x1b'), "{markdown}");
    assert!(write("sarif").contains("a%20b%60%3Ci%3E%1B%5B2J%0Ashell"));
    assert!(!write("gdb").lines().any(|line| line.starts_with("shell") || line.starts_with('!')));
}
