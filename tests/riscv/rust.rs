//! Functions that rustc has compiled.

use super::*;

const TARGET: &str = "riscv32imac-unknown-none-elf";

/// An object file only refers to these functions, by either of two manglings.
#[test]
fn each_way_into_a_panic_is_a_failure() {
    let folder = Folder::new();
    for (symbol, verdict) in [
        ("_ZN4core6option13unwrap_failed17h0123456789abcdefE", "reachable"),
        ("_RNvNtNtCs1_4core5slice5index16slice_index_fail", "reachable"),
        ("_RNvNtCs1_4core9panicking18panic_bounds_check", "reachable"),
        ("_RNvNtCs1_4core4cell22panic_already_borrowed", "reachable"),
        ("_RNvCs1_7___rustc17rust_begin_unwind", "reachable"),
        ("_RNvNtCs1_3std6thread9panicking", "unknown"),
    ] {
        folder.write("a.s", &format!(".globl f\nf: tail {symbol}\n"));
        folder.tool(&format!("{GCC} -c a.s"));
        folder.expect("check a.o --function f", verdict);
    }
}

#[test]
#[ignore = "needs `rustup target add riscv32imac-unknown-none-elf`, or ROTOR_RUST_SYSROOT"]
fn functions_panic_in_debug_and_release_builds() {
    let (folder, source) = (Folder::new(), std::fs::read_to_string(fixture("panics.rs")).unwrap());
    let sysroot = std::env::var("ROTOR_RUST_SYSROOT").map(|it| format!("--sysroot {it}"));
    let rustc = format!("rustc --edition 2021 --target {TARGET} {}", sysroot.unwrap_or_default());
    for flags in ["", "-O -Coverflow-checks=on"] {
        let build = format!("{rustc} -g {flags} --crate-type lib --emit obj -o a.o");
        folder.compile(&fixture("panics.rs"), &build);
        for function in source.split("pub fn ").skip(1).filter_map(|it| it.split('(').next()) {
            let answer = folder.ask(&format!("check a.o --function {function} --elements 2"));
            let expected = if function.starts_with("bad") { "assertion" } else { "proved" };
            assert_eq!(
                answer["check"].as_str().or(answer["verdict"].as_str()),
                Some(expected),
                "{function}: {answer}"
            );
        }
    }
}
