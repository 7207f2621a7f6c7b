//! Comparisons of functions that call others, and that hand them their locals.

use super::validation::{PATIENT, folder_with, folder_with_copy, having, row};
use super::*;

const DECLARATIONS: &str = "#include <setjmp.h>
    #include <stdlib.h>
    #include <string.h>
    void tick(void), put(int), fill(int *), show(void *); int get(void), *pick(int *); int seen;
    jmp_buf saved;";

/// The answer on two bodies of `int f(unsigned x, int *p, int (*hook)(int))`.
#[track_caller]
fn refine(more: &str, [source, target]: [&str; 2]) -> Value {
    let function =
        |name, body| format!("int {name}(unsigned x, int *p, int (*hook)(int)) {{ {body} }}");
    let text =
        format!("{DECLARATIONS} {more}\n{}\n{}", function("src", source), function("tgt", target));
    let run = folder_with("a.c", &text).run("rotor refine a.c --json --timeout 60");
    serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:?}"))
}

#[test]
fn the_same_calls_in_another_shape_are_proved() {
    for bodies in [
        ["if (x) put(1); else put(2); return 0;", "put(x ? 1 : 2); return 0;"],
        ["return hook(x * 2) ^ get();", "int first = hook(x << 1); return first ^ get();"],
        ["int a = 1, b = 2; fill(&a); return a ^ b;", "int a = 1; fill(&a); return a ^ 2;"],
        ["int a = 1, *q = &a; show(&q); return a;", "int *q, a = 1; q = &a; show(&q); return a;"],
        ["while (x--) put(x); return 0;", "for (; x; x--) put(x - 1); return 0;"],
        ["memset(p, 0, 4); return 0;", "memcpy(p, \"\\0\\0\\0\", 4); return 0;"],
        ["memset(p, 0, 1); return 0;", "*(char *)p = 0; return 0;"],
        ["put(1); return x / (x - x);", "put(1); return 5;"],
        ["return !strncmp((char *)p, \"a\", 1);", "return *(char *)p == 'a';"],
        ["return x / 7;", "return ((x * 0x24924925ull >> 32) + x) >> 3;"],
    ] {
        assert_eq!(refine("", bodies)["verdict"], "proved", "{bodies:?}");
    }
}

#[test]
fn other_calls_are_a_difference() {
    for (bodies, difference) in [
        (["put(1); tick(); return 0;", "tick(); put(1); return 0;"], "call"),
        (["put(x); return 0;", "put(x == 123456 ? 0 : x); return 0;"], "call"),
        (["hook(1); return 0;", "hook(2); return 0;"], "call"),
        (["put(1); return x / (x - x);", "put(2); return 0;"], "call"),
        (["for (;;) put(x++);", "for (;;) put(x += 2);"], "call"),
        (["return !malloc(x);", "return !malloc(x + 1);"], "call"),
        (["return strspn((char *)p, \"ab\");", "return strspn((char *)p, \"ac\");"], "result"),
        (["seen = 1; tick(); return seen = 2;", "tick(); return seen = 2;"], "call"),
        (["int a = 1; fill(&a); return 0;", "int a = 2; fill(&a); return 0;"], "call"),
        (["int a = 1; fill(&a); return a;", "int a = 1; fill(&a); return 1;"], "result"),
        (["seen = 1; tick(); return seen;", "seen = 1; tick(); return 1;"], "result"),
    ] {
        assert_eq!(refine("", bodies)["difference"], difference, "{bodies:?}");
    }
}

#[test]
fn a_weak_function_may_be_replaced() {
    let bodies = ["return stub(1);", "return stub(2);"];
    let answer = refine("__attribute__((weak)) int stub(int x) { return 0; }", bodies);
    assert_eq!(answer["difference"], "call");
}

/// Each pair differs for some callee that the search does not try.
#[test]
fn a_proof_names_what_a_callee_could_still_tell_apart() {
    for (bodies, reason) in [
        (
            [
                "int n = 2, a[n]; *a = 0; fill(a); return 0;",
                "int n = 2, a[n]; *a = 1; fill(a); return 0;",
            ],
            "same memory",
        ),
        (
            [
                "int a = 1; fill(&a); tick(); return 0;",
                "{ int a = 1; fill(&a); } tick(); return 0;",
            ],
            "same memory",
        ),
        (
            [
                "int a[2] = {0}; pick(a); return 0;",
                "int a[2] = {0}; if ((p = pick(a)) == a) p[2] = 1; return 0;",
            ],
            "miss the local",
        ),
        (
            ["int a = 1; fill(&a); return 0;", "const int a = 1; fill((int *)&a); return 0;"],
            "same memory",
        ),
        (
            [
                "volatile int a = 0; if (setjmp(saved)) return a; a = 1; tick(); return a = 0;",
                "volatile int a = 0; if (setjmp(saved)) return a; a = 2; tick(); return a = 0;",
            ],
            "setjmp",
        ),
        (["if (maybe) maybe(); return 0;", "maybe(); return 0;"], "weak"),
    ] {
        assert_mentions(
            &refine("__attribute__((weak)) void maybe(void);", bodies)["reason"],
            reason,
        );
    }
}

