//! What a file does not say must not be taken for granted.

use super::*;

/// A folder with `1.elf` and `2.elf`, whose objects start differently.
fn twins(flags: &str) -> Folder {
    let folder = Folder::new();
    for start in [1, 2] {
        let line = format!("{GCC} {BARE} {RV64_O2} {flags} -DSTART={start} -o {start}.elf");
        folder.compile(&fixture("objects.c"), &line);
    }
    folder
}

#[test]
fn constants_that_differ_are_not_one_variable() {
    let question = "equivalent 1.elf 2.elf --function";
    twins("").expect(&format!("{question} reads_a_constant"), "reachable");
    for flags in ["-g0", "-g1", "-x c++"] {
        let folder = twins(flags);
        let answer = folder.expect(&format!("{question} reads_a_constant"), "unknown");
        assert_mentions(&answer["reason"], "starts with other bytes");
        folder.expect(&format!("{question} reads_neither"), "proved");
    }
}

#[test]
fn first_values_that_differ_are_not_shared() {
    let (folder, question) = (twins(""), "equivalent 1.elf 2.elf --function");
    folder.expect(&format!("{question} reads_a_variable"), "proved");
    folder.expect(&format!("{question} reads_a_variable --initial-data"), "unknown");
    folder.expect(&format!("{question} checks_mode --initial-data"), "proved");
}

#[test]
fn small_variables_are_not_taken_for_literals() {
    for (flags, function) in [("-DTICKS", "checks_ticks"), ("-g1 -Wl,-x", "checks_mode")] {
        let folder = Folder::with("objects.c", &format!("{RV64_O2} -DSTART=1 {flags}"));
        folder.expect(&format!("reach a.elf --function {function} --target fail"), "reachable");
    }
}

#[test]
fn nor_are_those_of_a_file_without_dwarf() {
    let folder = Folder::new();
    folder.compile(&fixture("objects.c"), &format!("{GCC} {RV64_O2} -ffreestanding -DSTART=1 -c"));
    std::fs::write(folder.path("described.c"), "int same(int n) { return n; }").unwrap();
    folder.tool(&format!("{GCC} {BARE} {RV64_O2} -Wl,-x described.c objects.o -o a.elf"));
    folder.expect("reach a.elf --function checks_mode --target fail", "reachable");
}

#[test]
fn the_addresses_of_imports_prove_nothing() {
    for (flags, without_hook) in [("", "unknown"), ("-fPIC", "reachable")] {
        let folder = Folder::new();
        let line = format!("{GCC} {RV64_O2} -g -ffreestanding {flags} -c -o a.o");
        folder.compile(&fixture("imports.c"), &line);
        let expect = |function: &str, verdict| {
            folder.expect(&format!("reach a.o --function {function} --target fail"), verdict)
        };
        let about_entry = "verify a.o --function writes_near --ensures 'old(frame[100000]) == 0'";
        folder.expect(about_entry, "reachable");
        expect("lacks_the_hook", without_hook);
        expect("lacks_a_listed_hook", "reachable");
        assert_mentions(&expect("measures_the_heap", "unknown")["reason"], "only the linker");
        assert_mentions(&expect("writes_far", "unknown")["reason"], "far from the start");
        assert_mentions(&expect("writes_near", "proved")["assumptions"], "separate objects");
    }
}

#[test]
fn a_target_that_is_optimised_out_gets_a_warning() {
    let folder = Folder::with("inlined.c", RV64_O2);
    for target in ["note".into(), format!("inlined.c:{}", line_of("inlined.c", "if (is_wanted)"))] {
        let kept =
            folder.expect(&format!("reach a.elf --function keeps --target {target}"), "reachable");
        assert!(!kept.to_string().contains("optimised it out"), "{kept}");
        let answer =
            folder.expect(&format!("reach a.elf --function drops --target {target}"), "proved");
        assert_mentions(&answer["warnings"], "optimised it out");
        assert_mentions(&answer["assumptions"], "only code that the compiler has kept");
        assert_mentions(&answer["assumptions"], "`sc` never fails spuriously");
    }
}
