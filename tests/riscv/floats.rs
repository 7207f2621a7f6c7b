//! Questions about code that uses the instructions of F and D.

use super::cases::{builds, cases};
use super::*;

const RV64_D: &str = "-march=rv64gc -mabi=lp64d -O2";

fn check(compiler: &str) {
    let folder = builds("floats.c", compiler);
    cases("floats.c").iter().for_each(|case| case.check(&folder, ""));
}

#[test]
fn lp64d() {
    check(&format!("{GCC} {BARE} {RV64_D}"));
    check(&format!("clang --target=riscv64 {RV64_D} -g -ffreestanding -c"));
}

#[test]
fn the_other_conventions() {
    for flags in
        ["rv32gc -mabi=ilp32d", "rv32gc -mabi=ilp32f", "rv64gc -mabi=lp64f", "rv32gc -mabi=ilp32"]
    {
        let folder = builds("floats.c", &format!("{GCC} {BARE} -Os -march={flags}"));
        // Only `lp64d` and `ilp32d` preserve all of `fs0`.
        let applies = |arguments: &str| !arguments.contains("$fs0") || flags.ends_with('d');
        let cases = cases("floats.c").into_iter().filter(|case| applies(&case.arguments));
        cases.for_each(|case| case.check(&folder, ""));
    }
}

#[test]
fn every_layer_agrees() {
    let folder = Folder::with("floats.c", RV64_D);
    let is_small = |arguments: &str| {
        ["next", "clamp", "plus_zero", "choose"].iter().any(|name| arguments.ends_with(name))
    };
    for case in cases("floats.c") {
        for layer in
            (0..3).filter(|_| is_small(&case.arguments) && !case.arguments.contains("plain"))
        {
            let verdict = case.verdict.replace("proved", "unreachable");
            folder.expect(&format!("{} --layer {layer} --bound 12", case.arguments), &verdict);
        }
    }
}

/// A folder with `a.elf`, built from `source`.
fn built(source: &str, compiler: &str) -> Folder {
    let folder = Folder::new();
    folder.write("a.c", source);
    folder.tool(&format!("{compiler} {RV64_D} a.c -o a.elf"));
    folder
}

#[test]
fn a_float_is_state_in_a_loop() {
    let source = "float peak(const float *v, unsigned long n) {
        float most = 0; while (n--) if (v[n] > most) most = v[n]; return most; }";
    let folder = built(source, &format!("{GCC} -g -c"));
    folder.expect("verify a.elf --function peak --ensures 'result >= 0'", "proved");
    let answer = folder.expect(
        "find-input a.elf --function peak --such-that 'result == 1.5 && n == 1'",
        "reachable",
    );
    assert_eq!(answer["inputs"]["v[0]"], "1.5");
    assert_mentions(&answer["assumptions"], "frm starts as round to nearest");
}

#[test]
fn what_a_comparison_does_not_see_is_unknown() {
    let source = r#"float same(float x) { return x; } float negated(float x) { return -x; }
        void up(void) { __asm__("fsrmi 3"); } void idle(void) {}"#;
    let folder = built(source, &format!("{GCC} -c"));
    let question = "equivalent a.elf a.elf --function same --function-b negated";
    assert_mentions(&folder.expect(question, "unknown")["reason"], "may be in fa0");
    folder.expect(&format!("{question} --output-register fa0"), "reachable");
    let answer = folder.expect("equivalent a.elf a.elf --function up --function-b idle", "unknown");
    assert_mentions(&answer["reason"], "another rounding mode");
}

#[test]
fn a_result_is_compared_where_the_compiler_puts_it() {
    for (of, first, second) in [
        ("struct { float f; int rest[]; }", "1", "2"),
        ("struct { float f, g; int rest[0]; }", "1", "2"),
        ("float __attribute__((vector_size(16)))", "1, 2, 3, 4", "1, 2, 3, 5"),
    ] {
        let source = format!(
            "typedef {of} t; t f(void) {{ return (t){{{first}}}; }} t g(void) {{ return (t){{{second}}}; }}"
        );
        let folder = built(&source, &format!("{GCC} -g -c"));
        folder.expect("equivalent a.elf a.elf --function f --function-b g", "reachable");
    }
}