#[test]
fn a_fault_in_a_static_function_shows_in_its_caller() {
    let folder = folder_with(
        "a.c",
        "#ifdef __OPTIMIZE__
         #define SLIP(x) ((x) == 77)
         #else
         #define SLIP(x) 0
         #endif
         int get(void);
         __attribute__((noinline)) static int wrong(int x) { return get() ^ SLIP(x); }
         __attribute__((noinline)) static int right(int x, int unused) { return get() ^ x; }
         int calls_wrong(int x) { return wrong(x) & 3; }
         int calls_right(int x) { return right(5, x) & right(x, 0); }",
    );
    for compiler in ["gcc", "clang"] {
        let table = folder
            .expect(&format!("validate a.c --compiler {compiler} {PATIENT} -- -O2"), "reachable");
        assert_eq!(having(&table, "reachable"), ["calls_wrong"]);
        assert_eq!(row(&table, "calls_right")["verdict"], "proved");
    }
}

#[test]
fn what_compilers_make_of_calls_and_pointers_is_proved() {
    let folder = folder_with_copy(&fixture("calls.c"));
    for flags in ["-- -O2", "--compiler clang -- -Os -march=rv32imac"] {
        let table = folder.expect(&format!("validate a.c {PATIENT} {flags}"), "proved");
        assert_eq!(having(&table, "proved").len(), 10, "{table}");
    }
}

#[test]
fn a_table_of_pointers_to_imports_is_compared() {
    let folder = folder_with(
        "a.c",
        "extern int first, second;
         #ifdef __OPTIMIZE__
         #define second first
         #endif
         static int *const table[] = {&first, &second};
         void sets(unsigned index) { *table[index & 1] = 1; }",
    );
    folder.expect(&format!("validate a.c {PATIENT} -- -O2"), "reachable");
}

/// A write may give allocated memory another type (C11 6.5p6).
#[test]
fn only_a_read_by_the_wrong_type_is_left_out() {
    let folder = folder_with(
        "a.c",
        "#ifdef __OPTIMIZE__
         int retypes(int *p, float *q) { *p = 1; *q = 2; return 1; }
         #else
         int retypes(int *p, float *q) { *p = 1; *q = 2; return *(unsigned char *)p; }
         #endif
         int puns(int *p, float *q) { *p = 1; *q = 2; return *p; }",
    );
    let table = folder.expect(&format!("validate a.c {PATIENT} -- -O2"), "reachable");
    assert_eq!(
        (having(&table, "reachable"), having(&table, "proved")),
        (vec!["retypes"], vec!["puns"])
    );
}

/// clang gives each member of `state` a symbol of its own.
#[test]
fn a_split_variable_is_compared_by_its_members() {
    let folder = folder_with(
        "a.c",
        "static struct { char kind; long low, high; } state;
         #ifdef __OPTIMIZE__
         #define EITHER low
         #else
         #define EITHER high
         #endif
         void sets(long x) { state.kind++, state.low = x, state.high = ~x; }
         long gets(void) { return state.kind ^ state.low ^ state.high; }
         void mixes_up(long x) { state.EITHER = x; }",
    );
    let table =
        folder.expect(&format!("validate a.c --compiler clang {PATIENT} -- -O2"), "reachable");
    assert_eq!(
        (having(&table, "reachable"), having(&table, "proved")),
        (vec!["mixes_up"], vec!["sets", "gets"])
    );
}

/// gcc computes each result itself, and the reference calls rotor's function.
#[test]
fn string_functions_agree_with_the_compiler() {
    let calls = [
        r#"strncmp(s, "abd", 2)"#,
        r#"strncmp(s, "abd", 3) < 0"#,
        r#"strncmp(s + 3, "ab\0x", 9)"#,
        "(char *)memchr(s, 0, 6) - s",
        "!memchr(s, 'c', 2)",
        "strchr(s, 'b') - s",
        "strchr(s, 0) - s",
        "!strchr(s, 'x')",
        "strrchr(s, 'a') - s",
        "strrchr(s, 0) - s",
        "!strrchr(s, 'x')",
        r#"strspn(s, "ba")"#,
        r#"strspn(s, "cab")"#,
        r#"strcspn(s, "xc")"#,
        r#"strcspn(s, "")"#,
    ];
    let function = |(index, call)| {
        format!("long f{index}(void) {{ const char *s = \"abcab\"; return {call}; }}\n")
    };
    let source = String::from_iter(calls.iter().enumerate().map(function));
    folder_with("a.c", &format!("#include <string.h>\n{source}"))
        .expect(&format!("validate a.c {PATIENT} -- -O2"), "proved");
}

