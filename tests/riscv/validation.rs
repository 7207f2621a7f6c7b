//! `refine`, `validate`, and `equivalent` on whole files.

use super::*;

/// So that a slow machine changes no verdict.
pub const PATIENT: &str = "--function-timeout 100";

pub fn folder_with(name: &str, text: &str) -> Folder {
    let folder = Folder::new();
    folder.write(name, text);
    folder
}

pub fn folder_with_copy(source: &Path) -> Folder {
    folder_with("a.c", &std::fs::read_to_string(source).unwrap())
}

#[track_caller]
pub fn row<'a>(table: &'a Value, function: &str) -> &'a Value {
    let mut rows = table["functions"].as_array().into_iter().flatten();
    rows.find(|row| row["function"] == function).unwrap_or_else(|| panic!("{function}: {table}"))
}

pub fn having<'a>(table: &'a Value, verdict: &str) -> Vec<&'a str> {
    let rows = table["functions"].as_array().unwrap().iter();
    rows.filter(|row| row["verdict"] == verdict)
        .filter_map(|row| row["function"].as_str())
        .collect()
}

#[test]
fn the_examples_of_refinement() {
    folder_with_copy(&example("negate.c")).expect("refine a.c", "proved");
    let folder = folder_with_copy(&example("reassociate.c"));
    for compiler in ["gcc", "clang"] {
        let answer = folder.expect(&format!("refine a.c --compiler {compiler}"), "reachable");
        assert_eq!(answer["difference"], "undefined-behaviour");
        let [first, second, third] = ["first", "second", "third"]
            .map(|name| answer["inputs"][name].as_str().unwrap().parse::<i32>().unwrap());
        assert!(first.checked_add(third).and_then(|sum| sum.checked_add(second)).is_some());
        assert_eq!(first.checked_add(second), None);
    }
    folder.expect("refine a.c -- -fwrapv", "proved");
    folder.expect("refine a.c --assume 'second == 0'", "proved");
}

#[test]
fn a_refinement_says_what_differs() {
    let folder = folder_with(
        "a.c",
        "int seen; void log_it(int);
         int keeps(signed char x) { seen = x; return x; }
         int forgets(signed char x) { if (x != -7) seen = x; return x; }
         int rounds(signed char x) { seen = x; return x == -9 ? 0 : x; }
         int spins(signed char x) { seen = x; while (x == 77) {} return x; }
         int overflows(signed char x) { int big = 2147483647; return big + (x | 1) * (x | 1); }
         int logs(signed char x) { log_it(x); return 0; }
         int logs_other(signed char x) { log_it(x & 127); return 0; }",
    );
    let refine = |source, target| format!("refine a.c --function {source} --function-b {target}");
    for (target, kind, input) in [("forgets", "memory", "-7"), ("rounds", "result", "-9")] {
        let answer = folder.expect(&refine("keeps", target), "reachable");
        assert_eq!((&answer["difference"], &answer["inputs"]["x"]), (&kind.into(), &input.into()));
    }
    assert_eq!(folder.expect(&refine("overflows", "keeps"), "unknown")["vacuous"], true);
    assert_mentions(
        &folder.expect(&refine("logs", "logs_other"), "reachable")["differs"],
        "log_it",
    );
    let run = folder.run(&format!("rotor {} --timeout 2", refine("keeps", "spins")));
    assert!(run.stdout.contains("verdict  : unknown"), "{run:?}");
}

#[test]
fn firmware_is_proved() {
    // They take as long as all the others together.
    const SLOW: [&str; 3] = ["insert_after", "invert_display", "format_decimal"];
    let folder = folder_with_copy(&fixture("firmware.c"));
    folder.tool(&format!("{GCC} --specs=picolibc.specs -O2 -c a.c"));
    let listing = folder.tool("riscv64-unknown-elf-nm a.o");
    let names = listing.lines().filter_map(|line| Some(line.split_once(" T ")?.1));
    let flags: Vec<_> = names
        .filter(|name| !SLOW.contains(name))
        .map(|name| format!("--function {name}"))
        .collect();
    let table =
        folder.expect(&format!("validate a.c {PATIENT} {} -- -O2", flags.join(" ")), "proved");
    assert_eq!(having(&table, "proved").len(), 50 - SLOW.len());
}

#[test]
fn there_is_no_false_alarm() {
    let folder = folder_with_copy(&fixture("pitfalls.c"));
    for flags in ["-- -O3", "--compiler clang -- -O2 -march=rv32imac"] {
        let table = folder.expect(&format!("validate a.c --function-timeout 4 {flags}"), "unknown");
        for name in
            ["specialises", "counts_down", "forgets", "names_it", "stores_literal", "installs"]
        {
            assert_eq!(row(&table, name)["verdict"], "proved", "{name}");
        }
        assert_mentions(&row(&table, "promises")["assumptions"], "do not overlap");
        assert_mentions(&row(&table, "copies_padding")["reason"], "padding");
        assert_mentions(&row(&table, "reads_junk")["reason"], "uninitialised");
        assert_mentions(&table["skipped"], "scaled");
    }
}