#[test]
fn a_whole_program_with_hard_floats() {
    let source = "#include <assert.h>\n#include <setjmp.h>
        __attribute__((noipa)) float __VERIFIER_nondet_float(void) { return 0; }
        static jmp_buf back; double sink;
        __attribute__((constructor)) void early(void) { __asm__ volatile(\"fmv.d.x fa0, zero\"); }
        __attribute__((noipa)) void jump(void) { __asm__ volatile(\"fmv.d.x fs0, zero\"); longjmp(back, 1); }
        __attribute__((noipa)) void detour(void) { if (!setjmp(back)) jump(); }
        void kept(double x) { sink = x; detour(); assert(!(x < sink)); }
        void level(float x) { assert(x != 0.75f); }
        int main(void) { assert(__VERIFIER_nondet_float() * 4 != 10); }";
    for compiler in
        [format!("{GCC} --specs=picolibc.specs --oslib=semihost -g"), format!("{LINUX_GCC} -g")]
    {
        let folder = built(source, &compiler);
        assert_eq!(folder.expect("check a.elf", "reachable")["inputs"]["nondet"], "2.5");
        assert_eq!(
            folder.expect("check a.elf --function level", "reachable")["inputs"]["x"],
            "0.75"
        );
        folder.expect("check a.elf --function kept", "proved");
    }
}

#[test]
fn a_trace_shows_floats_and_a_nan_shows_its_bits() {
    let folder = Folder::with("floats.c", RV64_D);
    let question = "find-input a.elf --function swapped --trace trace.md";
    let answer = folder.expect(
        &format!("{question} --such-that 'result.x == 0.1f && old(fa0) == 0xffffffff7fc00123'"),
        "reachable",
    );
    assert_eq!(answer["inputs"]["p"], "{x = nan(0x7fc00123), y = 0.1}");
    assert!(folder.read("trace.md").contains("{x = 0.1, y = nan(0x7fc00123)}"));
}

#[test]
fn ir_for_either_convention_is_checked() {
    let folder = Folder::new();
    folder.write("a.c", "void abort(void); void level(float x) { if (x == 0.75f) abort(); }");
    for flags in [RV64_D, RV64_O2] {
        folder.tool(&format!("clang --target=riscv64 {flags} -g -S -emit-llvm a.c"));
        assert_eq!(
            folder.expect("check a.ll --function level", "reachable")["inputs"]["x"],
            "0.75"
        );
    }
}

#[test]
fn ir_is_not_fused() {
    let folder = Folder::new();
    let body = "volatile double a = 0.1, b = 10, c = -1; if (a * b + c != 0) abort();";
    folder.write("a.c", &format!("void abort(void); int main(void) {{ {body} }}"));
    folder.tool("clang --target=x86_64-linux-gnu -ffp-contract=on -g -S -emit-llvm a.c");
    assert!(folder.read("a.ll").contains("fmuladd"));
    folder.expect("check a.ll", "proved");
}

#[test]
fn what_floats_cannot_do_is_an_error() {
    let folder = Folder::with("floats.c", RV64_D);
    for (condition, message) in [
        ("x % 2", "`%` does not apply to `float`"),
        ("~x", "does not apply to `float`"),
        ("x < 1.0l", "`1.0l` is no `float` or `double`"),
        ("x < 1e", "`1e` is no `float` or `double`"),
        ("isnan(1)", "is no `float` or `double`"),
        ("(long double)x", "nothing can be cast to `long double`"),
        ("&gain < x", "do not convert"),
        ("(int *)x", "do not convert"),
        ("x ? &gain : x", "do not convert"),
        ("sin(x)", "`sin` cannot be called"),
    ] {
        folder.expect_error(
            &format!("verify a.elf --function next --ensures '{condition}'"),
            message,
        );
    }
}
