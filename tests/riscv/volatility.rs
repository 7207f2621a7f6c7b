//! Loads that may be `volatile`, although DWARF describes no cast.

use super::*;

const CLANG: &str = "clang --target=riscv64 -mno-relax";

fn built(compiler: &str) -> Folder {
    let folder = Folder::new();
    folder.compile(&fixture("registers.c"), &format!("{compiler} -g -ffreestanding -o a.o"));
    folder
}

impl Folder {
    #[track_caller]
    fn expect_zero(&self, functions: &str, verdict: &str) {
        for function in functions.split_whitespace() {
            let question = format!("verify a.o --function {function} --ensures 'result == 0'");
            let answer = self.expect(&question, verdict);
            if verdict == "unknown" {
                assert_mentions(&answer["reason"], "is volatile");
            }
        }
    }
}

#[test]
fn an_address_that_is_a_number_is_that_of_a_device() {
    for compiler in [format!("{GCC} -O0"), format!("{GCC} {RV32_OS}"), format!("{CLANG} -O2")] {
        let folder = built(&format!("{compiler} -c"));
        folder.expect_zero("number member element result callee written beside_plain", "reachable");
        folder.expect_zero("indexed viewed own rounded", "proved");
        folder.expect_zero("untyped", "unknown");
        let assumed = "--function number --assume 'base == 0x40002000' --such-that result";
        folder.expect(&format!("find-input a.o {assumed}"), "reachable");
    }
}

#[test]
fn a_variable_of_another_file_may_be_volatile() {
    built(&format!("{LINUX_GCC} -O2 -fPIC -shared -nostdlib")).expect_zero("imported", "reachable");
    for flags in ["-O0", "-O2 -fPIC"] {
        built(&format!("{CLANG} {flags} -c")).expect_zero("imported", "unknown");
    }
}

#[test]
fn a_load_that_an_optimiser_repeats_may_be_volatile() {
    for compiler in [format!("{GCC} {RV64_O2}"), format!("{CLANG} -O2")] {
        let folder = built(&format!("{compiler} -c"));
        folder.expect_zero("cast polled", "unknown");
        folder.expect("verify a.o --function cast --ensures 'result <= 1'", "proved");
        folder.expect("verify a.o --function cast --ensures 'result == 2'", "reachable");
    }
}

#[test]
fn two_builds_read_a_device_alike() {
    let folder = built(&format!("{GCC} -O0 -c"));
    folder.compile(&fixture("registers.c"), &format!("{GCC} -O2 -g -ffreestanding -c -o b.o"));
    for function in ["number", "member", "callee", "untyped"] {
        folder.expect(&format!("equivalent a.o b.o --function {function}"), "proved");
    }
    let answer =
        folder.expect("equivalent a.o b.o --function number --function-b rounded", "unknown");
    assert_mentions(&answer["reason"], "is volatile");
}

#[test]
fn the_source_of_a_refinement_shows_each_cast() {
    let folder = Folder::new();
    let twice = "int flag; int src(void) { return 0; } int tgt(void) { return READ != READ; }";
    folder.write("a.c", twice);
    folder.expect("refine a.c -- '-DREAD=*(volatile int *)&flag'", "reachable");
    folder.expect("refine a.c -- -DREAD=flag", "proved");
}