#[test]
fn a_mismatch_is_narrowed_down() {
    let folder = folder_with(
        "a.c",
        "static int knows(int x) { return __builtin_constant_p(x); }
         int tells(int x) { return x == 5 ? knows(5) + knows(6) + knows(7) : 0; }
         int right(int x) { return x; }",
    );
    for (compiler, trigger) in [("gcc", "-f"), ("clang", "pass ")] {
        let table =
            folder.expect(&format!("validate a.c --compiler {compiler} -- -O2"), "reachable");
        assert_eq!(having(&table, "proved"), ["right"]);
        assert_eq!(row(&table, "tells")["inputs"]["x"], "5");
        assert_mentions(&row(&table, "tells")["trigger"], trigger);
    }
    let text = folder.run("rotor validate a.c -- -O2").stdout;
    assert!(
        text.contains("result: the results are 0 and 3") && text.contains("triggered by -f"),
        "{text}"
    );
}

#[test]
fn a_patch_is_compared_function_by_function() {
    let folder = folder_with_copy(&fixture("patched.c"));
    for (name, flags) in [("old", ""), ("new", "-DPATCHED")] {
        folder.tool(&format!("{GCC} {BARE} {RV64_O2} {flags} a.c -o {name}.elf"));
    }
    let table = folder.expect(&format!("equivalent old.elf new.elf {PATIENT}"), "reachable");
    assert_eq!(having(&table, "reachable"), ["store_sample"]);
    assert_eq!(having(&table, "unknown"), ["fail", "send"]);
    assert_mentions(&row(&table, "report")["assumptions"], "`send`");
    assert_mentions(&row(&table, "scale")["invariant"], "the memories are equal");
    assert_mentions(&table["skipped"], "only new.elf has it");
    let table = folder.ask(&format!("equivalent old.elf new.elf {PATIENT} --assume 'slot != 16'"));
    assert_eq!(row(&table, "store_sample")["verdict"], "proved");

    folder.expect("equivalent old.elf new.elf --function scale --emit-btor2 model", "proved");
    folder.expect("solve-btor2 model --bound 0", "unreachable");
    folder.expect_error("equivalent old.elf new.elf --assume 'slit'", "slit");
    folder.expect_error("equivalent old.elf new.elf --trace t.md", "give --function");
}

#[test]
fn a_call_that_only_looks_alike_is_not_skipped() {
    let folder = folder_with_copy(&fixture("callees.c"));
    for (name, verdict) in [
        ("takes_large", "unknown"),
        ("rounds", "unknown"),
        ("follows", "reachable"),
        ("stored", "reachable"),
        ("passed_on", "reachable"),
        ("numbered", "reachable"),
    ] {
        folder
            .expect(&format!("refine a.c --function {name} --function-b {name}_changed"), verdict);
    }
    for version in [1, 2] {
        folder.tool(&format!("{GCC} {BARE} {RV64_O2} -DVERSION={version} a.c -o {version}.elf"));
    }
    for (question, verdict) in [
        ("passes_table --initial-data", "unknown"),
        ("reads_message --initial-data", "reachable"),
        ("passes_aligned", "reachable"),
        ("nests", "reachable"),
    ] {
        folder.expect(&format!("equivalent 1.elf 2.elf --function {question}"), verdict);
    }
}

#[test]
fn a_callee_that_stores_gp_is_no_copy() {
    let source = r#"int cells[2048];
        __attribute__((noipa)) void tells(long *out) { __asm__("sd gp, %0" : "=m"(*out)); }
        int asks(unsigned x, long *out) {
          if ((x ^ x >> 15) * 2654435761u >> 3 == 0x12345677u) tells(out);
          return 1;
        }"#;
    let folder = folder_with("a.c", source);
    for place in [1, 2] {
        folder
            .tool(&format!("{GCC} {BARE} {RV64_O2} -Wl,-Tdata=0x{place}00000 a.c -o {place}.elf"));
    }
    folder.expect("equivalent 1.elf 2.elf --function asks", "unknown");
}

#[test]
fn a_table_refuses_a_property_that_programs_do_not_have() {
    let folder = folder_with("a.c", "int same(int x) { return x; }");
    folder.expect_error("validate a.c --property other", "not about `other`");
}

#[test]
fn a_float_that_fits_no_integer_is_undefined() {
    let source = "int src(float x) { return 0; } int tgt(float x) { int cut = x; return 0; }";
    let answer = folder_with("a.c", source).expect("refine a.c", "reachable");
    assert_eq!(answer["difference"], "undefined-behaviour");
}

