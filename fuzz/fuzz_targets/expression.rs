//! Any text is refused or compiles, as a condition on each function of a program with many types.
#![no_main]

use std::process::Command;
use std::sync::LazyLock;

use riscv::Program;

static PROGRAM: LazyLock<Program> = LazyLock::new(|| {
    let elf = tempfile::NamedTempFile::new().expect("a temporary file");
    let mut gcc = Command::new("riscv64-unknown-elf-gcc");
    gcc.args(["-march=rv32gc", "-mabi=ilp32d", "-g", "-c", "-o"]).arg(elf.path());
    gcc.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/names.c"));
    assert!(gcc.status().is_ok_and(|status| status.success()), "`make test` installs the compiler");
    Program::parse("names.o", &std::fs::read(elf).expect("its output")).expect("an object file")
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    for function in PROGRAM.functions() {
        let _ = riscv::fuzzing::compile_condition(&PROGRAM, function.address, text);
    }
});
