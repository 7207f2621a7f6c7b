//! `equivalent` on functions that call through pointers, and that hand their locals to others.

use super::validation::{PATIENT, folder_with, row};
use super::*;

const DECLARATIONS: &str =
    "struct ops { int (*get)(void *); void (*put)(void *, int); void *own; };
    struct pair { int low, high; }; struct span { char *start; int size; }; int *kept;
    void tick(void), fill(int *), show(const void *), test(_Bool *), scatter(struct span *);
    int receive(int, void *, unsigned); char *find(char *), *format(char *end);";

/// Each has the parameters `int x, int (*hook)(int), struct ops *ops`.
fn source<'a>(bodies: impl IntoIterator<Item = &'a str>) -> String {
    let function = |(index, body)| {
        format!("long f{index}(int x, int (*hook)(int), struct ops *ops) {{ {body} }}\n")
    };
    DECLARATIONS.to_string() + &String::from_iter(bodies.into_iter().enumerate().map(function))
}

/// The verdict on each pair of bodies, after the `builds` of the old and the new ones.
fn verdicts(pairs: &[[&str; 2]], builds: [&str; 2], flags: &str) -> Vec<String> {
    let folder = Folder::new();
    for side in 0..2 {
        folder.write(&format!("{side}.c"), &source(pairs.iter().map(|it| it[side])));
        folder.tool(&format!("{} -g -c {side}.c", builds[side]));
    }
    let table = folder.ask(&format!("equivalent 0.o 1.o {flags}"));
    let rows = table["functions"].as_array().unwrap().iter();
    rows.map(|row| row["verdict"].as_str().unwrap().into()).collect()
}

fn builds() -> [[String; 2]; 3] {
    let clang = "clang --target=riscv64 -march=rv64imac -O2".to_string();
    let [plain, fast, small] = [RV64_O0, RV64_O2, RV32_OS].map(|it| format!("{GCC} {it}"));
    [[plain, fast.clone()], [fast, clang], [small.clone(), small]]
}

#[test]
fn two_builds_of_such_calls_are_proved() {
    let bodies = [
        "return hook(x) ^ 1;",
        "return hook ? hook(x ^ 1) : 0;",
        "int value = ops->get(ops->own); ops->put(ops->own, value ^ x); return value;",
        "int a = x; fill(&a); return a;",
        "int a; fill(&a); return a ^ x;",
        "char line[16]; return receive(x, line, 16) > 0 ? line[0] ^ line[3] : -1;",
        "char line[16]; receive(x, line, 16); return *find(line);",
        "struct pair p = {x, 2}; fill(&p.high); return p.low;",
    ];
    for [old, new] in builds() {
        let verdicts = verdicts(&bodies.map(|it| [it; 2]), [&old, &new], PATIENT);
        assert_eq!(verdicts, vec!["proved"; bodies.len()], "{old} and {new}");
    }
}

#[test]
fn a_change_in_such_a_call_is_found() {
    let pairs = [
        ["return hook(x);", "return hook(x + 1);"],
        ["return hook(x);", "return hook(x) + 1;"],
        ["return hook(x);", "return hook ? hook(x) : 0;"],
        ["ops->put(ops->own, 1); return 0;", "ops[x].put(ops->own, 1); return 0;"],
        ["int a = 1; show(&a); return 0;", "int a = 2; show(&a); return 0;"],
        ["int a = 1; fill(&a); return a;", "int a = 1; fill(&a); return 1;"],
        [
            "struct pair p = {x, 1}; show(&p); return 0;",
            "struct pair p = {x, 2}; show(&p); return 0;",
        ],
    ];
    for [old, new] in builds() {
        let verdicts = verdicts(&pairs, [&old, &new], PATIENT);
        assert_eq!(verdicts, vec!["reachable"; pairs.len()], "{old} and {new}");
    }
}

/// Each pair differs for some callee, which the search need not try.
#[test]
fn no_proof_overlooks_what_a_callee_can_reach() {
    let pairs = [
        [
            "int a = 1; *(int *volatile *)0x40000000 = &a; __asm__(\"\" ::: \"memory\"); return 0;",
            "int a = 2; *(int *volatile *)0x40000000 = &a; __asm__(\"\" ::: \"memory\"); return 0;",
        ],
        ["return ((int (*)(int, int))hook)(x, 1);", "return ((int (*)(int, int))hook)(x, 2);"],
        [
            "int a[12] = {[11] = 1}; fill(a); return 0;",
            "int a[12] = {[11] = 2}; fill(a); return 0;",
        ],
        [
            "struct pair p = {1, x}; fill(&p.high); return 0;",
            "struct pair p = {2, x}; fill(&p.high); return 0;",
        ],
        [
            "char a[8]; show(a); show(&(struct pair){1, 2}); return 0;",
            "char a[8]; show(a); show(&(struct pair){1, 3}); return 0;",
        ],
        [
            "char a[8] = {1}, b[8] = {1}; show(a); format(b + 8); return 0;",
            "char a[8] = {1}, b[8] = {2}; show(a); format(b + 8); return 0;",
        ],
        [
            "char a[8] = {1}; struct span s = {a, 8}; scatter(&s); return 0;",
            "char a[8] = {2}; struct span s = {a, 8}; scatter(&s); return 0;",
        ],
        [
            "int a = 1; fill(&a); a = 2; tick(); return 0;",
            "int a = 1; fill(&a); a = 3; tick(); return 0;",
        ],
        [
            "int a = 1; kept = &a; tick(); kept = 0; return a;",
            "int a = 1; kept = &a; tick(); kept = 0; return 1;",
        ],
        [
            "char a[8] = {0}, *p = find(a); p[1] = 0; return 0;",
            "char a[8] = {0}, *p = find(a); if (p != a + 7) p[1] = 0; return 0;",
        ],
    ];
    for [old, new] in builds() {
        for (verdict, pair) in
            verdicts(&pairs, [&old, &new], "--function-timeout 1").iter().zip(pairs)
        {
            assert_ne!(verdict, "proved", "{pair:?} with {old} and {new}");
        }
    }
}