#[test]
fn an_optimiser_may_keep_the_payload_of_a_nan() {
    let source = "float returns(float x) { float one = 1; return x != 3 ? x * one : 0; }
        void stores(double *x) { double minus = -1; *x *= minus; }";
    let table =
        folder_with("a.c", source).expect(&format!("validate a.c {PATIENT} -- -O2"), "unknown");
    for name in ["returns", "stores"] {
        assert_mentions(&row(&table, name)["reason"], "NaN");
    }
}

#[test]
fn both_builds_keep_their_templates() {
    let source = "template <class T> __attribute__((noinline)) T odd(T x) { return x | 1; }
        int calls(int x) { return odd(x); }";
    let table = folder_with("a.cpp", source).expect("validate a.cpp -- -O2", "proved");
    assert_eq!(having(&table, "proved").len(), 2);
}

#[test]
fn a_result_of_unknown_place_may_be_in_a1() {
    let source = r#"struct pair { long low, high; long sum() { return low + high; } };
        extern "C" pair one() { return {0, 1}; } extern "C" pair two() { return {0, 2}; }"#;
    let folder = folder_with("a.cpp", source);
    folder.tool(&format!("{GCC} -g -c {RV64_O2} a.cpp"));
    let question = "equivalent a.o a.o --function one --function-b";
    assert_mentions(&folder.expect(&format!("{question} two"), "unknown")["reason"], "a1");
    folder.expect(&format!("{question} one"), "proved");
}

#[test]
fn without_dwarf_the_code_shows_a_result_in_a1() {
    let source = "__attribute__((noipa)) long long one(int n) { return n; } long long other(int n) { return (unsigned)n; }
        long long passed_on(int n) { return one(n); }
        int twice(int a, int b) { return a + 2 * b; } int added(int a, int b) { return a + b + b; }";
    let folder = folder_with("a.c", source);
    for level in ["0", "2"] {
        folder.tool(&format!("{GCC} -march=rv32imac -mabi=ilp32 -O{level} -c a.c -o {level}.o"));
    }
    for first in ["0.o", "2.o"] {
        let question = |a, b| format!("equivalent {first} 2.o --function {a} --function-b {b}");
        for function in ["one", "passed_on"] {
            assert_mentions(
                &folder.expect(&question(function, "other"), "unknown")["reason"],
                "a1",
            );
        }
        folder.expect(&question("one", "passed_on"), "proved");
        folder.expect(&question("twice", "added"), "proved");
    }
}

#[test]
fn bad_input_gets_one_error() {
    let folder = folder_with("a.c", "int src(int x) { return x; }");
    folder.write("empty.c", "");
    folder.expect_error("refine a.c", "there is no function `tgt`");
    folder.expect_error("refine missing.c", "missing.c");
    folder.expect_error("validate a.c --function scr -- -O2", "there is no function `scr`");
    folder.expect_error("validate empty.c -- -O2", "it defines no function");
    folder.expect_error("validate a.txt", "not that of a C or C++ file");
    let run = folder.run("rotor validate a.c -- -fno-such-flag");
    assert!(run.status == Some(2) && run.stderr.ends_with("a.c: it does not compile\n"), "{run:?}");
}

#[test]
fn what_gcc_would_fold_away_is_still_undefined() {
    let source = "int src(int a, int b) { return a; } int tgt(int a, int b) { return a + b - b; }";
    for flags in ["", "--compiler gcc -- -fno-tree-pta"] {
        let answer = folder_with("a.c", source).expect(&format!("refine a.c {flags}"), "reachable");
        assert_eq!(answer["difference"], "undefined-behaviour");
    }
}

#[test]
fn an_overrun_or_a_missing_result_is_undefined_in_a_function() {
    let folder = folder_with(
        "a.c",
        "int src(unsigned n) { return 0; } int table[4], after[4];
         int local(unsigned n) { int a[4] = {0}, b[4] = {0}, *at = a; return at[n % 5] & b[0]; }
         int global(unsigned n) { int *at = table; return at[n % 5] * 0; }
         int ended(unsigned n) { int *at; { int inner = 0; at = &inner; } return *at; }
         int missing(unsigned n) { if (n) return 0; }
         int inside(unsigned n) { int a[4] = {0}, *at = a; return at[n % 4]; }",
    );
    for target in ["local", "global", "ended", "missing"] {
        let answer = folder.expect(&format!("refine a.c --function-b {target}"), "reachable");
        assert_eq!(answer["difference"], "undefined-behaviour", "{target}");
    }
    folder.expect("refine a.c --function-b inside", "proved");
}

