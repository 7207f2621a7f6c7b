//! `rotor synthesize`. Each result is checked again from its text, by way of the compiler.

use serde_json::json;

use super::*;

const RV32: &str = "-march=rv32imafc -mabi=ilp32f";
const RV64: &str = "-march=rv64gc -mabi=lp64d";

impl Folder {
    /// A folder with a source file as `a.c`, and built as `a.elf`.
    fn with_source(source: &Path, flags: &str) -> Self {
        let folder = Self::new();
        std::fs::copy(source, folder.path("a.c")).unwrap();
        folder.tool(&format!("{GCC} {flags} -g -c a.c -o a.elf"));
        folder
    }

    #[track_caller]
    fn synthesize(&self, arguments: &str, verdict: &str) -> Value {
        let run = self.run(&format!("rotor synthesize {arguments} --json --timeout 120"));
        let answer: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:?}"));
        assert_eq!(answer["verdict"], verdict, "{arguments}: {answer}");
        let status = ["found", "impossible", "unknown"].iter().position(|&word| word == verdict);
        assert_eq!(run.status, status.map(|status| status as i32));
        answer
    }

    /// The length of the sequence for `function`, which the assembler has to take and to agree with.
    #[track_caller]
    fn shortest(&self, target: &str, function: &str, flags: &str) -> usize {
        let answer =
            self.synthesize(&format!("a.elf --function {function} --sequence {flags}"), "found");
        let lines: Vec<_> =
            answer["sequence"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
        self.write("b.s", &format!("{function}: {}; ret\n", lines.join(";")));
        self.tool(&format!("{GCC} {} -c b.s -o b.elf", target.replacen("c ", "c_zbb ", 1)));
        self.expect(
            &format!("equivalent a.elf b.elf --function {function} --output-register a0"),
            "proved",
        );
        lines.len()
    }
}

#[test]
fn the_bound_of_the_examples_is_repaired() {
    let folder = Folder::new();
    let source = std::fs::read_to_string(example("bound.c")).unwrap();
    folder.write("a.c", &source);
    folder.expect("check a.c", "reachable");
    let answer = folder.synthesize("a.c", "found");
    assert_eq!(answer["holes"], json!([{ "name": "longest_name", "value": "15", "was": "16" }]));
    assert_eq!(answer["minimal"], true);
    folder.write("a.c", &source.replace("longest_name = 16", "longest_name = 15"));
    assert!(folder.tool("rotor synthesize a.c").contains("longest_name = 15 (unchanged)"));
    folder.write("a.c", &source.replace("volatile int longest_name = 16", "int longest_name = 15"));
    folder.expect("check a.c", "proved");
}

#[test]
fn constants_are_the_nearest_that_keep_a_contract() {
    for target in [RV32, RV64] {
        let folder = Folder::with_source(&fixture("holes.c"), &format!("{target} -O2"));
        for (question, changed) in [
            ("undo --ensures 'result == x' --assume 'x < 256'", "factor=3067833783"),
            ("scaled --ensures 'result == 32 * x'", "shift=5"),
            ("doubled --ensures 'result == 1024 * x'", "rounds=10"),
            ("capped --ensures 'result < -5'", "far=-6"),
            ("limited --ensures 'result < 1'", "ceiling=0.99999994"),
            ("look_up --ensures 'i > 2 || result == 1 - i * i'", "table[1]=0 table[2]=-3"),
        ] {
            let hole = changed.split(['=', '[']).next().unwrap();
            let answer =
                folder.synthesize(&format!("a.elf --hole {hole} --function {question}"), "found");
            let holes = answer["holes"]
                .as_array()
                .unwrap()
                .iter()
                .filter(|hole| hole["value"] != hole["was"]);
            let holes: Vec<_> =
                holes.map(|hole| format!("{}={}", hole["name"], hole["value"])).collect();
            assert_eq!(holes.join(" ").replace('"', ""), changed);
        }
    }
}

#[test]
fn holes_that_do_not_matter_stay() {
    let folder = Folder::with_source(&fixture("holes.c"), &format!("{RV64} -O2"));
    let text = folder.tool("rotor synthesize a.elf --function scaled --ensures 'result == 2 * x'");
    assert!(text.contains("shift = 1 (was 3)") && text.matches("(was").count() == 1, "{text}");
}