#[test]
fn what_a_callee_may_have_set_is_no_difference() {
    let bodies = [
        "char line[64]; receive(x, line, 64); return line[40];",
        "_Bool is_set; test(&is_set); return is_set ? 3 : 4;",
        "char line[8] = {0}; return find(line) - line;",
        "char line[8] = {0}; struct span s = {line, 8}; scatter(&s); return s.start - line;",
    ];
    let folder = folder_with("a.c", &source(bodies));
    folder.tool(&format!("{GCC} {RV64_O0} -c a.c -o old.o"));
    folder.tool(&format!("{GCC} {RV64_O2} -g -c a.c -o new.o"));
    folder.expect("equivalent old.o new.o --function f0", "proved");
    // Only a callee that breaks the ABI shows a difference, so the search goes on.
    let table = folder.expect("equivalent old.o new.o --function-timeout 2", "unknown");
    assert_mentions(&row(&table, "f1")["reason"], "end alike");
}

#[test]
fn a_far_offset_from_a_pointer_is_no_device() {
    let source = "void twice(char *p) { p[1 << 26] = 1; p[1 << 26] = 2; }
        #define REGISTER(offset) *(volatile int *)(0x40000000ul + offset)
        void pulse(unsigned long offset) { REGISTER(offset) = 1; REGISTER(offset) = 0; }
        void clear(unsigned long offset) { REGISTER(offset) = 0; }";
    let folder = folder_with("a.c", source);
    folder.tool(&format!("{GCC} {RV64_O0} -c a.c -o old.o"));
    folder.tool(&format!("{GCC} {RV64_O2} -g -c a.c -o new.o"));
    let answer = folder.expect("equivalent old.o new.o --function twice", "unknown");
    assert_mentions(&answer["reason"], "is volatile");
    folder.expect("equivalent old.o new.o --function pulse --function-b clear", "reachable");
    folder.expect("refine a.c --function pulse --function-b clear", "reachable");
}

#[test]
fn a_cast_may_pass_a_wider_float() {
    let source = "void same(void (*f)(float), double x) { ((void (*)(double))f)(x); }
        void negated(void (*f)(float), double x) { ((void (*)(double))f)(-x); }";
    let folder = folder_with("a.c", source);
    folder.tool(&format!("{GCC} -march=rv64gc -mabi=lp64d -O2 -g -c a.c"));
    folder.expect("equivalent a.o a.o --function same --function-b negated", "reachable");
}

#[test]
fn the_functions_on_strings_are_no_events() {
    let source =
        "void clear(char *p, unsigned long n) { for (unsigned long i = 0; i < n; i++) p[i] = 0; }
        void set(char *p, unsigned long n) { for (unsigned long i = 0; i < n; i++) p[i] = 1; }
        int word(const char *p) { int x; __builtin_memcpy(&x, p, 4); return x; }
        void copy(char *to, const char *from, int n) { __builtin_memcpy(to, from, n); }
        void move(char *to, const char *from, int n) { __builtin_memmove(to, from, n); }";
    let folder = folder_with("a.c", source);
    folder.tool(&format!("{GCC} {RV64_O0} -c a.c -o old.o"));
    folder.tool(&format!("{GCC} {RV64_O2} -g -c a.c -o new.o"));
    folder.expect(&format!("equivalent old.o new.o {PATIENT}"), "proved");
    folder.expect("equivalent new.o new.o --function clear --function-b set", "reachable");
}

#[test]
fn gcc_lists_no_parameters_of_a_built_in_function() {
    let folder = Folder::new();
    for side in ["a", "b"] {
        folder.write(
            &format!("{side}.c"),
            &format!("void f(void) {{ __builtin_putchar('{side}'); }}"),
        );
        folder.tool(&format!("{GCC} {RV64_O2} -g -c {side}.c"));
    }
    let table = folder.expect("equivalent a.o b.o --function-timeout 1", "unknown");
    assert_mentions(&row(&table, "f")["reason"], "putchar");
}

#[test]
fn only_like_builds_have_to_make_the_same_calls_of_the_library() {
    let source = "void *malloc(unsigned long), free(void *);
        void idle(void) { free(malloc(8)); } void frees(void *p) { free(p); } void leaks(void *p) {}";
    let folder = folder_with("a.c", source);
    folder.tool(&format!("{GCC} {RV64_O0} -c a.c -o old.o"));
    folder.tool(&format!("{GCC} {RV64_O2} -g -c a.c -o new.o"));
    let table = folder.expect("equivalent old.o new.o --function-timeout 2", "unknown");
    assert_mentions(&row(&table, "idle")["reason"], "calls `malloc`");
    folder.expect("equivalent new.o new.o --function frees --function-b leaks", "reachable");
}