#[test]
fn a_step_past_the_callers_object_does_not_wrap() {
    let folder = folder_with(
        "a.c",
        "struct pair { int a, b; };
         int src(struct pair *p) { return p->a; }
         int steps(struct pair *p) { return p++->a; }
         int leaps(struct pair *p) { int a = p->a; p += 1L << 59; return a; }
         int reads(volatile int *p) { return *p; }
         int reads_and_steps(volatile int *p) { return *p++; }",
    );
    folder.expect("refine a.c --function-b steps", "proved");
    folder.expect("refine a.c --function reads --function-b reads_and_steps", "proved");
    let answer = folder.expect("refine a.c --function-b leaps", "reachable");
    assert_eq!(answer["difference"], "undefined-behaviour");
}

#[test]
fn an_order_that_c_leaves_open_is_no_mismatch() {
    let source =
        "int n; static int bump(void) { return ++n & 1; } int f(void) { return n ^ bump(); }";
    let table = folder_with("a.c", source).expect("validate a.c --function f -- -O2", "unknown");
    assert_mentions(&row(&table, "f")["reason"], "order of evaluation");
}

#[test]
fn calls_with_an_overrun_or_an_overlap_are_not_compared() {
    let source = "int a[4], b[4]; int set(int i) { int *at = a; b[0] = 1; at[i & 7] = 2; return b[0]; }
        struct three { long x, y, z; }; void copy(struct three *to, struct three *from) { *to = *from; }";
    for compiler in ["gcc", "clang"] {
        folder_with("a.c", source)
            .expect(&format!("validate a.c {PATIENT} --compiler {compiler} -- -O2"), "proved");
    }
}

/// `last` would do for the others, but the user's link need not put it next.
#[test]
fn a_run_past_the_end_of_a_section_is_a_mismatch() {
    let folder = folder_with(
        "a.c",
        r#"#ifdef __OPTIMIZE__
           #define LOST(x) __builtin_unreachable()
           #else
           #define LOST(x) x
           #endif
           __attribute__((section("code-of.mine"))) void first(void) { __asm__("nop"); LOST(); }
           void second(void) { __asm__("nop"); LOST(); }
           void last(void) {}"#,
    );
    let table = folder.expect("validate a.c -- -Os -ffunction-sections", "reachable");
    assert_eq!(having(&table, "reachable"), ["second", "first"]);
    assert_eq!(having(&table, "proved"), ["last"]);
}

#[test]
fn a_large_offset_from_a_pointer_is_no_device() {
    let folder = folder_with(
        "a.c",
        "int back(int *p) { return p[-2048] - p[-2048]; }
         int far(int *p) { return p[1 << 24] - p[1 << 24]; }
         void walk(char **p, long n) { char *q = *p + n - 5552; *q = 1; *q = 2; }
         int zero(int *p) { return 0; }
         #ifdef DEVICE
         int status(void) { return *(volatile int *)DEVICE; }
         #endif",
    );
    for compiler in ["gcc", "clang"] {
        for isa in ["", "-march=rv32imc -mabi=ilp32"] {
            folder.expect(&format!("validate a.c --compiler {compiler} -- -O2 {isa}"), "proved");
        }
    }
    folder.expect("refine a.c --function back --function-b zero", "proved");
    let table = folder.expect("validate a.c --function walk -- -O2 -DDEVICE=0x40000000", "unknown");
    assert_mentions(&row(&table, "walk")["reason"], "is volatile");
}

#[test]
fn a_device_with_an_index_is_a_device() {
    let folder = folder_with(
        "a.c",
        "#ifdef __OPTIMIZE__
         #define LOST
         #else
         #define LOST volatile
         #endif
         #define REGISTERS ((volatile char *)0x10000000)
         void kept(long i) { if (i >> 8 == 0) REGISTERS[i] = 1, REGISTERS[i] = 2; }
         void lost(long i) { LOST char *r = (char *)REGISTERS + i; if (i >> 8 == 0) *r = 1, *r = 2; }",
    );
    let table = folder.expect("validate a.c -- -O2", "reachable");
    assert_eq!(having(&table, "proved"), ["kept"]);
    assert_eq!(row(&table, "lost")["difference"], "volatile-access");
}

#[test]
fn plain_memory_at_a_constant_address_may_be_merged() {
    let folder = folder_with(
        "a.c",
        "int fixed(void) { int *p = (int *)0x20000000; return *p + *p; }
         int far(unsigned long a) { int *p = (int *)(a + 0x4000000); return *p + *p; }
         void start(void) { *(volatile int *)0x40000000 = 1; }",
    );
    let table = folder.expect("validate a.c --compiler clang -- -O2", "unknown");
    for name in ["fixed", "far"] {
        assert_mentions(&row(&table, name)["reason"], "plain access");
    }
    assert_eq!(having(&table, "proved"), ["start"]);
}
