//! What rotor reads from files that it has not compiled itself: objects, devices and data models.

use super::*;

const RV32_BARE: &str = "--specs=picolibc.specs -march=rv32imac -mabi=ilp32 -g";

fn built(name: &str, source: &str, command: &str) -> Folder {
    let folder = Folder::new();
    folder.write(name, source);
    folder.tool(command);
    folder
}

#[test]
fn a_walk_stays_in_the_symbol_or_the_variable_that_it_starts_in() {
    let source = "char before[16], first[16], second[16]; int count = COUNT;
        __attribute__((noipa)) void fill(volatile char *at) { for (int i = count; i--;) *at++ = 1; }
        int main(void) { char a[16], b[16]; fill(WHERE); b[1] = before[1] + second[1]; asm(\"\" :: \"r\"(b)); }";
    for flags in ["-O0", "-O2", "-Os -Wl,--emit-relocs"] {
        for (place, count, verdict) in [
            ("first", 16, "proved"),
            ("first", 33, "reachable"),
            ("a", 16, "proved"),
            ("a", 33, "reachable"),
        ] {
            let command =
                format!("{GCC} {RV32_BARE} {flags} -DWHERE={place} -DCOUNT={count} a.c -o a.elf");
            let answer = built("a.c", source, &command).expect("check a.elf", verdict);
            assert_mentions(&answer["assumptions"], "mapped-memory is weaker than out-of-bounds");
        }
    }
}

#[test]
fn destructors_run_however_a_program_is_linked() {
    let source =
        "#include <stdlib.h>\n__attribute__((destructor)) static void last(void) { abort(); }
        int main(int count, char **) { if (count > 1) exit(0); }";
    for compiler in [
        format!("{LINUX_GCC} -static"),
        LINUX_GCC.into(),
        format!("{GCC} {RV32_BARE} --oslib=semihost"),
    ] {
        let folder = built("a.c", source, &format!("{compiler} -w a.c -o a.elf"));
        assert_eq!(folder.expect("check a.elf", "reachable")["check"], "abort", "{compiler}");
    }
}

#[test]
fn a_panic_of_rust_is_a_failure() {
    let source = "__attribute__((noipa)) void rust_begin_unwind(void) { for (;;); }
        int f(int n) { if (n == 7) rust_begin_unwind(); return n; }";
    let folder = built("a.c", source, &format!("{GCC} -O2 -g -c a.c"));
    let answer = folder.expect("check a.o --function f", "reachable");
    assert_eq!((&answer["check"], &answer["inputs"]["n"]), (&"assertion".into(), &"7".into()));
    assert_mentions(&answer["assumptions"], "globals have their initial values");
}

#[test]
fn a_device_or_a_volatile_variable_reads_as_any_value_in_every_question() {
    let source = "volatile int flag; int plain;
        #define DATA (*(volatile unsigned *)0x40013000)
        int device(void) { return DATA <= 16 ? DATA : 0; }
        int variable(void) { flag = 1; return flag; }
        int local(void) { volatile int own = 1; return own; }
        int once(void) { int seen = flag; return seen - seen; }
        int twice(void) { return flag - flag; }";
    for target in [RV32_OS, RV64_O2] {
        let folder = built("a.c", source, &format!("{GCC} {target} -g -c a.c"));
        folder.expect("verify a.o --function device --ensures 'result <= 16'", "reachable");
        folder.expect("find-input a.o --function variable --such-that 'result == 5'", "reachable");
        folder.expect("verify a.o --function local --ensures 'result == 1'", "proved");
        folder.expect("equivalent a.o a.o --function once --function-b twice", "reachable");
        folder.expect("equivalent a.o a.o --function twice", "proved");
    }
}

#[test]
fn llvm_ir_keeps_the_data_model_of_its_machine() {
    let source = "char __VERIFIER_nondet_char(void); void reach_error(void);
        int main(void) { if (__VERIFIER_nondet_char() < 0 || sizeof(long) == 4) reach_error(); }";
    for (machine, verdict) in [
        ("x86_64", "reachable"),
        ("aarch64", "proved"),
        ("riscv32", "reachable"),
        ("armv7", "reachable"),
    ] {
        let command = format!("clang --target={machine}-linux-gnu -w -S -emit-llvm a.c");
        built("a.c", source, &command).expect("check a.ll", verdict);
    }
}

#[test]
fn unoptimised_llvm_ir_is_checked_for_overflow() {
    let folder = built("a.c", "int f(int n) { return n + 1; }", "clang -g -S -emit-llvm a.c");
    let answer = folder.expect("check a.ll --function f", "reachable");
    assert_eq!(answer["inputs"]["n"], "2147483647");
}

#[test]
fn encodings_that_other_extensions_reuse_are_not_taken_for_doubles() {
    // `c.fsdsp fa0, 0(sp)` with D, and an instruction of Zcmp or Zcmt without.
    let source = ".globl f\nf: addi sp, sp, -16\n.2byte 0xa02a\naddi sp, sp, 16\nret\n";
    for (architecture, verdict) in [("rv32imafdc", "proved"), ("rv32imac", "unknown")] {
        let folder =
            built("a.s", source, &format!("{GCC} -march={architecture} -mabi=ilp32 -c a.s"));
        folder.expect("verify a.o --function f --ensures 'a0 == old(a0)'", verdict);
    }
}

#[test]
fn types_are_found_in_type_units() {
    let source = "struct pair { int a : 3, b : 5; }; int get(struct pair *p) { return p->b; }";
    for version in [4, 5] {
        let command = format!(
            "{LINUX_GCC} -O1 -gdwarf-{version} -fdebug-types-section -nostdlib -shared a.c -o a.so"
        );
        built("a.c", source, &command)
            .expect("verify a.so --function get --ensures 'result == p->b'", "proved");
    }
}

#[test]
fn a_device_is_found_through_the_pointers_that_lead_to_it() {
    let source = "struct uart { volatile unsigned status, data; };
        struct port { int *count; struct uart *uart; }; struct board { long id; struct port *port; };
        struct port console; struct board *board;
        #define TWICE(it) { unsigned first = (it); return first != (it); }
        int global(void) TWICE(console.uart->data)
        int chained(void) TWICE(board->port->uart->status)
        int given(struct board *it) TWICE(it->port->uart->data)
        int plain(struct board *it) TWICE(*it->port->count)";
    for target in [RV32_OS, RV64_O2, "-O0"] {
        let folder = built("a.c", source, &format!("{GCC} {target} -g -c a.c"));
        for (function, verdict) in [
            ("global", "reachable"),
            ("chained", "reachable"),
            ("given", "reachable"),
            ("plain", "proved"),
        ] {
            folder.expect(
                &format!("verify a.o --function {function} --ensures 'result == 0'"),
                verdict,
            );
        }
    }
}

#[test]
fn a_table_of_distances_leads_out_of_itself() {
    let source = "const char *name(int n) { switch (n) { case 0: return \"a\"; case 1: return \"bc\"; case 2: return \"d\"; case 3: return \"ef\"; } return \"\"; }
        __attribute__((weak)) int first(const char *text) { return *text; } int f(int n) { return first(name(n)); }";
    let folder = built(
        "a.c",
        source,
        "clang --target=riscv64-linux-gnu -mno-relax -fPIC -fvisibility=hidden -g -O2 -c a.c",
    );
    folder.expect("check a.o --function f", "proved");
}

#[test]
fn a_base_that_is_moved_onto_another_array_is_no_alarm() {
    let source = "void f(int n) { volatile int a[6], b[6]; b[n & 1] = 0; if (n >= 6 && n < 12) a[n - 6] = 1; }
        void g(int n) { volatile int a[6], b[6]; a[n & 1] = 0; if (n >= 6 && n < 12) b[n - 6] = 1; }";
    let folder = built("a.c", source, "clang --target=riscv64-linux-gnu -mno-relax -g -O2 -c a.c");
    for function in ["f", "g"] {
        folder.expect(&format!("check a.o --function {function}"), "proved");
    }
}