/// No test guesses the number, so only the proof can see the difference.
#[test]
fn a_store_that_no_pointer_can_reach_still_counts() {
    let folder = folder_with(
        "a.c",
        "#ifdef __OPTIMIZE__
         #define SLIP(x) (((x) * 77 >> 9) == 1234567)
         #else
         #define SLIP(x) 0
         #endif
         static unsigned count; static struct { char kind; unsigned size; } state;
         unsigned gets(void) { return count ^ state.size; }
         void counts(unsigned x) { count = x + SLIP(x); }
         void sizes(unsigned x) { state.size = x + SLIP(x); }",
    );
    for compiler in ["gcc", "clang"] {
        let table = folder
            .expect(&format!("validate a.c --compiler {compiler} {PATIENT} -- -O2"), "reachable");
        assert_eq!(having(&table, "reachable"), ["counts", "sizes"]);
    }
}

#[test]
fn a_variable_that_is_removed_must_not_matter() {
    let folder = folder_with(
        "a.c",
        "#ifdef __OPTIMIZE__
         #define LOST(x)
         #else
         #define LOST(x) x
         #endif
         static int level, limit = 9, ring[4], unread = 1, scratch, unwritten, table[] = {1, 2};
         static void put(int *to, int x) { LOST(*to = x); }
         void sets(int x) { LOST(level = limit = x); put(ring + 1, x); unread = x; }
         int gets_level(void) { return level; }
         int gets_limit(void) { return limit; }
         int gets_ring(void) { return ring[1]; }
         unsigned counts(void) { static unsigned n; return n LOST(++); }
         int passes(int x) { scratch = x; return scratch; }
         int reads(int x) { return unwritten + table[x & 1]; }",
    );
    for compiler in ["gcc", "clang"] {
        let command = format!("validate a.c --compiler {compiler} --function-timeout 5 -- -O2");
        let table = folder.expect(&command, "unknown");
        assert_eq!(having(&table, "proved"), ["sets", "passes", "reads"]);
        assert_mentions(&row(&table, "gets_level")["reason"], "`level` has changed");
    }
}

#[test]
fn where_a_local_lies_is_no_mismatch() {
    let folder = folder_with(
        "a.c",
        "char measures(unsigned long end) { char text[8]; return end - (unsigned long)text; }",
    );
    let table = folder.expect("validate a.c --function-timeout 3 -- -O2", "unknown");
    assert_mentions(&row(&table, "measures")["reason"], "address of a local");
}

#[test]
fn a_difference_of_a_local_and_another_object_is_undefined() {
    let bodies = ["int a[2]; return (unsigned long)p < 4096 && p - a == x;", "return 0;"];
    assert_eq!(refine("", bodies)["verdict"], "proved");
    let bodies = ["int a[2]; return a + (x & 1) - a;", "return 0;"];
    assert_eq!(refine("", bodies)["difference"], "result");
}

/// No search gets past the hash. Only `wrong` differs on a call for which it was compiled.
#[test]
fn a_fault_in_a_static_function_shows_even_if_no_caller_is_seen_to_reach_it() {
    let folder = folder_with(
        "a.c",
        "#ifdef __OPTIMIZE__
         #define SLIP(x) ((x) == 77)
         #else
         #define SLIP(x) 0
         #endif
         int get(void);
         __attribute__((noinline)) static int wrong(int x) { return get() ^ SLIP(x); }
         __attribute__((noinline)) static int suited(unsigned x) { return get() ^ x >> 8; }
         int calls(unsigned x) {
           for (unsigned i = 0; i < 1000000; i++) x = x * 33 + (x >> 7) + i;
           return wrong(x) ^ suited(x & 7) ^ suited(x & 3);
         }",
    );
    let command = "validate a.c --function-timeout 3 --reproducers found -- -O2";
    let table = folder.expect(command, "reachable");
    assert_eq!(having(&table, "reachable"), ["wrong"]);
    assert!(row(&table, "wrong")["reproducer"].is_string(), "{table}");
}

#[test]
fn what_c_leaves_to_the_compiler_is_no_mismatch() {
    let folder = folder_with(
        "a.c",
        "struct pair { int low, high; };
         inline int twice(int x) { return x << 1; }
         int inlines(int x) { return twice(x); }
         int is_empty(int *start, int *end) { return end - start == 0; }
         void copies(volatile struct pair *to, struct pair *from) { *to = *from; }
         long asks(void) { static char text[10]; char *p = text; return __builtin_object_size(p, 0); }",
    );
    let table =
        folder.expect("validate a.c --compiler clang --function-timeout 5 -- -O2", "unknown");
    assert_eq!(having(&table, "proved"), ["inlines", "is_empty"]);
    for name in ["copies", "asks"] {
        assert_mentions(&row(&table, name)["reason"], "in its own way");
    }
}

#[test]
fn a_static_function_that_assembly_may_call_has_a_verdict() {
    let folder = folder_with(
        "a.c",
        "#ifndef __OPTIMIZE__
         #define __OPTIMIZE__ 0
         #endif
         int level;
         __attribute__((used)) static void handler(void) { level = __OPTIMIZE__; }",
    );
    folder.expect(&format!("validate a.c {PATIENT} -- -O2"), "reachable");
}
