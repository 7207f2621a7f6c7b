//! Accesses that are `volatile`, or that may be although DWARF describes no cast.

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

const CHANGED: &str = "pulse_dropped pulse_higher pulse_narrower start_swapped clear_unread
    clear_elsewhere tick_once send_twice rare_slip";
const DRIVERS: &str = "pulse start clear tick send print drain reset strobe signal_once";

fn drivers() -> Folder {
    let folder = Folder::new();
    std::fs::copy(fixture("drivers.c"), folder.path("a.c")).unwrap();
    folder
}

fn pair(changed: &str) -> String {
    format!("--function {} --function-b {changed}", changed.split('_').next().unwrap())
}

#[test]
fn a_rewrite_has_to_keep_each_volatile_access() {
    let folder = drivers();
    for changed in CHANGED.split_whitespace().chain(["strobe_dropped", "load_once"]) {
        let answer = folder.expect(&format!("refine a.c {}", pair(changed)), "reachable");
        assert_eq!(answer["difference"], "volatile-access", "{changed}");
    }
    let answer = folder.ask(&format!("refine a.c {}", pair("pulse_dropped")));
    assert_mentions(&answer["differs"], "writes 0x1 to the 32 bits at 0x40001008");
    let answer = folder.expect(&format!("refine a.c {}", pair("reset_late")), "reachable");
    assert_mentions(&answer["differs"], "delay");
    for name in DRIVERS.split_whitespace() {
        folder.expect(&format!("refine a.c --function {name} --function-b {name}"), "proved");
    }
}

#[test]
fn two_files_have_to_make_the_same_volatile_accesses() {
    let (folder, flags) = (drivers(), "-g -ffreestanding -fno-strict-aliasing");
    for target in ["-march=rv64imac -mabi=lp64", "-march=rv32imac -mabi=ilp32"] {
        for level in [0, 2] {
            folder.tool(&format!("{GCC} {target} -O{level} {flags} -c a.c -o {level}.o"));
        }
        for changed in CHANGED.split_whitespace() {
            folder.expect(&format!("equivalent 0.o 2.o {}", pair(changed)), "reachable");
        }
        for name in DRIVERS.split_whitespace() {
            folder.expect(&format!("equivalent 0.o 2.o --function {name}"), "proved");
        }
    }
    for layer in 0..3 {
        let question = format!("equivalent 2.o 2.o {} --layer {layer}", pair("rare_slip"));
        folder.expect(&question, "reachable");
    }
    for functions in [&pair("strobe_dropped"), "--function signal_once --function-b signal_dropped"]
    {
        let answer = folder.expect(&format!("equivalent 2.o 2.o {functions}"), "unknown");
        assert_mentions(&answer["reason"], "is volatile");
    }
}

#[test]
fn compilers_keep_volatile_accesses() {
    let folder = drivers();
    let functions = String::from_iter(DRIVERS.split(' ').map(|it| format!(" --function {it}")));
    for compiler in ["gcc", "clang"] {
        let flags = format!("--function-timeout 100 --compiler {compiler} -- -O2");
        folder.expect(&format!("validate a.c{functions} {flags}"), "proved");
    }
}

#[test]
fn a_build_that_drops_a_volatile_access_is_a_mismatch() {
    let folder = Folder::new();
    let source = "#ifndef __OPTIMIZE__\n#define PULSE(at) *(volatile int *)(at) = 1;\n#else\n\
        #define PULSE(at)\n#endif
        void fixed(void) { PULSE(0x40001000) *(volatile int *)0x40001000 = 0; }
        void given(unsigned long base) { PULSE(base) *(volatile int *)base = 0; }";
    folder.write("a.c", source);
    folder.expect("validate a.c --function fixed -- -O2", "reachable");
    assert_mentions(&folder.expect("validate a.c --function given -- -O2", "unknown"), "volatile");
}

#[test]
fn an_answer_names_what_the_file_cannot_show() {
    let question = "verify a.o --function cast --ensures 'result == 0'";
    let folder = built(&format!("{GCC} -O0 -c"));
    assert_mentions(&folder.expect(question, "proved")["assumptions"], "volatile cast");
    folder.compile(&fixture("registers.c"), &format!("{GCC} -O0 -ffreestanding -c -o a.o"));
    assert_mentions(&folder.expect(question, "proved")["assumptions"], "no argument leads to a");
    folder.compile(&fixture("registers.c"), &format!("{GCC} -O2 -ffreestanding -c -o a.o"));
    folder.expect_zero("number written", "unknown");
}

#[test]
fn a_volatile_bool_is_0_or_1() {
    let folder = Folder::new();
    let source = "struct { volatile _Bool done; volatile char code; } job;
        int done(void) { return job.done; } int code(void) { return job.code; }";
    folder.write("a.c", source);
    folder.tool(&format!("{GCC} -O2 -g -c a.c"));
    folder.expect("verify a.o --function done --ensures 'result <= 1'", "proved");
    folder.expect("verify a.o --function done --ensures 'result == 0'", "reachable");
    folder.expect("verify a.o --function code --ensures 'result <= 1'", "reachable");
    folder.expect("check a.c --function done --compiler gcc", "proved");
}
