//! Only the caller's own pointers are assumed to stay off the stack and the constants.

use super::cases::{builds, cases};
use super::*;

const AT_ZERO: &str = "-Wl,-Ttext=0";

#[test]
fn no_run_through_an_own_address_is_dropped() {
    for flags in [RV64_O2, RV64_O0, &format!("{RV32_OS} {AT_ZERO}")] {
        println!("{flags}");
        let folder = builds("origins.c", &format!("{GCC} {BARE} {flags}"));
        cases("origins.c").iter().for_each(|case| case.check(&folder, ""));
    }
}

#[test]
fn tables_are_compared_however_their_address_is_made() {
    for flags in [RV64_O2, &format!("{RV32_OS} {AT_ZERO}")] {
        let folder = Folder::with("origins.c", flags);
        folder.compile(&fixture("origins.c"), &format!("{GCC} {BARE} {flags} -DFOURTH=2 -o b.elf"));
        folder.expect("equivalent a.elf b.elf --function returns_by_mask", "unknown");
        for function in ["selects_by_mask", "selects_by_zicond", "looks_up"] {
            let question = format!("equivalent a.elf b.elf --function {function}");
            folder.expect(&question, "reachable");
            folder.expect(&format!("{question} --assume 'i < 3'"), "proved");
        }
    }
}

#[test]
fn layer_0_keeps_those_runs_too() {
    let folder = Folder::with("origins.c", RV32_OS);
    let question = "reach a.elf --function subtracts_a_mask --target fail --layer 0 --bound 30";
    folder.expect(question, "reachable");
}