#[test]
fn a_hole_may_stay_a_nan() {
    let folder = Folder::new();
    let source =
        r#"const volatile float none = __builtin_nanf(""); float get(void) { return none; }"#;
    folder.write("a.c", source);
    folder.tool(&format!("{GCC} {RV32} -g -c a.c -o a.elf"));
    let answer = folder.synthesize("a.elf --function get --ensures 'isnan(result)'", "found");
    assert_eq!(answer["holes"][0]["value"], "nan(0x7fc00000)");
    assert_mentions(&answer["assumptions"], "no hole is changed to a NaN");
}

#[test]
fn a_hole_in_another_file_changes_only_if_it_is_named() {
    let folder = Folder::new();
    folder.write("a.c", "const volatile int own = 1; extern const volatile int other; int sum(void) { return own + other; }");
    folder.write("b.c", "const volatile int other = 2;");
    folder.tool(&format!("{GCC} {RV32} -g -nostdlib -Wl,-e,sum a.c b.c -o a.elf"));
    for (flags, hole) in [("", ["own", "1", "8"]), ("--hole other", ["other", "2", "9"])] {
        let answer = folder
            .synthesize(&format!("a.elf --function sum --ensures 'result == 10' {flags}"), "found");
        assert_eq!(answer["holes"], json!([{ "name": hole[0], "was": hole[1], "value": hole[2] }]));
    }
}

#[test]
fn constants_may_not_exist() {
    let folder = Folder::with_source(&fixture("holes.c"), &format!("{RV64} -O2"));
    folder.synthesize("a.elf --function scaled --ensures 'result == 3 * x'", "impossible");
    let answer = folder.synthesize("a.elf --function asks --ensures 'result == 1'", "unknown");
    assert_mentions(&answer["reason"], "a system call");
    // A function that traps keeps any contract, but that is no repair.
    let answer =
        folder.synthesize("a.elf --hole shift --function guarded --ensures result", "unknown");
    assert_mentions(&answer["reason"], "no run that counts");
}

#[test]
fn abs_takes_three_instructions() {
    for target in [RV32, RV64] {
        let folder = Folder::with_source(&example("abs.c"), target);
        assert_eq!(folder.shortest(target, "magnitude", ""), 3);
        assert_eq!(folder.shortest(target, "magnitude", "--instructions i,max"), 2);
    }
}

#[test]
fn a_sequence_is_the_shortest() {
    let folder = Folder::with_source(&fixture("sequences.c"), RV32);
    for (function, length) in
        [("same", 0), ("odd_one", 1), ("lowest_bit", 2), ("is_key", 2), ("large", 2)]
    {
        assert_eq!(folder.shortest(RV32, function, ""), length, "{function}");
    }
    let answer = folder.synthesize(
        "a.elf --function half --sequence --assume 'x >= 0' --instructions srli,add",
        "found",
    );
    assert_eq!(
        (&answer["sequence"], &answer["among"]),
        (&json!(["srli a0, a0, 1"]), &json!(["add", "srli"]))
    );
}

#[test]
fn a_sequence_may_not_exist() {
    let folder = Folder::with_source(&fixture("sequences.c"), RV32);
    for (function, meaning) in
        [("half", "of 2 or fewer"), ("adds_up", "no sequence"), ("stores", "can change memory")]
    {
        let answer = folder.synthesize(
            &format!("a.elf --function {function} --sequence --max-length 2"),
            "impossible",
        );
        assert_mentions(&answer["meaning"], meaning);
    }
    let run = folder.run("rotor synthesize a.elf --function half --sequence --timeout 0");
    assert!(run.status == Some(2) && run.stdout.contains("timeout"), "{run:?}");
}

#[test]
fn what_cannot_be_synthesized_is_an_error() {
    let folder = Folder::with_source(&fixture("sequences.c"), RV32);
    for (arguments, message) in [
        ("a.elf --function same --ensures 1", "it has no hole"),
        ("a.elf --function same --hole total", "no `const volatile` variable `total`"),
        ("a.c --function same --sequence", "take one ELF file"),
        ("a.elf --function real --sequence", "not in integer registers"),
        ("a.elf --function nothing --sequence", "does not return an integer"),
        (
            "a.elf --function same --sequence --instructions addw",
            "`addw` is no extension or instruction of RV32",
        ),
        ("a.elf --function place --sequence", "returns an address of the program's own"),
        ("a.elf --function spins --sequence", "never returns"),
        ("a.elf --function same --sequence --max-length 9", "at most 8"),
        ("a.elf --function same --sequence --assume 'x < x'", "no call satisfies"),
    ] {
        folder.expect_error(&format!("synthesize {arguments}"), message);
    }
}
