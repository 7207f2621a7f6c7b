//! What `rotor check` and `rotor explain` report, save and refuse.

use std::os::unix::process::ExitStatusExt;

use serde_json::json;

use super::*;

const SIGABRT: i32 = 6;
const SIGSEGV: i32 = 11;

const SEVERAL: &str = "#include <stdlib.h>
#include \"caffeine.h\"
static int table[4];
static void set(int index) { table[index] = 1; }
int main(void) {
  signed char key;
  caffeine_make_symbolic(&key, 1, \"key\");
  if (key == 1) abort();
  if (key >= 123) set(key - 123);
  caffeine_assert(key != -4);
  caffeine_assert(key != -5);
}
";

const COMMAND: &str = "#include <stdio.h>
#include <stdlib.h>
int main(void) {
  char line[8] = {0};
  if (fread(line, 1, 6, stdin) < 6) return 0;
  if (line[1] == 'g' && line[4] > 200) *(volatile char *)0 = 1;
  if (line[0] == 'q' && line[2] + line[3] == 300) abort();
}
";

fn with_source(source: &str) -> Folder {
    let folder = Folder::new();
    folder.write("a.c", source);
    folder
}

/// The signal that ends a program under QEMU when it reads the file `input`.
fn signal(folder: &Folder, program: &str) -> Option<i32> {
    let input = std::fs::File::open(folder.path("input")).unwrap();
    folder
        .command(&format!("qemu-riscv64 {program}"))
        .stdin(input)
        .output()
        .unwrap()
        .status
        .signal()
}

#[test]
fn a_saved_input_fails_the_same_way_under_qemu() {
    let folder = with_source(COMMAND);
    folder.tool(&format!("{LINUX_GCC} -static -O2 -g a.c -o real"));
    for (check, expected) in [("abort", SIGABRT), ("null-pointer", SIGSEGV)] {
        for subject in ["a.c", "a.c --stdin 9", "real --stdin 6"] {
            let answer = folder.expect(
                &format!("check {subject} --check {check} --save-input input"),
                "reachable",
            );
            assert_eq!(
                (&answer["check"], signal(&folder, "real")),
                (&json!(check), Some(expected))
            );
        }
    }
}

#[test]
fn the_parser_of_the_examples_has_a_bug_until_it_is_fixed() {
    let folder = with_source(&std::fs::read_to_string(example("telemetry.c")).unwrap());
    folder.expect("check a.c -O2 --stdin 16 --check assertion --save-input input", "reachable");
    folder.tool(&format!("{LINUX_GCC} -static -O2 a.c -o real"));
    assert_eq!(signal(&folder, "real"), Some(SIGABRT));
    folder.expect("check a.c -O2 --stdin 16 -DFIXED", "proved");
}

#[test]
fn a_report_has_the_place_the_backtrace_and_the_inputs() {
    let answer = with_source(SEVERAL).expect("check a.c --check out-of-bounds", "reachable");
    assert_eq!(
        (&answer["inputs"], &answer["place"]["line"]),
        (&json!({ "key": "127" }), &json!(4))
    );
    let frames = answer["backtrace"].as_array().unwrap().iter();
    let frames: Value = frames.map(|frame| json!([frame["function"], frame["line"]])).collect();
    assert_eq!(frames, json!([["set", 4], ["main", 9]]));
    assert_mentions(&answer["assumptions"], "\"the checks are out-of-bounds\"");
    assert_eq!(answer["uninitialised"], false);
}

#[test]
fn every_distinct_failure_is_listed() {
    let folder = with_source(SEVERAL);
    let answer =
        folder.expect("check a.c --all-properties --trace log --trace-format sarif", "reachable");
    let told =
        |failure: &Value| format!("{} {}", failure["place"]["line"], failure["inputs"]["key"]);
    let mut failures: Vec<_> = answer["failures"].as_array().unwrap().iter().map(told).collect();
    failures.sort();
    assert_eq!(failures, ["10 \"-4\"", "11 \"-5\"", "4 \"127\"", "8 \"1\""]);
    let log: Value = serde_json::from_str(&folder.read("log")).unwrap();
    assert_eq!(log["runs"][0]["results"].as_array().unwrap().len(), 4);
}

#[test]
fn an_explanation_has_the_fewest_bytes_and_the_least_change() {
    let folder = with_source(COMMAND);
    std::fs::write(folder.path("input"), b"xgyz\xffw").unwrap();
    let answer = folder.expect("explain a.c --input input", "reachable");
    let offsets: Value = answer["responsible"]
        .as_array()
        .unwrap()
        .iter()
        .map(|byte| byte["offset"].clone())
        .collect();
    assert_eq!((offsets, &answer["minimal"]), (json!([1, 4]), &json!(true)));

    let [change] = &answer["change"].as_array().unwrap()[..] else { panic!("{answer}") };
    let [offset, old, new] = ["offset", "value", "to"].map(|key| change[key].as_u64().unwrap());
    assert_eq!((old ^ new).count_ones(), 1);
    let mut mended = std::fs::read(folder.path("input")).unwrap();
    mended[offset as usize] = new as u8;
    std::fs::write(folder.path("input"), mended).unwrap();
    assert_mentions(
        &folder.expect("explain a.c --input input", "proved")["meaning"],
        "with this input",
    );
}

#[test]
fn a_failure_that_needs_more_than_its_input_says_so() {
    let folder =
        with_source("#include <stdlib.h>\nint main(void) { return *(char *)malloc(1) == 7; }");
    let answer = folder.expect("explain a.c", "reachable");
    assert_eq!((&answer["uninitialised"], &answer["responsible"]), (&json!(true), &Value::Null));
}

#[test]
fn impossible_assumptions_prove_nothing() {
    let folder =
        with_source(&SEVERAL.replace("if (key == 1)", "caffeine_assume(key > 127); if (key)"));
    assert_eq!(folder.expect("check a.c", "unknown")["vacuous"], true);
}

#[test]
fn cplusplus_is_compiled_with_a_header_and_a_second_file() {
    let folder = with_source("int pick(int n) { return n & MASK; }");
    std::fs::create_dir(folder.path("headers")).unwrap();
    folder.write("headers/pick.h", "extern \"C\" int pick(int);");
    let source = "#include <caffeine.h>\n#include <pick.h>
        struct Base { virtual void set(int) = 0; virtual ~Base() {} };
        struct Row : Base { int *cells = new int[2]; void set(int i) { cells[i] = 1; } ~Row() { delete[] cells; } };
        static Row row;
        int main() { int n; caffeine_make_symbolic(&n, sizeof n, \"n\"); Base *base = &row; base->set(pick(n)); }";
    folder.write("b.cpp", source);
    for compiler in ["gcc", "clang"] {
        let question = format!("check b.cpp a.c -I headers --compiler {compiler}");
        folder.expect(&format!("{question} -D MASK=1"), "proved");
        assert_eq!(
            folder.expect(&format!("{question} -DMASK=2"), "reachable")["check"],
            "out-of-bounds"
        );
    }
}

#[test]
fn a_file_without_main_runs_from_its_entry() {
    let source = "void _start(void) {
        char byte = 0;
        register long a0 asm(\"a0\") = 0, a1 asm(\"a1\") = (long)&byte, a2 asm(\"a2\") = 1, a7 asm(\"a7\") = 63;
        asm volatile(\"ecall\" : \"+r\"(a0) : \"r\"(a1), \"r\"(a2), \"r\"(a7) : \"memory\");
        a0 = byte == 'x', a7 = 93;
        asm volatile(\"ecall\" :: \"r\"(a0), \"r\"(a7));
    }";
    let folder = with_source(source);
    folder.tool(&format!("{GCC} {RV32_OS} -nostdlib -s a.c -o a.elf"));
    assert_eq!(folder.expect("check a.elf", "reachable")["inputs"]["stdin"], "\"x\"");

    folder.write("a.c", COMMAND);
    folder.tool(&format!("{LINUX_GCC} -static -s a.c -o a.elf"));
    assert_mentions(&folder.expect("check a.elf --stdin 0", "unknown")["reason"], "not modelled");
}

#[test]
fn a_trap_of_gccs_sanitizer_is_undefined_behaviour() {
    let folder = with_source("int fail(int n) { return n + 1; }");
    let flags = "-fsanitize=undefined -fsanitize-undefined-trap-on-error";
    folder.tool(&format!("{GCC} {BARE} {RV64_O2} {flags} a.c -o a.elf"));
    let answer = folder.expect("check a.elf --function fail", "reachable");
    assert_eq!(
        (&answer["check"], &answer["inputs"]["n"]),
        (&json!("undefined-behaviour"), &json!("2147483647"))
    );
}

#[test]
fn bad_input_gets_one_error() {
    let folder = with_source(SEVERAL);
    folder.write("narrow.ll", "target triple = \"i386-pc-linux-gnu\"\n");
    folder.write("library.c", "int f(char *text) { return *text; }");
    folder.tool("clang --target=i386-apple-darwin -emit-llvm -c library.c -o apple.bc");
    for (arguments, message) in [
        ("check apple.bc", "the IR is for i386"),
        ("check absent.c", "absent.c: No such file"),
        ("check a.c notes.txt", "notes.txt: among several files"),
        ("check narrow.ll", "the IR is for i386"),
        ("check library.c", "it has no `main`"),
        ("check library.c --function f --elements 99999999", "`text` takes more than"),
        ("check a.c --function mian", "did you mean `main`"),
        ("check a.c --stack-size 0", "from 4 KiB to 16 MiB"),
        ("check a.c --save-input a.c", "it is the input file"),
        ("check a.c --save-input x --trace x", "the file of another output"),
        ("check a.c --trace-format gdb", "use --save-input"),
        ("explain a.c --input absent", "absent: No such file"),
    ] {
        folder.expect_error(arguments, message);
    }
    folder.write("a.c", "int main(void) {\n  return nothing;\n}");
    let run = folder.run("rotor check a.c");
    assert!(
        run.stderr.contains("a.c:2:10: error: ")
            && run.stderr.ends_with("a.c: it does not compile\n"),
        "{run:?}"
    );

    let without_compiler = folder.command("rotor check a.c").env("PATH", "").output().unwrap();
    assert!(String::from_utf8_lossy(&without_compiler.stderr).contains("gcc-riscv64-unknown-elf"));
}
